from lmf.runtime.time_left import TimeLeft


def test_the_time_left_follows_the_rate_and_starts_anew_when_the_fraction_falls():
    times = iter([0, 2, 60, 150, 151, 161])
    left = TimeLeft(lambda: next(times))
    told = [left.told("Step", fraction) for fraction in (0.2, 0.21, 0.4, 0.8, 0, 0.5)]
    assert [label.removeprefix("Step") for label in told] == [
        *("", ""),
        *(" · about 3 min left", " · about 50 s left"),
        *("", " · about 10 s left"),
    ]
