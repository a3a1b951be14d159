import pytest

from lmf.tuning import sliders
from lmf.tuning.diagnosis import diagnose
from lmf.workspace.stored_study import StoredStudy
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

ROWS = planted_rows(users=400, items=150, tastes=5, each=20)


@pytest.fixture
def study(workspace):
    return study_of(workspace, csv_of(ROWS))


def found(study, **params):
    return {finding.key: finding for finding in diagnose(study, study.spec("lmf", params))}


def test_a_healthy_run_is_quiet(study):
    assert not found(study)


@pytest.mark.parametrize("sample", ["Movies", "Music", "Shop"])
def test_the_samples_are_healthy_at_their_defaults(workspace, sample):
    assert not found(StoredStudy(workspace, workspace.add_sample(sample).id))


@pytest.mark.parametrize(
    ("params", "key"),
    [
        ({"regularization": 1e4}, "popularity"),
        ({"regularization": 0.05, "factors": 64}, "overfitting"),
        ({"epochs": 1}, "unconverged"),
        ({"epochs": 2, "factors": 8}, "unconverged"),
    ],
)
def test_each_fault_is_named_and_its_step_mends_it(study, params, key):
    assert key not in found(study, **found(study, **params)[key].params)


def test_the_presets_show_the_faults_that_they_are_named_for(study):
    presets = sliders.presets(study)
    assert list(found(study, **presets["Underfit"])) == ["popularity"]
    assert "overfitting" in found(study, **presets["Overfit"])


def test_a_few_huge_counts(workspace):
    rows = [(user, item, 10**5 if n % 97 == 0 else 1) for n, (user, item, *_) in enumerate(ROWS)]
    study = study_of(workspace, csv_of(rows, ("user", "item", "plays")))
    step = found(study, confidence="linear")["heavy"].params
    assert step["confidence"] == "log"
    assert "heavy" not in found(study, **step)


def test_data_with_no_tastes_is_no_better_than_popularity(workspace):
    study = study_of(workspace, csv_of(planted_rows(users=300, tastes=1)))
    guess = found(study)["weak"].params
    assert guess == sliders.presets(study)["Best guess"]
    assert found(study, **guess)["weak"].step == "Search for better settings"
