"""A real Dask cluster of worker processes on loopback."""

import os
import signal
import threading
import time
from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_cluster(**options):
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings, silence_logs=50, **options) as cluster, Client(cluster) as client:
        yield client


@contextmanager
def one_worker_killed(client):
    """Kill a worker as soon as it has work. Check afterwards that it came to that."""
    processes, killed, over = client.run(os.getpid), [], threading.Event()

    def watch():
        while not killed and not over.is_set():
            for address, tasks in client.processing().items():
                if tasks and not killed:
                    os.kill(processes[address], signal.SIGKILL)
                    killed.append(address)
            time.sleep(0.002)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
    assert killed
    client.wait_for_workers(2, timeout=60)
