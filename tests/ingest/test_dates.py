"""Columns of times with stray dates, placeholders, several units or several zones."""

from datetime import date, timedelta

import pytest

from lmf.data.calendar import DAY, day_of
from lmf.errors import InputError
from lmf.ingest.summary import dropped_rows
from tests.ingest.files import question, reading, table

# 2024-01-01 is 19,723 days after 1970 began.
NEW_YEAR = 19_723 * 86_400


def day(n):
    return date(2024, 1, 1) + timedelta(n)


def log(time, column="ordered_at"):
    """100 rows. With `day`, they run from 1 January to 9 April 2024."""
    return table(f"user,item,{column}", lambda n: (n % 20, n % 7, time(n)))


def period(content, **options):
    return tuple(map(day_of, reading(content, **options).data.log.span))


@pytest.mark.parametrize("stray", ["2034-03-02", "2025-02-10", "1970-01-01", "2023-02-10"])
def test_a_stray_date_is_dropped_and_named(stray):
    content = log(lambda n: stray if n == 40 else day(n))
    found = reading(content)
    assert period(content) == ("2024-01-01", "2024-04-09")
    assert dropped_rows(found.summary) == {"date far from the others": 1}
    assert f"line 42 has {stray}" in found.notices[0]
    assert stray in period(content, since="1960-01-01", until="2040-01-01")


@pytest.mark.parametrize("placeholder", ["1970-01-01", "1900-01-01", "9999-12-31", ""])
def test_many_rows_with_no_true_time_are_asked_about(placeholder):
    content = log(lambda n: placeholder if n % 5 == 1 else day(n))
    asked = question(content)
    assert asked.choices == ["ordered_at", "none"] and "20 of 100" in asked.question
    assert len(reading(content, time="ordered_at").data.log) == 80
    assert len(reading(content, time="none").data.log) == 100


def test_a_pause_between_seasons_and_a_slow_start_are_no_strays():
    assert len(reading(log(lambda n: day(n + 300 * (n > 80)))).data.log) == 100
    assert len(reading(log(lambda n: day(n - 60 * (n == 0)))).data.log) == 100


@pytest.mark.parametrize("form", ["%y.%m.%d", "%y/%m/%d 10:00", "%y.%m.%d."])
def test_a_short_date_that_may_start_with_its_year_is_asked_about(form):
    content = log(lambda n: day(n).strftime(form))
    assert question(content).choices[0] == "year-first"
    assert period(content, date_order="year-first") == ("2024-01-01", "2024-04-09")


def test_a_short_date_that_ends_with_its_year_needs_no_question():
    assert period(log(lambda n: f"{day(n):%d.%m.%y}")) == ("2024-01-01", "2024-04-09")


def test_each_epoch_number_has_its_own_unit():
    found = reading(log(lambda n: (NEW_YEAR + n * 86_400) * 1000 ** (n % 3), "timestamp"))
    assert sorted(found.data.log.rows.time) == [NEW_YEAR + n * DAY for n in range(100)]


@pytest.mark.parametrize(
    "number", [lambda n: 45_292 + n, lambda n: f"{day(n):%Y%m%d}", lambda n: f"{day(n):%y%m%d}"]
)
def test_dates_as_numbers_are_found_under_any_name_for_a_time(number):
    assert period(log(number)) == ("2024-01-01", "2024-04-09")


@pytest.mark.parametrize(("winter", "summer", "hours"), [("GMT", "BST", 0), ("CST", "CDT", 6)])
def test_winter_and_summer_time(winter, summer, hours):
    clocks = [f"12:00:00 {winter}", f"13:00:00 {summer}"]
    found = reading(log(lambda n: f"{day(n):%d %b %Y}, {clocks[n > 50]}"))
    assert set(found.data.log.rows.time % DAY / 3600) == {12 + hours}


def test_a_zone_with_several_meanings_is_named():
    with pytest.raises(InputError, match="time zone IST"):
        reading(log(lambda n: f"{day(n)} 12:00 IST"))
    assert "zone IST" in question(log(lambda n: f"{day(n)} 12:00 {['GMT', 'IST'][n % 2]}")).question
