"""Videos as GIFs of 480 pixels and 10 frames a second, against gifski and ffmpeg's palettegen.

gifski (from npm, on the PATH) is given the frames as PNG files, which is not timed. The others read
the video. Every fifth frame is scored. Flicker is the share of the pixels that move by at most 2
levels in the source and by more than 6 in the result. The last row of a clip asks huetree for
gifski's mean score as the `--quality` of its worst frame.
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.animation import frames
from benchmarks.tools import HUETREE, print_table, run_process
from huetree.metrics.perceptual_score import perceptual_score

FOLDERS = ["video"]
FILTER = "fps=10,scale=480:-1:flags=lanczos"
FFMPEG = ["ffmpeg", "-v", "error", "-y", "-i"]
# A run of fewer seconds is the best of five.
BRIEF = 1
QUANTIZE = [*HUETREE, "quantize", "--fps", "10", "--resize", "480", "--force"]


def run(folders):
    clips = [clip for each in folders for clip in (sorted(each.glob("*.*")) or [each])]
    with tempfile.TemporaryDirectory() as folder:
        clips.append(with_cuts(clips[0], Path(folder, "cuts.mp4")))
        rows = [row for clip in clips for row in compare(clip, Path(folder))]
    print_table(["clip", "tool", "kB", "SSIMULACRA2", "flicker %", "seconds"], rows)


def with_cuts(clip, path):
    """Four seconds of a clip, whose hues turn by a quarter after each."""
    turning = "hue=h=90*floor(t):s=1.3"
    run_process([*FFMPEG, clip, "-t", "4", "-an", "-vf", turning, "-crf", "15", path])
    return path


def compare(path, folder):
    out, palette = folder / "out.gif", folder / "palette.png"
    source = [each.pixels[..., :3].copy() for each in ht.load_frames(path, fps=10, resize=480)]
    files = [folder / f"{number:04}.png" for number in range(len(source))]
    for pixels, file in zip(source, files, strict=True):
        Image.fromarray(pixels).save(file, compress_level=1)
    tools = {
        "gifski": [["gifski", "--quiet", "--fps", "10", "-o", out, *files]],
        "ffmpeg": [
            [*FFMPEG, path, "-vf", f"{FILTER},palettegen", palette],
            [*FFMPEG, path, "-i", palette, "-lavfi", f"{FILTER}[x];[x][1:v]paletteuse", out],
        ],
        "huetree": [[*QUANTIZE, path, "-o", out]],
    }

    def measured(tool, commands):
        seconds = seconds_of(commands)
        if seconds < BRIEF:
            seconds = min(seconds, *(seconds_of(commands) for _ in range(4)))
        return [path.name, tool, out.stat().st_size / 1000, *judge(source, out), seconds]

    rows = [measured(*tool) for tool in tools.items()]
    quality = f"--quality={rows[0][3]:.0f}"
    return [*rows, measured(f"huetree {quality}", [[*tools["huetree"][0], quality]])]


def seconds_of(commands):
    return sum(run_process(command)[0] for command in commands)


def judge(source, path):
    """The mean score and the flicker of a GIF, as Pillow decodes it."""
    pictures, starts = frames(path, np.uint8)
    shown = pictures[np.searchsorted(starts, 100 * np.arange(len(source)), "right") - 1]
    scores, calm, flickering = [], 0, 0
    for number in range(3, len(source), 5):
        scores.append(perceptual_score(source[number], shown[number]))
        before, after = (
            np.abs(each[number].astype(np.int16) - each[number - 1]).max(axis=2)
            for each in (source, shown)
        )
        calm += (before <= 2).sum()
        flickering += ((before <= 2) & (after > 6)).sum()
    return np.mean(scores), 100 * flickering / calm
