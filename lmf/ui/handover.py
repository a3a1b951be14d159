"""Exporting a run: its files, and the command and the Python code that reproduce it."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from lmf.data.split import Stage
from lmf.data.split_options import CART, HOME, PRODUCT, VISIT
from lmf.handover import exports, reproduce, saving
from lmf.handover.list_maker import KEY_COLUMNS, ListMaker
from lmf.handover.recipe import recipe
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.report import deciding
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.words import joined
from lmf.runtime.cache import Cache
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study
from lmf.ui import jobs, session
from lmf.ui.downloads import download
from lmf.ui.tab import Latest
from lmf.ui.text import literal, show_hint

# What the files hold, by placement.
_CONTENTS = {
    HOME: "The lists have {k} items for every user, and {own} items that the user already has.",
    PRODUCT: "The lists have {k} items for the page of every product, which is in the column "
    "`query`.",
    CART: "A list depends on what is in the cart, so there is no table of lists. The model file "
    'makes each list: `lmf.load("model.lmf").recommend_for(items)`.',
    VISIT: "A list depends on the clicks so far, so there is no table of lists. The model file "
    'makes each list: `lmf.load("model.lmf").recommend_for(clicks)`. Its lists {own} items that '
    "the visit already had.",
}
_IS_WANTED = Latest("wants to export", False)
_FITTED: Cache[tuple[Hashable, str, str], ListMaker] = Cache(
    256, lambda maker: estimate_cost(maker.model, Size.of(maker.history)).bytes
)


def show_hand_over(
    study: Study,
    spec: Spec,
    stage: Stage,
    look: Literal["default", "compact"] = "default",
    expanded: bool = False,
) -> None:
    """`stage` is the stage of the metrics on the screen."""
    with st.expander("Export", expanded, icon=":material/download:", type=look):
        _show_export(study, spec)
    with st.expander("Reproduce this run", icon=":material/terminal:", type=look):
        _show_reproduction(study, spec, stage)


def _show_export(study: Study, spec: Spec) -> None:
    scoring, goal = session.scoring(), deciding.standing_metric(study)
    if spec.is_outdated:
        show_hint(f"{spec.outdated_words} So it has nothing to export.")
        return
    is_imported = spec.model == IMPORTED
    maker = None if is_imported else _fitted(study, spec)
    has_table = study.options.placement in KEY_COLUMNS
    with st.container(horizontal=True):
        if maker:
            if has_table:
                _list_downloads(study, spec, lambda: maker.exported(scoring.k))
            if saving.can_be_saved(maker):
                content = partial(exports.model_bytes, maker)
                _download(study, spec, "Model file", "model.lmf", content)
        elif is_imported:
            _list_downloads(study, spec, lambda: study.lists(spec))
        else:
            st.button(
                f"Make {'the lists and ' * has_table}the model file",
                key=f"export {spec.id}",
                icon=":material/play_arrow:",
                size="small",
                disabled=_IS_WANTED.get(spec.id),
                on_click=partial(_IS_WANTED.set, True, spec.id),
            )
        _download(study, spec, "Recipe", "recipe.toml", lambda: recipe(study, spec, scoring, goal))
        rule_files = _rule_downloads(study, spec)
    if rule_files:
        st.caption(
            f"The recipe reads the item rules from {joined(rule_files)}. Save the rules in the "
            "folder where you run the command."
        )
    if is_imported:
        st.caption("The lists are as they were imported. They come with no model.")
        return
    own_items = "may include" if study.options.counts_repeats else "leave out"
    st.caption(
        f"- {'The lists and the model file come' if has_table else 'The model file comes'} from a "
        "new fit on all the data.\n"
        f"- {_CONTENTS[study.options.placement].format(k=scoring.k, own=own_items)}\n"
        + has_table
        * "- In the CSV file, an apostrophe is put before any id that a spreadsheet would run as a "
        "formula. The Parquet file keeps every id exactly.\n"
        + "- The recipe is a file of settings that repeats this study on new data: "
        "`lmf report new.csv --config recipe.toml`."
    )
    for notice in saving.file_notices(maker) if maker else ():
        st.caption(literal(notice))


def _fitted(study: Study, spec: Spec) -> ListMaker | None:
    """The model fitted on all the data. None until the user asks for it and the fit has ended."""
    name = (study.store.key, study.rules_id, spec.id)

    def fit(_: object) -> None:
        _FITTED.put(name, exports.fitted_on_everything(study, spec))

    if _IS_WANTED.get(spec.id):
        key = f"export {spec.id} {study.rules_id}"
        if _FITTED.get(name) or jobs.wait_for(key, "Fitting on all the data", fit):
            _IS_WANTED.take(spec.id)
    return _FITTED.get(name)


def _list_downloads(study: Study, spec: Spec, lists: Callable[[], pd.DataFrame]) -> None:
    _download(study, spec, "Lists (CSV)", "lists.csv", lambda: for_spreadsheet(lists()))
    _download(
        study, spec, "Lists (Parquet)", "lists.parquet", lambda: lists().to_parquet(index=False)
    )


def _rule_downloads(study: Study, spec: Spec) -> list[str]:
    """Offer the files of item rules that the recipe refers to, and return their names."""
    files = []
    for label, file, ids in (
        ("Block list", reproduce.BLOCKED_FILE, study.rules.exclude),
        ("Allow list", reproduce.ALLOWED_FILE, study.rules.only),
    ):
        if ids:
            _download(
                study, spec, label, file, partial(for_spreadsheet, pd.DataFrame({"item": ids}))
            )
            files.append(file)
    return files


def _download(
    study: Study, spec: Spec, label: str, file: str, content: Callable[[], bytes | str]
) -> None:
    run, mime = study.runs.run_for(spec), "application/octet-stream"
    download(study, [run], label, content, file, mime, key=f"{file} {spec.id}")


def _show_reproduction(study: Study, spec: Spec, stage: Stage) -> None:
    scoring = session.scoring()
    stage = stage if spec.is_outdated or study.can_judge(spec, stage) else "test"
    st.code(reproduce.command(study, spec, stage, scoring), "bash", wrap_lines=True)
    if spec.model != IMPORTED:
        st.code(reproduce.python(study, spec, stage, scoring), "python", wrap_lines=True)
    if spec.is_outdated:
        show_hint("You get the same results only with the version of the code that made this run.")
    elif spec.is_own:
        st.caption("The results are exactly the same only if your model uses a fixed random seed.")
