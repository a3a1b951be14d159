from concurrent.futures import ThreadPoolExecutor

import pytest

from lmf.metrics.scoring import Scoring
from lmf.workspace.database import transaction
from lmf.workspace.visitors import Visitors
from lmf.workspace.workspace import Workspace


def test_an_edit_is_applied_again_to_what_another_tab_stored_meanwhile(workspace):
    mine, theirs = (Workspace(workspace.root).choices.of_split("s").hidden for _ in range(2))

    def add_a(ids):
        theirs.change(lambda now: now or ["b"])
        return [*ids, "a"]

    mine.change(add_a)
    assert theirs.get() == ["b", "a"]


@pytest.mark.parametrize("shared", [False, True])
def test_edits_from_many_threads_all_hold(workspace, tmp_path, shared):
    place = Visitors(tmp_path / "server").workspace("token") if shared else workspace
    stored = place.choices.of_split("s").hidden
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: stored.change(lambda ids: [*ids, n]), range(24)))
    assert sorted(stored.get()) == list(range(24))


@pytest.mark.parametrize("text", ["{", "[]", '{"k": -1}', '{"unknown": 1}'])
def test_a_damaged_choice_has_its_default_and_can_be_set_again(workspace, text):
    with transaction(workspace.database) as connection:
        connection.execute("REPLACE INTO state VALUES ('scoring', ?)", (text,))
    assert workspace.choices.scoring.get() == Scoring()
    workspace.choices.scoring.set(Scoring(k=3))
    assert workspace.choices.scoring.get().k == 3
