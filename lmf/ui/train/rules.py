"""The allow list and the block list of items, and what they cost."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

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
from lmf.study.runs import Spec
from lmf.ui import session
from lmf.ui.text import show_hint, show_notice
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

    def save(edit: Callable[[Sequence[str]], list[str]]) -> None:
        def edited(rules: ItemRules) -> ItemRules:
            return ItemRules.of(**asdict(rules) | {name: edit(getattr(rules, name) or ()) or None})

        change_rules(study, edited)

    def pick(changes: dict[str, bool]) -> None:
        save(lambda stored: with_changes(stored, changes))

    def take(source: Source) -> None:
        save(lambda _: read_item_list(source, KnownItems.of(study.data)))

    if len(ids) <= MOST_SHOWN:
        labels = one_item.labels_by_id(study.fold("validation"), text, ids, most)
        st.multiselect(
            label,
            placeholder="Pick items",
            select_all=False,
            filter_mode="contains",
            help=meaning,
            **bound_list(f"rule {name} of {study.dataset.id}", ids, pick, labels),
        )
    else:
        st.markdown(f"{label}: {counted(len(ids), 'item')}", help=meaning)
    with st.container(horizontal=True, gap="xxsmall"):
        with st.popover("File", key=f"rule file {name}", size="small", icon=":material/upload:"):
            uploader(f"rule {name}", "A file with a column of ids or titles", take)
        if ids:
            content = for_spreadsheet(pd.DataFrame({"item": ids}))
            st.download_button(
                "Save",
                content,
                file_name,
                "text/csv",
                key=f"save rule {name}",
                size="small",
                on_click="ignore",
            )
            clear = action(f"clear rule {name}", study.dataset.id, lambda: save(lambda _: []))
            st.button("Clear", size="small", **clear)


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
