"""Item rules, variety and shared scores, against plain loops."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize

import lmf
from lmf.data.item_rules import ItemRules
from lmf.handover import reproduce
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.models.base import fit_to
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import make_model
from lmf.ranking.imported import import_lists
from lmf.ranking.rank import rank
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.variety import varied_order
from lmf.study.runs import SAW_TRAIN
from lmf.study.training import train, varied
from lmf.workspace.stored_study import StoredStudy
from tests.cli.commands import lmf as command
from tests.cli.commands import lmf_json
from tests.metrics.examples import FixedScores
from tests.shop import WINDOWS, shop_log

pytestmark = pytest.mark.filterwarnings("ignore::lmf.errors.DataWarning")
LOG = shop_log(rows=900).assign(title=lambda rows: "The " + rows["item"])
DATA = lmf.read(LOG)
BLOCKED = ["i00", "i04", "i08", "i09"]


def lists_of(rankings, k=100):
    return rankings.to_frame(k).groupby("user")["item"].agg(list).to_dict()


@pytest.mark.parametrize("repeats", ["exclude", "count"])
@pytest.mark.parametrize("rules", [{}, {"exclude_items": BLOCKED}, {"only_items": BLOCKED}])
def test_shared_scores_rank_just_as_the_full_pass_does(repeats, rules):
    fold = lmf.split(DATA, "backtest", repeats=repeats, **WINDOWS, **rules).fold("test")
    model = fit_to(make_model("popularity"), fold)
    full = FixedScores(model.score(np.arange(fold.train.shape[0])))
    for positions in (True, False):
        quick, slow = (rank(one, fold, 7, positions=positions) for one in (model, full))
        for part in ("items", "scores", "candidates", "position", "midrank"):
            np.testing.assert_array_equal(getattr(quick, part), getattr(slow, part), part)


@pytest.mark.parametrize("name", ["lmf", "repeat", "random"])
def test_a_rule_takes_items_out_of_every_list_and_the_rest_move_up(name):
    plain = lmf.split(DATA, "backtest", **WINDOWS)
    ruled = lmf.split(DATA, "backtest", exclude_items=["The i00", *BLOCKED[1:]], **WINDOWS)
    model = fit_to(make_model(name), plain.fold("test", 0))
    before, after = (lists_of(rank(model, one.fold("test", 0))) for one in (plain, ruled))
    assert after == {user: [i for i in items if i not in BLOCKED] for user, items in before.items()}


def test_imported_lists_keep_their_length_under_a_rule():
    rows = [("a", "x"), ("b", "y"), ("b", "z"), ("c", "y"), ("c", "z"), ("d", "z"), ("d", "w")]
    frame = pd.DataFrame(rows, columns=["user", "item"])
    data = lmf.read(frame, test=pd.DataFrame({"user": ["a"], "item": ["y"]}))
    fold = lmf.split(data, exclude_items=["w"]).fold("test")
    lists = pd.DataFrame({"user": "a", "item": ["w", "z"], "rank": [1, 2]})
    rankings, notices = import_lists(lists, fold)
    assert lists_of(rankings) == {"a": ["z", "y"]} and rankings.position.tolist() == [2]
    assert "took 1 items out" in notices[0]


def greedy(items, users_of, variety):
    def cosine(a, b):
        return len(users_of[a] & users_of[b]) / (len(users_of[a]) * len(users_of[b])) ** 0.5

    def worth(item):
        likeness = max((cosine(item, other) for other in chosen), default=0)
        return (1 - variety) * (1 - items.index(item) / 100) - variety * likeness

    chosen = []
    while len(chosen) < 8:
        chosen.append(max((item for item in items if item not in chosen), key=worth))
    return chosen


@pytest.mark.parametrize("kept", [10**7, 400, 0])
def test_variety_is_maximal_marginal_relevance(monkeypatch, kept):
    monkeypatch.setattr("lmf.ranking.variety.MOST_COSINES", kept)
    fold = lmf.split(DATA, "holdout").fold("test")
    users_of = fold.data.to_frame()[fold.is_train].groupby("item")["user"].agg(set)
    result = train(LogisticMF(4), fold)
    before, after = lists_of(result.rankings), varied(result, 0.37).rankings
    expected = {user: greedy(items, users_of, 0.37) for user, items in before.items()}
    assert lists_of(after, 8) == expected != lists_of(result.rankings, 8)
    held = fold.data.to_frame()[fold.is_held_out]
    hits = [item in expected[user] for user, item in zip(held["user"], held["item"], strict=True)]
    assert TopK(after, Scoring(k=8)).is_hit.tolist() == hits


@pytest.mark.parametrize("k", [1, 3, 100, 130])
def test_ordering_only_the_top_k_gives_the_start_of_the_whole_order(monkeypatch, k):
    rng = np.random.default_rng(0)
    vectors = csr_matrix(normalize(rng.random((300, 40)) < 0.1))
    items = np.argsort(rng.random((1100, 300)))[:, :120].astype(np.int32)
    items[:120][np.triu_indices(120)] = NO_ITEM
    whole = varied_order(items, vectors, 0.5)
    assert (np.sort(whole) == np.arange(120)).all()
    monkeypatch.setattr("lmf.ranking.variety.MOST_COSINES", 3000)
    assert (varied_order(items, vectors, 0.5, k) == whole[:, :k]).all()


def test_metrics_that_a_re_ranked_list_cannot_support_say_so():
    found = lmf.evaluate(LogisticMF(4), lmf.split(DATA), variety=0.5)
    for key in ("mpr", "auc", "churn", "responsiveness"):
        assert found["undefined"][key] == "not defined for re-ranked lists"


def test_weights_variety_and_rules_need_no_new_fit_and_give_the_command_s_figures(
    study, planted_file, monkeypatch
):
    study.compute(study.spec(), "validation")
    monkeypatch.setattr("lmf.study.fits.train", None)
    monkeypatch.chdir(planted_file.parent)
    Path(reproduce.BLOCKED_FILE).write_text("item\ni000\ni001\n")
    ruled = StoredStudy(
        study.workspace, **study.address, rules=ItemRules.of(None, ["i000", "i001"])
    )
    spec = ruled.spec("lmf", {"popularity_weight": 0.5, "trend_weight": 1}).with_variety(0.3)
    shown = ruled.measure(spec, "validation", Scoring(), "ndcg").value
    words = reproduce.command(ruled, spec, "validation", Scoring()).split()[1:]
    assert lmf_json(*words)["metrics"]["ndcg"] == shown
    assert shown != study.measure(spec, "validation", Scoring(), "ndcg").value
    assert study.runs.keep(spec, "Varied").spec == study.runs.kept()[0].spec == spec


def test_a_re_ranked_copy_of_imported_lists_outlives_the_original(study):
    lists = study.split.to_frame("test")[["user", "item"]].assign(rank=lambda rows: rows.index)
    original = study.runs.keep(study.import_lists(lists, SAW_TRAIN)[0], "Theirs").spec
    copy = study.runs.keep(original.with_variety(0.5), "Varied").spec
    study.store.delete(original.id)
    assert study.measure(copy, "test", Scoring(), "recall").value == 1
    study.store.delete(copy.id)
    assert not list(study.store.folder.glob("lists/*"))


def test_exports_follow_the_rules_and_the_variety(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("shop.csv", index=False)
    pd.DataFrame({"in stock": 3, "sku": BLOCKED}).to_csv("items.csv", index=False)
    expected = lmf.fit("ease", DATA, variety=0.4, exclude_items=BLOCKED).recommend(k=5)
    assert set(expected.groupby("user").size()) == {5} and not expected["item"].isin(BLOCKED).any()
    assert not expected.equals(lmf.fit("ease", DATA, exclude_items=BLOCKED).recommend(k=5))
    flags = ["--variety", 0.4, "--exclude-items", "items.csv"]
    for saving, serving in ((flags, []), ([], flags)):
        assert command("fit", "shop.csv", "--model", "ease", "--out", "m.lmf", *saving)[0] == 0
        assert command("recommend", "--from", "m.lmf", "-k", 5, "--out", "l.csv", *serving)[0] == 0
        assert pd.read_csv("l.csv")["item"].tolist() == expected["item"].tolist()


def test_new_rules_say_how_many_items_of_a_model_file_they_unblock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second, third = DATA.item_ids[:3]
    lmf.fit("popularity", DATA, exclude_items=[first, second]).save("m.lmf")

    def notices(*blocked):
        pd.DataFrame({"item": blocked}).to_csv("items.csv", index=False)
        flags = ("--exclude-items", "items.csv", "--out", "l.csv")
        return command("recommend", "--from", "m.lmf", *flags)[2]

    assert "no longer blocked: 1." in notices(second, third)
    assert "no longer blocked" not in notices(first, second, third)


@pytest.mark.parametrize(
    ("flags", "content", "cause"),
    [
        (["--only-items", "items.csv"], "nothing\nknown\n", "names none of the data's items"),
        (["--exclude-items", "items.csv"], "\n".join(DATA.log.item_ids), "allow none of the data"),
        (["--only-items", "missing.csv"], "", "does not exist"),
        (["--variety", "2"], "", "variety must be from 0 to 1"),
    ],
)
def test_a_bad_rule_is_refused(tmp_path, monkeypatch, flags, content, cause):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("shop.csv", index=False)
    Path("items.csv").write_text(content)
    code, _, error = command("evaluate", "shop.csv", *flags)
    assert code == 2 and cause in error
