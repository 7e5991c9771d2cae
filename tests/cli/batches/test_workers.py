import socket
from pathlib import Path

import numpy as np
import pytest
from cluster import local_cluster, one_worker_killed
from pictures import photo
from PIL import Image

from huetree.cli import main


@pytest.fixture(scope="module")
def client():
    with local_cluster() as client:
        yield client


@pytest.fixture(autouse=True)
def folder(client, tmp_path, monkeypatch):
    # The workers started elsewhere, so they cannot find these files by name.
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number in range(8):
        Image.fromarray(np.roll(photo(2), 9 * number, axis=0) >> number % 3).save(
            f"in/{number}.png"
        )
    Path("in/broken.png").write_bytes(b"no picture")
    Path("in/notes.txt").write_text("kept")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("line", ["quantize in -n 16 --shared", "shrink in"])
def test_a_cluster_gives_the_bytes_of_a_local_run(client, line, capsys):
    assert main([*line.split(), "-o", "local/"]) == 1
    assert main([*line.split(), "-o", "remote/", "--scheduler", client.scheduler.address]) == 1
    assert capsys.readouterr().err.count("in/broken.png") == 2
    assert len(contents("local")) >= 8
    assert contents("remote") == contents("local")


def test_a_batch_survives_a_killed_worker(client):
    line = ["quantize", "in", "--effort", "best", "-q", "-o"]
    main([*line, "local/"])
    with one_worker_killed(client):
        main([*line, "remote/", "--scheduler", client.scheduler.address])
    assert contents("remote") == contents("local")


def test_a_scheduler_that_does_not_answer_is_one_line(capsys, monkeypatch):
    monkeypatch.setattr("huetree.jobs.chunked.schedulers.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert main(["quantize", "in", "-o", "out/", "--scheduler", address]) == 1
    assert capsys.readouterr().err == f"huetree: {address}: no Dask scheduler answers\n"


def test_a_lost_scheduler_fails_the_rest_of_the_batch(capsys, monkeypatch):
    with local_cluster() as doomed:
        monkeypatch.setattr(
            "huetree.jobs.batches.running.runner.write_output",
            lambda *_, **__: doomed.cluster.close(),
        )
        line = ["quantize", "in", "-q", "-o", "out/", "--scheduler", doomed.scheduler.address]
        assert main(line) == 1
    assert "was lost" in capsys.readouterr().err
