import pytest

from lmf.errors import InputError
from lmf.ui import downloads, session
from tests.ui.app import click, labelled, open_page, run


def blocked():
    return list(session.study().rules.exclude)


def pick(app, *items):
    box = labelled(app.multiselect, "Block list")
    return run(box.set_value([*box.value, *items]))


def popular(study, count):
    fold = study.fold("validation")
    return sorted(fold.data.item_ids[(-fold.item_popularity).argsort()[:count]])


def test_two_tabs_block_and_unblock_one_item_each(study):
    a, b, c = popular(study, 3)
    first, second = open_page("train"), open_page("train")
    pick(first, a)
    pick(second, b)
    assert blocked() == [a, b]
    pick(first, c)
    run(labelled(second.multiselect, "Block list").unselect(a))
    assert blocked() == [b, c]


def test_a_file_adds_to_the_picked_items_and_it_and_clear_can_be_undone(study):
    picked = popular(study, 6)
    others = sorted(set(study.data.item_ids) - set(picked))[:2]
    app = pick(open_page("train"), *picked)
    run(app.file_uploader[0].upload("list.csv", "\n".join([picked[0], *others]).encode()))
    assert blocked() == sorted(picked + others)
    app = click(open_page("train"), "Undo: 2 items added from a file")
    assert blocked() == picked
    click(app, "Clear")
    assert blocked() == []
    click(app, "Undo: 6 items cleared")
    assert blocked() == picked and not [b for b in app.button if b.label.startswith("Undo")]


def test_a_tab_from_before_a_block_downloads_no_lists(study, monkeypatch):
    buttons = {}
    monkeypatch.setattr(
        downloads.st, "download_button", lambda label, made, *_, **__: buttons.update({label: made})
    )
    click(open_page("train"), "Make the lists and the model file")
    stale = buttons["Lists (CSV)"]
    item = stale().decode("utf-8-sig").splitlines()[1].split(",")
    (item,) = set(item) & set(study.data.item_ids)
    app = open_page("train")
    pick(run(labelled(app.text_input, "Find items").set_value(item)), item)
    with pytest.raises(InputError, match="The item rules were changed"):
        stale()
    click(app, "Make the lists and the model file")
    assert item.encode() not in buttons["Lists (CSV)"]()
