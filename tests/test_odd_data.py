"""Odd data, from the file to the report: a right result or a sentence, and nothing else."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import lmf
from lmf.data.split_options import METHODS
from lmf.models.registry import MODELS
from tests.cli.commands import lmf as command
from tests.conftest import csv_of

COLUMNS = ("user", "item", "quantity", "timestamp")
VALUES = (1, 3, 1e-30, 1e-9, 1e9, 1e28)
UNBOUNDED = {"dcg", "idcg", "arhr", "arhr_preference", "mpr", "novelty", "popularity"}


def grid(users, items, value=lambda user, item: 1, time=lambda user, item: item):
    cells = [(user, item) for user in range(users) for item in range(items)]
    return [(f"u{u}", f"i{i}", value(u, i), 1_700_000_000 + time(u, i)) for u, i in cells]


ODD = {
    "one user": grid(1, 12),
    "one item": grid(30, 1),
    "one pair": grid(1, 1),
    "everyone has everything": grid(25, 6),
    "equal times": grid(25, 9, time=lambda u, i: 0)[::2],
    "huge and tiny": grid(25, 9, value=lambda u, i: VALUES[(u + i) % len(VALUES)])[::2],
    "all tiny": grid(25, 9, value=lambda u, i: 1e-300)[::2],
    "all huge": grid(25, 9, value=lambda u, i: 1e29)[::2],
    "nothing shared": [(user, user + item, *rest) for user, item, *rest in grid(25, 4)],
}
ROWS = st.lists(
    st.tuples(
        st.sampled_from("abcdef"),
        st.sampled_from("stuvwxyz"),
        st.sampled_from(VALUES),
        st.sampled_from([1_700_000_000, 1_700_000_001, 1_800_000_000]),
    ),
    min_size=12,
    max_size=60,
)


def why_nothing_is_tested(rows, method):
    """The only refusals that are deserved, worked out from the rows."""
    table = pd.DataFrame(rows, columns=COLUMNS)
    times, firsts = sorted(table["timestamp"]), table.groupby(["user", "item"])["timestamp"].min()
    if method == "backtest":
        # These logs lie within one day, or have one late day: every window but the last is empty.
        return "nothing to train on" if times[-1] - times[0] < 86_400 else "is empty"
    if method == "time":
        cut = times[max(round(0.8 * len(times)), 1) - 1]
        if cut == times[-1]:
            return "have the same time"
        return "already had" * bool(firsts.max() <= cut)
    return "only one item" * int(firsts.groupby("user").size().max() == 1)


def check(path, rows, method, model):
    path.write_bytes(csv_of(rows, COLUMNS))
    try:
        data = lmf.read(path, since="2020-01-01", until="2030-01-01")  # No date is a stray.
        parts = lmf.split(data, method, repeats="exclude")
        found = lmf.evaluate(lmf.make_model(model, {}), parts, k=100)
    except lmf.InputError as error:
        cause = why_nothing_is_tested(rows, method)
        assert cause and cause in str(error)
        return None
    assert not why_nothing_is_tested(rows, method)
    assert sum(parts.sizes.values()) == len({row[:2] for row in rows})
    figures = {key: value for key, value in found["metrics"].items() if value is not None}
    assert all(math.isfinite(value) for value in figures.values())
    assert all(-1e-6 <= figures[key] <= 1 + 1e-6 for key in set(figures) - UNBOUNDED)
    assert set(found["undefined"]) == set(found["metrics"]) - set(figures)

    # K holds the whole catalogue, so any model finds just the pairs that training knows of.
    test = parts.to_frame("test")
    seen = [parts.to_frame(part) for part in ("train", "validation")]
    users, items = ({*seen[0][name], *seen[1][name]} for name in ("user", "item"))
    findable = test["user"].isin(users) & test["item"].isin(items)
    assert figures["recall"] == pytest.approx(np.mean(findable.groupby(test["user"]).mean()))
    return found


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ODD)
def test_each_oddity_under_every_split_and_model(tmp_path, name):
    ended = [check(tmp_path / "odd.csv", ODD[name], method, "lmf") for method in METHODS]
    ended += [check(tmp_path / "odd.csv", ODD[name], "holdout", model) for model in MODELS]
    assert (ended[0] is None) == (name in ("one item", "one pair"))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(ROWS, st.sampled_from(list(METHODS)), st.sampled_from(["lmf", *MODELS]))
@example([("a", "s", 1e28, 1_700_000_000)] * 12, "holdout", "lmf")
def test_random_small_logs(tmp_path, rows, method, model):
    check(tmp_path / "odd.csv", rows, method, model)


@pytest.mark.parametrize("name", ODD)
def test_each_oddity_ends_in_a_report_or_a_sentence(tmp_path, name):
    (tmp_path / "odd.csv").write_bytes(csv_of(ODD[name], COLUMNS))
    out = tmp_path / "report.html"
    code, _, error = command("report", tmp_path / "odd.csv", "--out", out, "--trials", 1)
    assert (code, out.exists()) == ((2, False) if name in ("one item", "one pair") else (0, True))
    assert "Error: " in error if code else ">nan" not in out.read_text("utf-8").lower()
