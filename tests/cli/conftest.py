import io
import sys
from dataclasses import dataclass

import pytest
from PIL import Image
from samples import scene

from huetree.cli import main


@dataclass
class Run:
    status: int
    out: bytes
    lines: list[str]


@pytest.fixture
def huetree(tmp_path, monkeypatch, capsysbinary):
    """Run a command in an empty folder that holds photo.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene()).save("photo.png")

    def run(command, piped=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        status = main(command.split() if isinstance(command, str) else command)
        out, err = capsysbinary.readouterr()
        return Run(status, out, err.decode().splitlines())

    return run
