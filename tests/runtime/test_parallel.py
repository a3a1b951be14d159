import threading

import pytest

from lmf.errors import InputError
from lmf.runtime.control import Control, Stopped
from lmf.runtime.parallel import blocks, map_blocks, shares, thread_count


def test_blocks_and_shares_cover_everything_once():
    assert blocks(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert blocks(0, 2) == []
    assert shares(9, 2, 2) == [slice(0, 6), slice(6, 9)]
    assert shares(3, 4, 2) == [slice(0, 3)]


def test_results_keep_the_blocks_order_when_a_later_one_ends_first(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "2")
    last_began = threading.Event()

    def work(block):
        if block == 2:
            last_began.set()
        return block, block != 0 or last_began.wait(30)

    assert map_blocks(work, range(3)) == [(0, True), (1, True), (2, True)]


def test_an_error_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "1")
    begun = []
    with pytest.raises(ZeroDivisionError):
        map_blocks(lambda block: (begun.append(block), 1 / block), range(5))
    assert begun == [0]


def test_stop_takes_effect_at_the_next_block(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "1")
    done = []
    with Control().active() as control, pytest.raises(Stopped):
        map_blocks(lambda block: (done.append(block), block == 2 and control.stop.set()), range(9))
    assert done == [0, 1, 2]


def test_urgent_work_goes_ahead_of_background_blocks(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "1")
    monkeypatch.setattr("lmf.runtime.control.LONGEST_WAIT_SECONDS", 60)
    order, began, urgent_is_here = [], threading.Event(), threading.Event()

    def slow(block):
        began.set()
        urgent_is_here.wait(30)
        order.append(block)

    def background():
        with Control().active():
            map_blocks(slow, ["b1", "b2"])

    thread = threading.Thread(target=background)
    thread.start()
    began.wait(30)
    with Control(urgent=True).active():
        urgent_is_here.set()
        map_blocks(order.append, ["u1", "u2"])
    thread.join()
    assert order == ["b1", "u1", "u2", "b2"]


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5"])
def test_a_bad_thread_count_is_refused(value, monkeypatch):
    monkeypatch.setenv("LMF_THREADS", value)
    with pytest.raises(InputError, match="LMF_THREADS"):
        thread_count()
