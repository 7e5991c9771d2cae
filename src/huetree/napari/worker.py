"""Long calls off the window's thread, so that it never freezes."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QCoreApplication, QObject, Signal

from huetree.core.progress import Progress


class Worker(QObject):
    """Runs one job at a time. A new job cancels the last, as a slider outruns its cuts.

    `advanced` tells the share that is done and `failed` the error, on the window's thread.
    """

    advanced = Signal(float)
    failed = Signal(Exception)
    _reported = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1)
        self._cancelled = threading.Event()
        self._reported.connect(self._deliver)
        QCoreApplication.instance().aboutToQuit.connect(self.cancel)

    def run(self, job: Callable[[Progress], Any], then: Callable[[Any], object]) -> None:
        """Call `job` with a `progress`, and hand its result to `then` on the window's thread."""
        self.cancel()
        cancelled = self._cancelled = threading.Event()

        def progress(share: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            self._reported.emit(cancelled, self.advanced.emit, share)

        def work() -> None:
            try:
                progress(0.0)
                self._reported.emit(cancelled, then, job(progress))
            except Exception as error:
                self._reported.emit(cancelled, self.failed.emit, error)

        self._thread.submit(work)

    def cancel(self) -> None:
        """Stop the job. Nothing more is heard of it."""
        self._cancelled.set()

    def _deliver(self, cancelled: threading.Event, to: Callable[[Any], object], value: Any) -> None:
        if not cancelled.is_set():
            to(value)
