"""What folder walks leave out, with git itself as the judge."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from samples import exif, saved, scene

import huetree as ht
from huetree.jobs.batches.walks.listing import Listing

PICTURE = saved(scene(16, 16), "png", compress_level=0, exif=exif(located=True))
NAMES = ["a", "b", "a.png", "B1.png", "é", "a b", "#a", "!a", "[a]"]
FILES = [f"{top}{name}" for top in ("", "d/", "d/d/", "d/e/", "e/d/") for name in NAMES]
PIECES = ["a", "b", "d", "e", "*", "**", "?", "??", "*.png", "a*", "é", "a b", "\\#a", "\\!a"]
PIECES += ["[a-b]", "[!a]", "\\[a]", "[[]a]", "?[[:digit:]]*", "a**", "a\\ b", "\\", "[b-a]x"]
PIECES += ["*a*", "*?*n*", "*[ab]*.*g"]
PATTERNS = st.builds(
    lambda start, pieces, end: start + "/".join(pieces) + end,
    st.sampled_from(["", "", "", "!", "!", "/", "!/", "#", " "]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3),
    st.sampled_from(["", "", "", "/", "  ", "\t", "\\ "]),
)
IGNORE_FILES = st.builds(
    lambda mark, lines, end, encoding: mark + end.join(lines).encode(encoding),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(PATTERNS, max_size=5),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8", "latin-1"]),
)
PLACES = ".git/info/exclude", ".gitignore", "d/.gitignore", "d/d/.gitignore"


def put(name, content=PICTURE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def found(*names, exclude=()):
    files = Listing(names, None, exclude, everything=True, in_place=True).files
    return {Path(item.name).as_posix() for item in files}


def git(folder, *words, input=None):
    # A hook's own variables would lead git to another repository.
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    settings = ["-c", f"core.excludesFile={os.devnull}", "-c", "core.ignoreCase=false"]
    command = ["git", *settings, *words]
    return subprocess.run(command, cwd=folder, env=clean, input=input, capture_output=True).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    top = tmp_path_factory.mktemp("repository")
    git(top, "init")
    for name in FILES:
        put(top / name, b"")
    return top


@settings(max_examples=40)
@given(st.tuples(*[IGNORE_FILES] * len(PLACES)))
@example((b"", b"*\n!*/\n!*.png", b"/d/**\n!/d/a", b""))
@example((b"a\nb\n[", b"*.png\n!d\n!b", b"e/\n!e/a", b"!a.png"))
def test_a_walk_leaves_out_what_git_ignores(repository, contents):
    for place, content in zip(PLACES, contents, strict=True):
        put(repository / place, content)
    asked = "\0".join(FILES).encode()
    ignored = git(repository, "check-ignore", "-z", "--stdin", input=asked).decode().split("\0")
    for below in ("", "d/"):
        kept = {name for name in FILES if name.startswith(below) and name not in ignored}
        # A folder that is ignored as a whole is taken by its name.
        if any("/" not in name.removeprefix(below) for name in kept):
            assert found(repository / below) == {(repository / name).as_posix() for name in kept}


@given(st.binary(max_size=40) | st.text("*?[]!^-\\/:a. \r\n\0", max_size=30).map(str.encode))
def test_no_ignore_file_breaks_a_walk(repository, content):
    put(repository / "e/.gitignore", content)
    try:
        assert found(repository / "e") <= {(repository / name).as_posix() for name in FILES}
    finally:
        (repository / "e/.gitignore").unlink()


def test_many_stars_do_not_make_a_search_endless(huetree):
    put("a" * 200)
    assert len(found(".", exclude="*a" * 40 + "*b")) == 2
    assert len(found(".", exclude="*a" * 40)) == 1


@pytest.mark.parametrize("rules", ["dist/", "/dist/*", "dist/**", "*\n!src/"])
def test_what_is_named_is_taken_though_git_ignores_it(huetree, rules):
    put(".git/info/exclude", rules.encode())
    for name in (names := {"dist/a.png", "dist/img/b.png"}):
        put(name)
    assert found("dist") == names
    assert found("dist/img") == found("dist/img/b.png") == {"dist/img/b.png"}


def test_a_folder_of_ignored_images_is_taken_but_a_lone_ignored_folder_is_not(huetree):
    put(".git/info/exclude", b"*.png\nnode_modules")
    put("frames/1.png")
    put("app/node_modules/a.gif")
    assert found("frames", "app") == {"frames/1.png"}
    assert huetree("shrink app --check").status == 0
    assert "git ignores" in huetree("quantize app").lines[0]


def test_a_submodule_and_a_worktree_are_taken_only_on_request_and_by_their_own_rules(huetree):
    put(".gitignore", b"a.png")
    put(".git/info/exclude", b"b.png")
    put(".git/worktrees/tree/commondir", b"../..\n")
    put("tree/.git", b"gitdir: ../.git/worktrees/tree\n")
    put("module/.git", b"gitdir: ../.git/modules/module\n")
    for name in ("tree/a.png", "tree/b.png", "module/a.png", "module/b.png"):
        put(name)
    assert found(".") == {"photo.png"}
    inner = {"tree/a.png", "module/a.png", "module/b.png"}
    assert found("tree", "module") == found(".", exclude=["!*/", "photo.png"]) == inner


def test_a_folder_of_repositories_is_searched(huetree):
    put("one/.git/info/exclude", b"b.png")
    put("one/a.png")
    put("one/b.png")
    assert found(".") == {"photo.png", "one/a.png"}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_tracked_file_is_not_ignored(huetree, monkeypatch):
    git(".", "init")
    put(".gitignore", b"*.gif\nbuilt/")
    put("site/built/.gitignore", b"!*")
    tracked = {"site/é.gif", "site/built/deep/a.png"}
    for name in (*tracked, "site/b.gif", "site/built/b.png", "site/built/deep/b.png"):
        put(name)
    git(".", "add", "--force", *tracked)
    monkeypatch.setenv("GIT_INDEX_FILE", "another")
    assert found(".") - {"photo.png"} == found("site") == tracked
    shrunk = {each.input for each in ht.shrink_files("site", "out") if each.figures.get("ignored")}
    assert len(shrunk) == 3
    monkeypatch.setenv("PATH", "")
    assert found(".") == {"photo.png"}


@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "/vendor", "site/vendor", "./site/v*/"])
def test_an_exclusion_is_read_from_the_input_and_from_here(huetree, pattern):
    put("site/a.png")
    put("site/vendor/b.png")
    assert found("site", exclude=pattern) == {"site/a.png"}


@pytest.mark.parametrize("start", [".", "site", "site/[slug]", "other"])
@pytest.mark.parametrize(
    "pattern", ["{whole}", "{whole}/", "{way}", "{whole}/*.png", "{way}/{{a,b}}.{{gif,png}}"]
)
def test_an_exclusion_may_be_any_path_to_it(huetree, tmp_path, monkeypatch, start, pattern):
    for name in ("site/a.png", "site/[slug]/vendor/b.png", "other/a.png"):
        put(name)
    monkeypatch.chdir(start)
    vendor = tmp_path / "site/[slug]/vendor"
    pattern = pattern.format(whole=vendor, way=os.path.relpath(vendor))
    for site in (tmp_path / "site", Path(os.path.relpath(tmp_path / "site"))):
        assert found(site, vendor / "b.png", exclude=pattern) == {(site / "a.png").as_posix()}


def test_an_exclusion_does_not_match_the_way_to_an_input(huetree, tmp_path, monkeypatch):
    put("vendor/site/a.png")
    put("other/a.png")
    monkeypatch.chdir("other")
    exclude = ["vendor", ".*", "/" + tmp_path.parts[1]]
    assert len(found(tmp_path / "vendor/site", exclude=exclude)) == 1


@pytest.mark.parametrize("command", ["palette", "compare", "quantize --join -o a.gif"])
def test_one_result_needs_an_input_that_is_not_excluded(huetree, command):
    run = huetree(f"{command} photo.png --exclude *.png")
    assert (run.status, "no input is left" in run.lines[0]) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_that_leads_nowhere_fails_no_check(huetree):
    Path("loop").symlink_to("loop")
    Path("gone.png").symlink_to("nowhere.png")
    assert huetree("shrink . --check --exclude photo.png").status == 0


def test_an_exclusion_holds_for_named_files_and_outranks_git(huetree):
    put(".gitignore", b"*.gif")
    for name in (names := ["vendor/a.png", "a-normal.png", "b-normal.png", "c.gif"]):
        put(name)
    exclude = ["vendor/", "*-normal.png", "!b*", "!*.gif"]
    kept = {"b-normal.png", "c.gif"}
    assert found(*names, exclude=exclude) == found(".", exclude=exclude) - {"photo.png"} == kept
    assert huetree("shrink . --check --exclude [").status == 2


@pytest.mark.parametrize(
    "command",
    ["quantize -n 2 -o out", "palette -n 2", "compare -n 2 --methods octree", "shrink --in-place"],
)
def test_every_command_counts_what_it_leaves_out(huetree, command):
    put("site/.gitignore", b"node_modules/")
    put("site/a.png")
    put("site/node_modules/broken.png", b"")
    put("site/vendor/broken.png", b"")
    run = huetree(f"{command} site --exclude vendor")
    assert (run.status, "1 excluded; 1 that git ignores" in run.lines[-1]) == (0, True)
    assert huetree(f"{command} site --exclude vendor --no-gitignore -f").status == 1


def test_a_copy_holds_what_git_ignores_but_not_its_location(huetree):
    put("site/.gitignore", b"built/")
    put("site/index.html", b"<p>")
    put("site/built/app.js", b"1")
    put("site/built/a.png")
    run = huetree("shrink site -o out")
    assert (run.status, "2 that git ignores copied" in run.lines[-1]) == (0, True)
    assert Path("out/built/app.js").read_bytes() == b"1"
    copy = ht.shrink("out/built/a.png")
    assert (copy.removed, copy.how) == ((), "lossless")
    huetree("shrink site -o site --force --strip all")
    assert Path("site/built/a.png").read_bytes() == PICTURE


def test_no_output_replaces_a_file_that_was_left_out(huetree):
    put("site/a.jpg")
    put("site/a.png")
    assert huetree("quantize site -o site --force --exclude a.png").status == 1
    assert Path("site/a.png").read_bytes() == PICTURE


@pytest.mark.usefixtures("huetree")
@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "**/vendor/**"])
def test_a_named_file_outside_the_current_folder_is_excluded_by_its_folder(pattern, monkeypatch):
    for name in ("site/vendor/deep/a.png", "site/vendor/a.png", "site/b.png", "tools/c.png"):
        put(name)
    monkeypatch.chdir("tools")
    for name in (Path("../site/vendor/deep/a.png"), Path("../site/vendor/a.png").resolve()):
        assert found(name, "../site/b.png", exclude=[pattern, ".*", "/site"]) == {"../site/b.png"}
