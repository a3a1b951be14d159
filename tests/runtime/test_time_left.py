from lmf.runtime.control import Control, progress
from lmf.runtime.time_left import Schedule, TimeLeft


def test_the_time_left_follows_the_rate_and_starts_anew_when_the_fraction_falls():
    times = iter([0, 2, 60, 150, 151, 161])
    left = TimeLeft(lambda: next(times))
    told = [left.told("Step", fraction) for fraction in (0.2, 0.21, 0.4, 0.8, 0, 0.5)]
    assert [label.removeprefix("Step") for label in told] == [
        *("", ""),
        *(" · about 3 min left", " · about 50 s left"),
        *("", " · about 10 s left"),
    ]


def test_a_schedule_counts_down_through_parts_whose_own_progress_starts_anew():
    now, told = [0], []
    left, schedule = TimeLeft(lambda: now[0]), Schedule(1, trust=10, clock=lambda: now[0])
    with (
        Control(on_progress=lambda *said: told.append(left.told(*said))).active(),
        schedule.shown(),
    ):
        for work, later, moments in ((10, 30, [(0, 0), (10, 0.5)]), (30, 0, [(20, 0), (60, 0.6)])):
            schedule.begin(work, later)
            for now[0], fraction in moments:
                progress("", fraction)
    # A unit really takes 2 s. The paces are 20/15, 30/20 and 70/38, for 35, 30 and 12 units.
    assert told == ["", " · about 45 s left", " · about 45 s left", " · about 20 s left"]
