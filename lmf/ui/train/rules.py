"""The allow list and the block list of items, and what they cost."""

from collections.abc import Hashable
from dataclasses import asdict
from functools import partial

import pandas as pd
import streamlit as st

from lmf.data.item_rules import ItemRules
from lmf.explain import one_item
from lmf.handover.reproduce import ALLOWED_FILE, BLOCKED_FILE
from lmf.ingest.item_lists import KnownItems, read_item_list
from lmf.ingest.source import Source
from lmf.metrics.registry import METRICS
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.words import counted, joined
from lmf.runtime.cache import Cache
from lmf.study.runs import Spec
from lmf.ui import session
from lmf.ui.downloads import download
from lmf.ui.text import literal, show_hint, show_notice
from lmf.ui.widgets import action, applicable, bound_list, uploader
from lmf.workspace.choices import with_changes
from lmf.workspace.loading import change_rules
from lmf.workspace.stored_study import StoredStudy

# Each field of ItemRules: its label, what it does, and the name of its download.
LISTS = {
    "exclude": ("Block list", "These items are never recommended.", BLOCKED_FILE),
    "only": ("Allow list", "If this list has items, only they are recommended.", ALLOWED_FILE),
}
MOST_SHOWN = 50
COSTS = ("ndcg", "hr", "revenue")
_LABELS: Cache[Hashable, dict[str, str]] = Cache(8, lambda labels: 500 + 250 * len(labels))


def show_rules(study: StoredStudy) -> None:
    panel = st.expander("Item rules", key="item rules", on_change="rerun")
    with panel:
        st.caption("These rules apply to every run and export of this data set.")
        text = st.text_input("Find items", placeholder="Title or id", key="rule search")
        for name in LISTS:
            # While it is closed, the whole catalogue would only slow each move of a slider.
            _show_list(study, name, text, one_item.MOST_MATCHES if panel.open else MOST_SHOWN)
        for notice in study.rules.checked_against(study.data.item_ids):
            show_notice(notice)


def _show_list(study: StoredStudy, name: str, text: str, most: int) -> None:
    label, meaning, file_name = LISTS[name]
    ids = list(getattr(study.rules, name) or ())

    undo, subject = study.dataset_choices.rules_undo(name), study.dataset.id

    def save(changes: dict[str, bool]) -> dict[str, bool]:
        """Returns the changes that take this one back."""
        before: set[str] = set()

        def edited(rules: ItemRules) -> ItemRules:
            nonlocal before
            before = set(getattr(rules, name) or ())
            return ItemRules.of(**asdict(rules) | {name: with_changes(before, changes) or None})

        change_rules(study, edited)
        return {one: not is_in for one, is_in in changes.items() if is_in != (one in before)}

    def save_many(items: list[str], is_in: bool) -> None:
        if back := save(dict.fromkeys(items, is_in)):
            undo.set(back)

    def take(source: Source) -> None:
        items, notices = read_item_list(source, KnownItems.of(study.data), allows=name == "only")
        save_many(items, True)
        for notice in notices:
            st.toast(literal(notice), duration="long")

    def take_back() -> None:
        save(last)
        undo.change(lambda stored: {} if stored == last else stored)

    if len(ids) <= MOST_SHOWN:
        labels = _LABELS.get_or_make(
            (study.store.shared_key, study.id, text, most, *ids),
            lambda: one_item.labels_by_id(study.fold("validation"), text, ids, most),
        )
        st.multiselect(
            label,
            placeholder="Pick items",
            select_all=False,
            filter_mode="contains",
            help=meaning,
            **bound_list(f"rule {name} of {subject}", ids, save, labels),
        )
    else:
        st.markdown(f"{label}: {counted(len(ids), 'item')}", help=meaning)
    with st.container(horizontal=True, gap="xxsmall"):
        with st.popover("File", key=f"rule file {name}", size="small", icon=":material/upload:"):
            uploader(f"rule {name} of {subject}", "Add the ids or titles in a file", take)
        if ids:
            content = partial(for_spreadsheet, pd.DataFrame({"item": ids}))
            download(study, [], "Save", content, file_name, "text/csv", key=f"save rule {name}")
            clear = action(f"clear rule {name}", subject, partial(save_many, ids, False))
            st.button("Clear", size="small", **clear)
    if last := undo.get():
        done = "cleared" if any(last.values()) else "added from a file"
        st.button(
            f"Undo: {counted(len(last), 'item')} {done}",
            icon=":material/undo:",
            type="tertiary",
            size="small",
            **action(f"undo rule {name}", subject, take_back),
        )


def show_cost(study: StoredStudy, spec: Spec) -> None:
    """The run's figures without the rules, which must be computed already."""
    scoring, stage, changes = session.scoring(), study.live_stage, []
    for key in applicable(study, COSTS):
        metric = METRICS[key]
        before, after = (
            one.measure(spec, stage, scoring, key).value for one in (study.without_rules(), study)
        )
        if before is not None and after is not None:
            changes.append(
                f"{metric.title(scoring.k)} from {metric.format(before)} to {metric.format(after)}"
            )
    show_hint(f"The item rules ({study.rules.words}) change {joined(changes)}.")
