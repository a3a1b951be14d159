"""A model that is named as package.module:Class."""

import importlib
import sys

import pytest

from lmf.errors import InputError
from lmf.models.importing import named_model

MODEL = "from tests.own_models import Counting\nclass Mine(Counting):\n    def weights(self):\n"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("name", ["os:mkdir", "zipfile:ZipFile", "implicit.utils:check_csr"])
def test_only_a_model_class_is_called(tmp_path, name):
    with pytest.raises(InputError, match="is not a model"):
        named_model(name, {"path": "made", "file": "made", "mode": "w"})
    assert not (tmp_path / "made").exists()


def test_a_factory_of_implicit_is_a_model():
    model = named_model("implicit.bpr:BayesianPersonalizedRanking", {"factors": 3})
    assert model.params["factors"] == 3


@pytest.mark.parametrize(
    ("line", "edited", "matters"),
    [
        ("import first_helper", "first_helper.py", True),
        ("import first_helper", "second_helper.py", True),
        ("from toolbox.weights import x", "toolbox/inner/scale.py", True),
        ("__import__('second_' + 'helper')", "second_helper.py", True),
        ("import first_helper", "unrelated.py", False),
    ],
)
def test_the_version_follows_all_the_code_that_is_imported(tmp_path, line, edited, matters):
    files = {
        "my_model.py": f"{MODEL}        {line}\n",
        "first_helper.py": "from second_helper import x",
        "toolbox/weights.py": "from .inner.scale import x",
        **dict.fromkeys(("second_helper.py", "toolbox/inner/scale.py", "unrelated.py"), "x = 1"),
    }
    (tmp_path / "toolbox" / "inner").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def version():
        sys.modules.pop("my_model", None)
        importlib.invalidate_caches()
        return named_model("my_model:Mine").version

    before = version()
    (tmp_path / edited).write_text("x = -1")
    assert (version() != before) == matters
