"""What differs on Windows, by simulation."""

import io
import os
import shutil
import sys
from pathlib import Path

import pytest

from huetree import cli


def test_output_may_go_to_a_null_device_that_claims_to_be_a_terminal(huetree, monkeypatch):
    class Null(io.TextIOWrapper):
        def isatty(self):
            return True

    with Null(Path(os.devnull).open("wb")) as null, monkeypatch.context() as patch:
        patch.setattr(os, "isatty", lambda _: True)
        patch.setattr(sys, "stdout", null)
        assert cli.main(["quantize", "photo.png", "-o", "-"]) == 0
        assert cli.main(["palette", "photo.png"]) == 0


def test_the_comparison_fits_a_western_code_page(huetree):
    table = huetree("compare photo.png -n 4 --methods octree").out
    assert (table.isascii(), b" dE " in table) == (True, True)


@pytest.fixture
def plain_shell(monkeypatch):
    monkeypatch.setattr(cli, "SHELL_EXPANDS", False)


def test_wildcards_are_expanded_and_brackets_are_plain(huetree, plain_shell):
    shutil.copy("photo.png", "copy[1].png")
    assert huetree("quantize *.png -o all").status == 0
    assert sorted(path.name for path in Path("all").iterdir()) == ["copy[1].png", "photo.png"]
    assert huetree("poster copy[1].* -o one.gif").status == 0
    assert huetree("poster *.png").status == 2
    assert "*.jpg: " in huetree("quantize *.jpg").lines[0]
