"""Reaching a Dask cluster by the address of its scheduler."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from huetree.formats.extras import import_extra

CONNECT_SECONDS = 10


@contextmanager
def connected(address: str, *, as_default: bool) -> Iterator[Any]:
    """A client, once it has a worker. `as_default` sends all of Dask's work in the block to it."""
    import logging

    dask, distributed = (
        import_extra(name, "dask", "`scheduler`") for name in ("dask", "distributed")
    )
    # Dask would warn of each large file, and log a lost connection at length.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=as_default)
        except OSError:
            raise OSError(errno.ECONNREFUSED, "no Dask scheduler answers", address) from None
        with client:
            if not client.nthreads():
                warnings.warn(f"waiting for a worker to join {address}", stacklevel=1)
                client.wait_for_workers(1)
            yield client
