"""Writing an animated WebP through libwebp, which finds what changed by itself."""

import io
from collections.abc import Iterator

from PIL import Image

from huetree.core.arrays import look_up
from huetree.formats.indexed_frames import MOST_REPEATS, IndexedFrames
from huetree.formats.writing import webp_options


class _FrameReel(Image.Image):
    """Frames as one PIL image that only seeks forwards, so that Pillow holds one at a time."""

    def __init__(self, animation: IndexedFrames) -> None:
        super().__init__()
        self.colors, self.frames = animation.colors, animation.in_ticks(1)
        self.n_frames = animation.count
        # Pillow looks a duration up after it has taken the frame.
        self.durations: list[int] = []
        self.seek(0)

    def seek(self, frame: int) -> None:
        if frame == len(self.durations):
            (indices, _, colors, _), duration = next(self.frames)
            image = Image.fromarray(look_up(self.colors if colors is None else colors, indices))
            self.im, self._mode, self._size = image.im, image.mode, image.size
            self.durations.append(duration)


def stream_webp(animation: IndexedFrames, effort: str) -> Iterator[bytes]:
    """The file in one piece, since it starts with its length."""
    options = webp_options(animation.shape, animation.tags, effort)
    reel, file = _FrameReel(animation), io.BytesIO()
    reel.save(
        file,
        "webp",
        save_all=True,
        duration=reel.durations,
        loop=min(animation.plays, MOST_REPEATS),
        minimize_size=True,
        **options,
    )
    yield file.getvalue()
