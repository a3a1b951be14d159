"""The Data page: load a file, check how it was read, and choose a split."""

import streamlit as st

from lmf.errors import InputError
from lmf.ui import session, shell
from lmf.ui.banners import show_other_splits
from lmf.ui.data import drafts, guesses, overview, settings, sources, splitting, status
from lmf.ui.text import show_error
from lmf.workspace.loading import selected_id

HEADING = "Data: check the columns and choose a split"

shell.guard()
reading = status.follow()
try:
    study = shell.open_study(HEADING)
except InputError as error:
    # Other pages link here when the data is damaged, so the controls that replace it must show.
    shell.heading(HEADING, "")
    dataset_id = selected_id(session.workspace())
    lineage = reading.lineage_of(dataset_id)
    controls, results = shell.controls_and_results()
    with controls.container(border=True):
        sources.show_picker()
        sources.show_allowance()
        name = session.workspace().datasets.names()[dataset_id]
        sources.show_housekeeping(dataset_id, name, lineage)
    with results:
        status.show_status(reading, lineage)
        sources.show_deleted()
        show_error(error)
    st.stop()

lineage = reading.lineage_of(study.dataset.id)
draft = drafts.latest(session.workspace(), lineage)
controls, results = shell.controls_and_results()
with controls:
    with st.container(border=True):
        sources.show_picker()
        sources.show_allowance()
    with st.container(border=True):
        splitting.show_split(study, lineage)
    show_other_splits(study)
    with st.container():
        settings.show_strength(draft, study.dataset.summary)
    settings.show_filters(draft, study.dataset.summary)
    sources.show_second_files(draft)
    sources.show_housekeeping(study.dataset.id, study.dataset.name, lineage)

# The charts of data that is about to be replaced would only slow the reading.
has_charts = not (reading.running and reading.is_of_new_file)
with results:
    with st.container():
        status.show_status(reading, lineage)
        sources.show_deleted()
    overview.show_size(study)
    with st.container():
        overview.show_notices(study)
        if has_charts:
            overview.show_timeline(study)
    with st.container():
        if not reading.is_of_new_file:  # A new file shows its own guesses, above.
            with st.container(border=True):
                guesses.show_guesses(draft)
    if has_charts:
        overview.show_charts(study)
