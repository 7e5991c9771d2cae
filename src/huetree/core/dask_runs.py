"""Running tasks on Dask's current scheduler, with reports of progress and a way to cancel."""

import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

from huetree.core.progress import advance

# How long a cluster is left alone between two looks at its progress.
POLL_SECONDS = 0.02


def run_tasks(tasks: Sequence[Any], threads: int | None, marks: Sequence[Any] = ()) -> list[Any]:
    """The results of delayed `tasks`. `marks` are small results on the way that show progress."""
    from dask.base import compute, get_scheduler

    client = getattr(get_scheduler(), "__self__", None)
    if hasattr(client, "gather"):
        return _on_cluster(client, tasks, marks)

    def after_task(_key: Any, _result: Any, _graph: Any, state: Any, _worker: Any) -> None:
        done = len(state["finished"])
        advance(done / (done + sum(len(state[name]) for name in ("ready", "waiting", "running"))))

    callbacks = [(None, None, None, after_task, None)]
    return list(compute(*tasks, num_workers=threads, callbacks=callbacks))


def _on_cluster(client: Any, tasks: Sequence[Any], marks: Sequence[Any]) -> list[Any]:
    from distributed import KilledWorker

    futures = client.compute([*tasks, *marks])
    try:
        while (done := sum(future.done() for future in futures)) < len(futures):
            # A client that has lost its scheduler would wait for ever.
            if client.status != "running":
                raise CancelledError
            if failed := [each for each in futures if each.status in ("error", "cancelled")]:
                failed[0].result()
            advance(done / len(futures))
            time.sleep(POLL_SECONDS)
        return list(client.gather(futures[: len(tasks)]))
    except KilledWorker:
        raise ValueError("a task stopped each worker that took it: give them more memory") from None
    except CancelledError:
        raise ConnectionError("the Dask scheduler was lost, or it cancelled the work") from None
    finally:
        for future in futures:
            future.release()
