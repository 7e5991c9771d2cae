import json
import shutil
from pathlib import Path

import huetree as ht


def test_a_site_is_copied_whole(huetree):
    Path("site/art").mkdir(parents=True)
    Path("site/.git").mkdir()
    shutil.copy("photo.png", "site/art/Photo.PNG")
    others = {"index.html": b"<p>", ".htaccess": b"", "README": b"x", "broken.png": b"\x89PNG"}
    for name, content in {**others, ".git/config": b"private"}.items():
        Path("site", name).write_bytes(content)
    run = huetree("shrink site -o out --json")
    assert run.status == 1
    assert [Path(each["input"]).name for each in json.loads(run.out) if "error" in each] == [
        "broken.png"
    ]
    assert any("4 files" in line and "saved" in line for line in run.lines)
    written = {path.name: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert written == {**others, "Photo.PNG": ht.shrink("photo.png")}


def test_in_place_needs_force(huetree):
    before = Path("photo.png").read_bytes()
    assert huetree("shrink . -o . --quality 50").status == 1
    assert Path("photo.png").read_bytes() == before
    assert huetree("shrink . -o . --quality 50 --force").status == 0
    assert Path("photo.png").stat().st_size < len(before)


def test_the_input_alone_and_a_pipe(huetree):
    assert huetree("shrink photo.png").status == 0
    piped = huetree("shrink -", Path("photo.png").read_bytes()).out
    assert piped == Path("photo-small.png").read_bytes()


def test_the_format_is_never_changed(huetree):
    run = huetree("shrink photo.png -o photo.webp")
    assert (run.status, "keeps the format" in run.lines[0]) == (2, True)
