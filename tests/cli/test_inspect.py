import json
from dataclasses import fields

import click
import pytest
from click.testing import CliRunner

from lmf.cli.inspecting import inspect
from lmf.cli.reading import reading_options
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions

RATINGS = "userId,movieId,rating\n1,a,4\n1,b,3\n1,b,5\n2,a,2\n2,d,0\n3,c,1\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "ratings.csv").write_text(RATINGS)
    return str(tmp_path / "ratings.csv")


def run(*arguments):
    return CliRunner().invoke(inspect, arguments, catch_exceptions=False)


def test_json_is_one_object_and_notices_go_to_standard_error(file):
    result = run(file, "--json")
    summary = json.loads(result.stdout)
    assert (summary["layout"], summary["encoding"]) == ("long", "utf_8")
    assert list(summary["columns"].values()) == ["userId", "movieId", "rating", None, None]
    assert summary["read"] == {"rows": 6, "users": 3, "items": 4, "pairs": 5}
    assert summary["kept"] == {"users": 3, "items": 3, "pairs": 4}
    assert summary["dropped"] == {"value not positive": 1}
    assert "Ratings of 0 (1) are dropped" in result.stderr


def test_text_shows_the_guesses_and_the_funnel(file):
    lines = [" ".join(line.split()) for line in run(file).stdout.splitlines()]
    assert "Value rating (rating)" in lines
    assert "-1 value not positive (first on line 6)" in lines
    assert lines[-1] == "4 pairs kept, of 3 users and 3 items"


def test_the_summary_has_the_period_and_the_money_of_one_currency(tmp_path):
    rows = "1,a,€2,2024-01-05\n1,b,€3,2024-02-01\n2,a,£9,2024-03-01\n"
    (file := tmp_path / "orders.csv").write_text(f"user,item,price,date\n{rows}", "utf-8")
    arguments = (str(file), "--price", "price", "--currency", "EUR")
    period = json.loads(run(*arguments, "--json").stdout)["period"]
    assert period == {"start": "2024-01-05", "end": "2024-02-01"}
    assert "Money         5.00 EUR in total" in run(*arguments).stdout


def test_a_malformed_weight_is_refused(file):
    with pytest.raises(InputError, match="such as cart=3, not cart"):
        run(file, "--event-weight", "cart")


def test_every_option_survives_json_and_flags():
    options = ReadOptions(
        **{
            role: f"-{role} é"
            for role in ("user", "item", "value", "time", "event", "title", "genre")
        },
        **dict.fromkeys(("member", "items_member", "test_member"), "a b.csv"),
        **dict.fromkeys(("min_per_user", "min_per_item", "sample_users", "sample_seed"), 2),
        max_per_user=9,
        price="cost",
        currency="EUR",
        status="state",
        guest="0",
        basket="order",
        revenue="none",
        segment="country",
        layout="long",
        encoding="cp949",
        items_encoding="cp1251",
        test_encoding="cp932",
        query="SELECT * FROM log",
        delimiter="tab",
        header=False,
        skip_rows=0,
        decimal="comma",
        date_order="day-first",
        value_kind="count",
        low_ratings="seen",
        event_weights={"a=b": 0.1, "return": -5},
        half_life=1.5,
        min_rating=-1.0,
        since="2024-01-01",
        until="2024-01-31",
    )
    assert len(options.to_json()) == len(fields(ReadOptions))
    assert ReadOptions.from_json(json.loads(json.dumps(options.to_json()))) == options

    command = click.command()(reading_options(lambda reader: reader.options))
    assert command.main(options.flags(), standalone_mode=False) == options
    assert command.main([], standalone_mode=False) == ReadOptions()
    assert ReadOptions().flags() == []
