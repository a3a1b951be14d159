import threading
import time

import pytest

from lmf.errors import InputError
from lmf.runtime import idle
from lmf.runtime.control import Stopped, busy, checkpoint


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr("lmf.runtime.control.QUIET_SECONDS", 0)


def until(is_true):
    deadline = time.monotonic() + 60
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def finish(owner, chores=()):
    until(lambda: not idle.request(owner, "subject", lambda: list(chores)))


def endless(steps, ended):
    def work():
        try:
            while True:
                checkpoint()
                steps.append(1)
                time.sleep(0.005)
        except Stopped:
            ended.set()
            raise

    return idle.Chore(work, work)


def test_chores_wait_for_other_work_and_a_refused_one_is_not_tried_again():
    done, owner = [], object()

    def refuse():
        done.append("refused")
        raise InputError("No memory.")

    chores = [idle.Chore("a", refuse), idle.Chore("b", lambda: done.append("b"))]
    with busy("a page"):
        idle.request(owner, "subject", lambda: chores)
        time.sleep(0.2)
        assert not done
    finish(owner)
    assert sorted(done) == ["b", "refused"]


def test_a_chore_pauses_for_other_work_and_ends_when_its_subject_changes():
    steps, ended, owner = [], threading.Event(), object()
    idle.request(owner, "old", lambda: [endless(steps, ended)])
    until(lambda: steps)
    with busy("a fit"):
        count = len(steps)
        time.sleep(0.2)
        assert len(steps) <= count + 1
    until(lambda: len(steps) > count + 1)
    finish(owner)
    assert ended.wait(60)


def test_chores_end_when_nobody_asks_about_them(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "2")
    steps, ended = [], threading.Event()
    idle.request(object(), "subject", lambda: [endless(steps, ended)])
    until(lambda: steps)
    monkeypatch.setattr(idle, "FORGET_SECONDS", 0)
    assert ended.wait(60)
