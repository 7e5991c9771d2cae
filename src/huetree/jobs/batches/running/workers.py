"""Running the files of a batch on a Dask cluster.

Files are read and written here, and only their bytes travel, so the workers need no shared disk.
"""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial

from huetree.formats.reading import open_binary
from huetree.jobs.batches.tasks import Job, Make, Product, Task
from huetree.jobs.chunked.schedulers import connected

# One file on its way for each that is being worked on.
FILES_PER_THREAD = 2


@contextmanager
def on_cluster(address: str, job: Job) -> Iterator[tuple[Make, int]]:
    """Give `job.make` as a call to the cluster, and how many such calls should be under way."""

    def send(task: Task, _: int | None) -> Product:
        with open_binary(task.input.source()) as file:
            carried = task._replace(input=task.input._replace(content=file.read()))
        future = None
        # A client that has lost its scheduler would wait for ever.
        while client.status == "running":
            try:
                future = future or client.submit(partial(_make_whole, job, carried), pure=False)
                product: Product = future.result(timeout=1)
                return product
            except TimeoutError:
                continue
            except KilledWorker:
                raise ValueError(
                    "it stopped each worker that took it: give them more memory"
                ) from None
            except (CancelledError, ClosedClientError):
                break
        raise ValueError(f"the scheduler at {address} was lost")

    with connected(address, as_default=False) as client:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        yield send, FILES_PER_THREAD * max(sum(client.nthreads().values()), 1)


def _make_whole(job: Job, task: Task) -> Product:
    """The product as bytes, since a worker's temporary file cannot travel."""
    data, figures = job.make(task, 1)
    if data is None or isinstance(data, bytes):
        return data, figures
    with data:
        return data.read(), figures
