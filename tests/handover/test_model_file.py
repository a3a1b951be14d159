"""A model file gives the same lists again, runs no code, and says when it cannot be read."""

import io
import json
import pickle
import re
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.models.registry import MODELS
from tests.own_models import Counting
from tests.tables import clicked_baskets, interactions, planted_rows

DATA = interactions(planted_rows(items=130))
WEIGHTS = [{}, {"popularity_weight": 0.5, "trend_weight": 1, "repeat_weight": 0.3}]
GIVEN = [["i1"], ["i9", "i20", "i9", "unknown", "i33"], ["i33", "i20", "i20"], ["unknown"]]


@pytest.fixture
def saved(tmp_path):
    lmf.fit(lmf.LogisticMF(factors=3), DATA).save(tmp_path / "shop.lmf")
    return tmp_path / "shop.lmf"


def rewrite(path, arrays=None, compression=zipfile.ZIP_STORED, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["about.json"] = json.dumps(json.loads(members["about.json"]) | changes)
    for name, values in (arrays or {}).items():
        np.save(content := io.BytesIO(), values)
        members[f"{name}.npy"] = content.getvalue()
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("repeats", ["exclude", "count"])
@pytest.mark.parametrize("name", MODELS)
def test_every_built_in_model_round_trips(name, repeats, tmp_path):
    fitted = lmf.fit(name, DATA, repeats=repeats)
    fitted.save(tmp_path / "model")
    loaded = lmf.load(tmp_path / "model")
    questions = [
        lambda r: r.recommend([*DATA.user_ids, "new"], 20),
        lambda r: r.similar_items("i001"),
    ]
    questions += [lambda r: r.recommend_for(["i001", "i004"])] * fitted.model.folds_in
    for ask in questions:
        pd.testing.assert_frame_equal(ask(loaded), ask(fitted), check_exact=True)
    assert repr(loaded) == repr(fitted)


def test_a_user_s_model_is_saved_as_its_lists(tmp_path):
    fitted = lmf.fit(Counting(), DATA)
    with pytest.warns(lmf.DataWarning, match="top 100"):
        fitted.save(tmp_path / "model")
    lmf.load(tmp_path / "model").save(tmp_path / "again")
    loaded = lmf.load(tmp_path / "again")
    pd.testing.assert_frame_equal(loaded.recommend(k=100), fitted.recommend(k=100))
    with pytest.raises(lmf.InputError, match="lists of 100 items"):
        loaded.recommend(k=101)


def lines_of_numpy(path):
    """The manual's functions, for this model file."""
    page = (Path(__file__).parents[2] / "docs" / "hand-over.md").read_text("utf-8")
    (source,) = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert "import lmf" not in source
    exec(source.replace('"shop.lmf"', repr(str(path))), names := {})
    return names


@pytest.mark.parametrize("repeats", ["exclude", "count"])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_the_manual_s_lines_of_numpy_serve_the_same_lists(tmp_path, repeats, weights):
    rows = DATA.to_frame()[["user", "item"]]
    data = lmf.read(rows.assign(time=pd.date_range("2024-01-01", periods=len(rows), freq="h")))
    model, blocked = lmf.LogisticMF(factors=3, **weights), data.item_ids[::3] if weights else None
    recommender = lmf.fit(model, data, repeats=repeats, exclude_items=blocked)
    recommender.save(tmp_path / "shop.lmf")
    names = lines_of_numpy(tmp_path / "shop.lmf")
    for user in [*DATA.user_ids[:20], "new"]:
        assert names["recommend"](user) == recommender.recommend(user)["item"].tolist()


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(
    ("placement", "repeats"), [("cart", None), ("visit", "count"), ("visit", "exclude")]
)
def test_they_serve_a_cart_and_a_visit_too(tmp_path, placement, repeats, weights):
    options = {"placement": placement, "repeats": repeats, "exclude_items": ["i2", "i10"]}
    recommender = lmf.fit(lmf.LogisticMF(6, **weights), lmf.read(clicked_baskets()), **options)
    recommender.save(tmp_path / "shop.lmf")
    served = lines_of_numpy(tmp_path / "shop.lmf")["recommend_for"]
    for items in GIVEN:
        assert served(items) == recommender.recommend_for(items)["item"].tolist()


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_a_stored_file_of_format_2_still_serves_its_visits():
    path = Path(__file__).with_name("model-v2.lmf")
    loaded, served = lmf.load(path), lines_of_numpy(path)["recommend_for"]
    assert (loaded.placement, loaded.repeats) == ("visit", "count")
    for items in GIVEN:
        assert served(items) == loaded.recommend_for(items)["item"].tolist()


def test_a_stored_file_of_format_1_still_gives_its_lists():
    path = Path(__file__).with_name("model-v1.lmf")
    with np.load(path) as file:
        stored, items = dict(file), np.array(json.loads(file["about.json"])["item_ids"])
    own = slice(*stored["repeats_indptr"][:2])
    scores = stored["item_factors"] @ stored["user_factors"][0] + stored["item_offset"]
    scores[stored["repeats_indices"][own]] += 2 * stored["repeats_data"][own]
    expected = [item for item in items[np.argsort(-scores)] if item != "i03"]
    assert lmf.load(path).recommend("u00", k=30)["item"].tolist() == expected[:30]


def test_a_damaged_file_is_refused_or_still_right(saved):
    whole, right = saved.read_bytes(), lmf.load(saved).recommend()
    rng, refused = np.random.default_rng(0), 0
    places = [*rng.integers(len(whole), size=40), *rng.integers(len(whole) - 700, len(whole), 60)]
    for place in places:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            pd.testing.assert_frame_equal(lmf.load(saved).recommend(), right)
        except lmf.InputError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > 40
    for content in (b"", whole[:-30], b"user,item\n", pickle.dumps(Counting())):
        saved.write_bytes(content)
        with pytest.raises(lmf.InputError, match="damaged, or it is not a model file"):
            lmf.load(saved)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "newer LMF Lab"),
        ({"placement": "search"}, "newer LMF Lab"),
        ({"placement": "cart"}, "damaged"),
        ({"model": "transformer"}, "newer LMF Lab"),
        ({"model_version": 99}, "newer LMF Lab"),
        ({"params": {"depth": 3}}, "newer LMF Lab"),
        ({"item_ids": ["one"]}, "damaged"),
        ({"item_ids": [*DATA.item_ids[1:], DATA.item_ids[1]]}, "damaged"),
        ({"user_ids": [*DATA.user_ids[1:], DATA.user_ids[1]]}, "damaged"),
        ({"user_ids": [*DATA.user_ids[1:], None]}, "damaged"),
        ({"params": {"factors": 9}}, "damaged"),
        ({"longest_list": 0}, "damaged"),
        ({"arrays": {"item_bias": np.full(DATA.n_items, np.nan)}}, "damaged"),
        ({"arrays": {"fallback": np.arange(float(DATA.n_items))}}, "damaged"),
        ({"model": "tests.never_imported:Model"}, "damaged"),
    ],
)
def test_a_file_that_does_not_fit_this_release_says_so(saved, changes, cause):
    rewrite(saved, **changes)
    with pytest.raises(lmf.InputError, match=cause):
        lmf.load(saved)


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
@pytest.mark.parametrize(
    "model",
    [*MODELS, Counting(), lmf.LogisticMF(3, trend_weight=1)],
    ids=lambda model: model if isinstance(model, str) else type(model).__name__,
)
def test_every_array_must_have_its_shape(model, tmp_path):
    lmf.fit(model, DATA).save(path := tmp_path / "model")
    whole = path.read_bytes()
    with np.load(path) as file:
        stored = {name: file[name] for name in file if name != "about.json"}
    # The item offsets are only for other programs. Any items may be blocked.
    for name in stored.keys() - {"item_offset", "blocked"}:
        values = np.atleast_1d(stored[name])
        for axis in range(values.ndim):
            path.write_bytes(whole)
            rewrite(path, {name: np.concatenate([values.take([0], axis), values], axis)})
            with pytest.raises(lmf.InputError, match="damaged"):
                lmf.load(path)


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_a_stored_list_cannot_point_outside_the_items(tmp_path):
    lmf.fit(Counting(), DATA).save(path := tmp_path / "model")
    with np.load(path) as file:
        items = file["list_items"]
    items[5, 0] = -2
    rewrite(path, {"list_items": items})
    with pytest.raises(lmf.InputError, match="damaged"):
        lmf.load(path)


def test_a_large_member_is_never_unpacked(saved):
    right, large = lmf.load(saved).recommend(), np.zeros(20_000_000, np.int8)
    rewrite(saved, {"unused": large, "inverse": large}, zipfile.ZIP_DEFLATED)
    tracemalloc.start()
    loaded = lmf.load(saved)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    pd.testing.assert_frame_equal(loaded.recommend(), right)
    rewrite(saved, {"user_bias": large}, zipfile.ZIP_DEFLATED)
    with pytest.raises(lmf.InputError, match="over 10 times its size"):
        lmf.load(saved)
