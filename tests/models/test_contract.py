"""What every model promises."""

import json

import numpy as np
import pytest
from scipy.sparse import coo_array, csr_matrix, vstack

from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.models.registry import MODELS, make_model
from lmf.models.settings import Range
from lmf.ranking.rank import rank
from lmf.runtime.control import Control, Stopped
from tests.models.reference import planted
from tests.tables import interactions, planted_rows

pytestmark = pytest.mark.filterwarnings("error")
every_model = pytest.mark.parametrize("name", MODELS)
folding_models = pytest.mark.parametrize(
    "name", ["lmf", "popularity", "recent", "repeat", "itemknn", "ease", "als"]
)

PLANTED = planted()
ODD = {
    "one pair": [[1]],
    "one user": [[1, 2, 0, 3]],
    "one item": [[1], [2], [0]],
    "identity": np.eye(3),
    "everyone has everything": np.ones((5, 4)),
    "twins": [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]],
    "a billion": [[1, 1e9, 0], [3, 0, 1]],
    "huge": [[1e308, 1e308, 0], [1e308, 0, 1e307]],
    "tiny": [[5e-324, 1e-320, 0], [1e-310, 0, 1e-315]],
    "huge and tiny": [[1e300, 1e-300, 0], [1e-300, 0, 1]],
    "empty rows and columns": [[0, 0, 0, 0], [1, 0, 2, 0], [0, 0, 1, 0]],
}


def all_scores(model, matrix=PLANTED):
    return model.score(np.arange(matrix.shape[0]))


@every_model
def test_scores_are_a_new_finite_array_after_every_epoch(name):
    model, numbers = make_model(name, {}), []
    for epoch in model.fit_epochs(PLANTED):
        numbers.append(epoch.number)
        scores = model.score(np.array([5, 2, 5]))
        assert (scores.shape, scores.dtype) == ((3, PLANTED.shape[1]), np.float32)
        assert np.isfinite(scores).all()
        scores[:] = np.nan
    assert numbers == list(range(1, model.params.get("epochs", 1) + 1))
    np.testing.assert_allclose(model.score(np.array([5, 2])), all_scores(model)[[5, 2]], atol=1e-5)


@every_model
def test_params_repeat_the_fit_on_any_number_of_threads(name, monkeypatch):
    monkeypatch.setenv("LMF_THREADS", "1")
    first = make_model(name, {"seed": 3}).fit(PLANTED)
    assert None not in first.params.values()
    monkeypatch.setenv("LMF_THREADS", "3")
    second = make_model(name, json.loads(json.dumps(first.params))).fit(PLANTED)
    np.testing.assert_array_equal(all_scores(first), all_scores(second))


@every_model
@pytest.mark.parametrize("matrix", [PLANTED, PLANTED.T.tocsr()], ids=["tall", "wide"])
def test_params_and_arrays_restore_the_fitted_model(name, matrix):
    fitted = make_model(name).fit(matrix)
    restored = make_model(name, json.loads(json.dumps(fitted.params)))
    restored.load_arrays({key: value.copy() for key, value in fitted.to_arrays().items()})
    np.testing.assert_array_equal(all_scores(restored, matrix), all_scores(fitted, matrix))
    if fitted.folds_in:
        np.testing.assert_array_equal(restored.fold_in(matrix[:3]), fitted.fold_in(matrix[:3]))


@every_model
def test_a_second_fit_forgets_the_first(name):
    other = planted(users=40, items=30, each=5) * 7
    reused, fresh = make_model(name, {}).fit(other), make_model(name, {}).fit(PLANTED)
    all_scores(reused, other)
    assert reused.fit(PLANTED).params == fresh.params
    np.testing.assert_array_equal(all_scores(reused), all_scores(fresh))


@pytest.mark.parametrize("name", ["lmf", "random", "als", "bpr"])
def test_the_seed_matters(name):
    first, second = (make_model(name, {"seed": seed}).fit(PLANTED) for seed in (0, 1))
    assert not np.array_equal(all_scores(first), all_scores(second))


@every_model
def test_any_sparse_matrix_is_read_and_left_alone(name):
    untidy = csr_matrix(([2.0, 1, 1, 0, 3, 1], [2, 0, 0, 1, 1, 2], [0, 4, 6]), (2, 3))
    tidy = csr_matrix([[2.0, 0, 2], [0, 3, 1]])
    expected = all_scores(make_model(name, {}).fit(tidy), tidy)
    for matrix in (untidy, coo_array(tidy), tidy.tolil(), tidy.tocsc().astype(np.uint8)):
        np.testing.assert_array_equal(all_scores(make_model(name, {}).fit(matrix), tidy), expected)
    assert (list(untidy.data), list(untidy.indices)) == ([2, 1, 1, 0, 3, 1], [2, 0, 0, 1, 1, 2])


@every_model
@pytest.mark.parametrize("case", ODD)
def test_odd_data_gives_finite_scores(name, case):
    matrix = csr_matrix(np.array(ODD[case], float))
    model = make_model(name, {}).fit(matrix)
    assert np.isfinite(all_scores(model, matrix)).all()
    assert not model.folds_in or np.isfinite(model.fold_in(matrix)).all()
    for span in model.search_space(matrix).values():
        assert not isinstance(span, Range) or 0 < span.low < span.high < np.inf


@every_model
@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (csr_matrix([[1, -1]]), "negative"),
        (csr_matrix([[1, np.nan]]), "NaN"),
        (csr_matrix([[1, np.inf]]), "infinite"),
        (csr_matrix((2, 2)), "no interactions"),
        (csr_matrix((0, 0)), "no interactions"),
        (np.eye(2), "sparse matrix"),
    ],
)
def test_bad_data_is_refused(name, matrix, cause):
    with pytest.raises(InputError, match=cause):
        make_model(name, {}).fit(matrix)


@every_model
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "many", [1]])
def test_a_bad_setting_is_named(name, value):
    for setting in make_model(name, {}).params:
        in_words = setting.replace("half_life", "half-life").replace("_", " ")
        with pytest.raises(InputError, match=f"(?i){in_words}"):
            make_model(name, {setting: value})


@every_model
@pytest.mark.parametrize("value", [1e-300, 1e-12, 1e12, 1e300])
def test_extreme_settings_give_finite_scores_or_a_reason(name, value):
    for setting in {"alpha", "regularization", "learning_rate"} & set(make_model(name, {}).params):
        try:
            model = make_model(name, {setting: value}).fit(PLANTED)
        except InputError as error:
            assert setting.replace("_", " ") in str(error).lower()
        else:
            assert np.isfinite(all_scores(model)).all()
            assert not model.folds_in or np.isfinite(model.fold_in(PLANTED[:3])).all()


def test_unknown_models_and_settings_are_named():
    with pytest.raises(InputError, match=r"one of lmf, .* not svd"):
        make_model("svd", {})
    with pytest.raises(InputError, match="EASE has no setting factors"):
        make_model("ease", {"factors": 8})


@every_model
def test_scoring_needs_a_fit(name):
    with pytest.raises(InputError, match="not been fitted"):
        all_scores(make_model(name, {}))


@every_model
def test_both_ends_of_the_search_space_fit(name):
    space = make_model(name).search_space(PLANTED)
    for end in (0, -1):
        params = {
            setting: (span.low, span.high)[end] if isinstance(span, Range) else span[end]
            for setting, span in space.items()
        }
        assert params.items() <= make_model(name, params).fit(PLANTED).params.items()


@pytest.mark.parametrize("name", ["lmf", "itemknn", "ease", "als", "bpr"])
def test_stop_is_honoured(name):
    with Control().active() as control, pytest.raises(Stopped):
        control.stop.set()
        make_model(name, {}).fit(PLANTED)


@pytest.mark.parametrize("name", ["lmf", "itemknn", "ease", "als", "bpr"])
def test_planted_tastes_are_found(name):
    fold = divide(interactions(planted_rows(users=300)), SplitOptions()).fold("test")
    top = rank(make_model(name, {}).fit(fold.train), fold, 5).items
    assert fold.data.n_items == 90  # So that codes are the generator's numbers.
    assert np.mean(top % 3 == fold.audience[:, None] % 3) > 0.9  # Chance is a third.


@folding_models
def test_fold_in_of_a_training_history_is_close_to_its_scores(name):
    model = make_model(name, {"epochs": 60} if name in ("lmf", "als") else {}).fit(PLANTED)
    assert model.folds_in
    np.testing.assert_allclose(model.fold_in(PLANTED), all_scores(model), atol=0.02)


@folding_models
def test_fold_in_of_nothing(name):
    model, items = make_model(name, {}).fit(PLANTED), PLANTED.shape[1]
    history = vstack([PLANTED[:2], csr_matrix((1, items))], format="coo")
    cells = (np.append(history.row, [0, 2]), np.append(history.col, [items - 1, 0]))
    weightless = csr_matrix((np.append(history.data, [0, 0]), cells), history.shape)
    assert np.isfinite(model.fold_in(history)).all()
    np.testing.assert_array_equal(model.fold_in(weightless), model.fold_in(history))
    assert model.fold_in(PLANTED[:0]).shape == (0, items)
    with pytest.raises(InputError, match="columns"):
        model.fold_in(PLANTED[:, :5])


@pytest.mark.parametrize("name", ["random", "bpr"])
def test_other_models_say_that_they_cannot_fold_in(name):
    model = make_model(name, {}).fit(PLANTED)
    assert not model.folds_in
    with pytest.raises(InputError, match="full refit"):
        model.fold_in(PLANTED)
