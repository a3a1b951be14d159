import threading
from queue import Queue

from lmf.errors import InputError
from lmf.runtime import control
from lmf.runtime.control import Control, checkpoint, progress, step, urgent_count
from lmf.runtime.jobs import Jobs
from lmf.runtime.parallel import map_blocks

PATIENCE = 30


def until_stopped(started):
    def work(job):
        progress("Working", 0.5)
        started.set()
        job.control.stop.wait(PATIENCE)
        checkpoint()

    return work


def test_asking_again_rejoins_the_job_and_stop_ends_it():
    jobs, started = Jobs(), threading.Event()
    job = jobs.start("fit", "Fitting", until_stopped(started))
    assert started.wait(PATIENCE)
    assert jobs.start("fit", "Fitting", lambda _: None) is job
    assert (job.label, job.fraction) == ("Working", 0.5)
    job.stop()
    assert job.wait(PATIENCE) and job.status == "stopped"
    again = jobs.start("fit", "Fitting", lambda _: 7)
    assert again.wait(PATIENCE) and (again.status, again.value) == ("finished", 7)


def test_only_an_input_error_reaches_the_visitor_in_its_own_words():
    def failing(error):
        def work(_):
            raise error

        job = Jobs().start("fit", "Fitting", work)
        assert job.wait(PATIENCE) and job.status == "failed"
        return str(job.error)

    assert failing(InputError("Alpha is odd.")) == "Alpha is odd."
    assert "memory ran out" in failing(MemoryError())
    assert "secret" not in failing(KeyError("/secret/path"))


def test_a_visitor_s_second_job_waits_for_the_first():
    jobs, first_began, second_began = Jobs(one_at_a_time=True), threading.Event(), threading.Event()
    first = jobs.start("a", "A", until_stopped(first_began))
    assert first_began.wait(PATIENCE)
    second = jobs.start("b", "B", lambda _: second_began.set())
    assert not second_began.wait(0.2)
    assert second.label == "Waiting for your other job"
    first.stop()
    assert second.wait(PATIENCE) and second_began.is_set()


def test_a_job_that_is_stopped_while_it_waits_ends_without_its_turn():
    jobs, began = Jobs(one_at_a_time=True), threading.Event()
    first = jobs.start("a", "A", until_stopped(began))
    assert began.wait(PATIENCE)
    second = jobs.start("b", "B", lambda _: None)
    second.stop()
    assert second.wait(PATIENCE) and second.status == "stopped" and first.running
    first.stop()


def queued(at_once, began, name):
    """An urgent job that is in the queue, and then runs until it is stopped."""
    arrived = threading.Event()

    def work(job):
        arrived.set()
        job.control.queue(at_once)
        checkpoint()
        began.put(name)
        job.control.stop.wait(PATIENCE)

    job = Jobs().start(name, name, work, urgent=True)
    assert arrived.wait(PATIENCE)
    assert job.wait(0.05) is False
    return job


def test_urgent_jobs_start_in_order_as_places_come_free(monkeypatch):
    monkeypatch.setattr(control, "HEAD_START_SECONDS", 2 * PATIENCE)
    began = Queue()
    a, b, c, d, e = (queued(2, began, name) for name in "abcde")
    assert {began.get(timeout=PATIENCE) for _ in range(2)} == {"a", "b"}
    c.stop()
    assert c.wait(PATIENCE) and c.status == "stopped" and began.empty()
    b.stop()
    assert began.get(timeout=PATIENCE) == "d"
    assert not e.wait(0.05) and began.empty()
    a.stop()
    assert began.get(timeout=PATIENCE) == "e"
    d.stop(), e.stop()


def test_a_long_job_holds_up_the_queue_only_at_its_start(monkeypatch):
    monkeypatch.setattr(control, "HEAD_START_SECONDS", 0.2)
    began = Queue()
    jobs = [queued(1, began, name) for name in "abc"]
    assert [began.get(timeout=PATIENCE / 2) for _ in jobs] == ["a", "b", "c"]
    for job in jobs:
        assert job.running
        job.stop()


def test_with_a_job_for_every_core_each_stays_on_its_own_thread(monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "2")
    with Control(urgent=True).active(), Control(urgent=True).active():
        assert set(map_blocks(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_a_step_s_progress_is_told_as_part_of_the_whole():
    told = []
    with Control(on_progress=lambda *news: told.append(news)).active():
        with step("Model", 1, 4):
            progress("trial 6", 0.5)
        progress("Done", 1)
    assert told == [("Model 2 of 4 · trial 6", 0.375), ("Done", 1)]


def test_stop_does_not_wait_for_a_call_that_cannot_be_interrupted(monkeypatch):
    monkeypatch.setattr("lmf.runtime.jobs.STOP_PATIENCE_SECONDS", 0.01)
    began, released, before = threading.Event(), threading.Event(), urgent_count()
    job = Jobs().start("a", "A", lambda _: began.set() or released.wait(2 * PATIENCE), urgent=True)
    assert began.wait(PATIENCE)
    job.stop()
    assert job.wait(PATIENCE) and job.status == "stopped" and urgent_count() <= before
    released.set()


def test_stop_is_heard_inside_a_block_and_while_giving_way(monkeypatch):
    monkeypatch.setattr("lmf.runtime.jobs.STOP_PATIENCE_SECONDS", 2 * PATIENCE)
    monkeypatch.setattr(control, "LONGEST_WAIT_SECONDS", 2 * PATIENCE)
    began = threading.Event()

    def endless(_):
        began.set()
        while True:
            checkpoint()

    inside = Jobs().start("a", "A", lambda _: map_blocks(endless, [1, 2]))
    assert began.wait(PATIENCE)
    with Control(urgent=True).active():
        for job in (inside, Jobs().start("b", "B", endless)):
            assert not job.wait(0.05)
            job.stop()
            assert job.wait(PATIENCE) and job.status == "stopped"
