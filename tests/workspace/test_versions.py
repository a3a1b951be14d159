"""Ids across releases: a new algorithm gets new ids, and a new option changes none."""

from dataclasses import dataclass
from typing import ClassVar

import pytest

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import MODELS
from lmf.runtime.cache import clear_caches
from lmf.study.naming import identity
from lmf.tuning.search import Search, SearchPlan
from tests.ui.app import open_page, words


def test_a_kept_run_of_an_older_algorithm_keeps_its_figures_and_says_so(study, monkeypatch):
    old = study.runs.keep(study.spec("lmf", {"factors": 3}), "Old")
    figure = study.measure(old.spec, "validation", Scoring(), "ndcg").value
    search = Search(study, SearchPlan()).id
    monkeypatch.setattr(LogisticMF, "version", 2)
    clear_caches()

    new = study.spec("lmf", {"factors": 3})
    assert new.id != old.spec.id and not study.has(new, "validation")
    assert Search(study, SearchPlan()).id != search
    assert study.runs.kept() == [old]
    assert study.measure(old.spec, "validation", Scoring(), "ndcg").value == figure
    assert not study.can_judge(old.spec, "test")
    with pytest.raises(InputError, match="earlier version"):
        study.model(old.spec, "validation")
    assert "Old: This run was made by an earlier version" in words(open_page("compare"))
    assert "earlier version" in words(open_page("inspect", run=old.spec.id))
    assert not open_page("report").error


def test_a_later_scoring_option_counts_in_an_id_only_when_it_is_set():
    @dataclass(frozen=True)
    class Later(Scoring):
        variety: float = 0.0

    assert identity(Later()) == identity(Scoring()) != identity(Later(variety=0.5))


def test_a_later_setting_counts_in_an_id_only_when_it_is_set(study, monkeypatch):
    class Later(MODELS["popularity"]):
        later_settings: ClassVar = {"power": 1}

        def __init__(self, seed=0, power=1):
            self._chosen = self._params = {"seed": seed, "power": power}

    before = study.spec("popularity").id
    monkeypatch.setitem(MODELS, "popularity", Later)
    assert study.spec("popularity").id == before != study.spec("popularity", {"power": 2}).id
