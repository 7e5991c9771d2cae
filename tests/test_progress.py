import threading

import pytest

from huetree.core.progress import advance, reporting, stage
from huetree.core.threads import spread


class CancelledError(Exception):
    pass


def test_a_stage_takes_its_share_of_what_is_left():
    seen = []
    with reporting(seen.append):
        with stage(0.5):
            advance(0.5)
        with stage(0.5), stage(0.5):
            advance(0.5)
    assert sorted(set(seen)) == [0, 0.25, 0.5, 0.5625, 0.625, 0.75, 1]


def test_tasks_report_on_the_callers_thread_and_one_comes_once_at_the_end():
    seen = []

    def work(task):
        with stage(1):
            return task

    with reporting(lambda share: seen.append((share, threading.get_ident()))):
        assert spread(work, range(50), 4, share=1) == list(range(50))
    shares, threads = zip(*seen, strict=True)
    assert set(threads) == {threading.get_ident()}
    assert list(shares) == sorted(shares)
    assert shares.index(1) == len(shares) - 1


def test_a_cancellation_stops_the_tasks_and_arrives_as_it_was_raised():
    done = []

    def cancel(share):
        if share >= 0.2:
            raise CancelledError

    def job():
        try:
            spread(done.append, range(10), 1, share=1)
        except Exception as error:
            raise ValueError("damaged") from error

    with pytest.raises(CancelledError), reporting(cancel):
        job()
    assert done == [0, 1]
