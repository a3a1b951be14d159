"""The curves under the sliders, and the figures that the browser shows during a drag."""

import json
import secrets
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from lmf.charts.dragged import Columns, columns_of
from lmf.data.interactions import with_currency
from lmf.metrics.registry import METRICS, PRICES, Metric
from lmf.metrics.scoring import Scoring
from lmf.runtime import idle
from lmf.runtime.cache import Cache
from lmf.runtime.control import checkpoint
from lmf.study.comparison import Comparison
from lmf.study.runs import Run, Spec
from lmf.tuning import curves
from lmf.tuning.weights import WEIGHTS, weight_of
from lmf.ui import leftovers
from lmf.workspace.stored_study import StoredStudy

_JS = Path(__file__).with_suffix(".js").read_text("utf-8")


@dataclass(frozen=True)
class Stop:
    """All that the page needs of a computed run, without its lists."""

    name: str
    values: dict[str, float | None]
    words: dict[str, str]
    columns: Columns


_STOPS: Cache[tuple[Hashable, str], Stop] = Cache(32, lambda _: 6000)


def figure_words(study: StoredStudy, metric: Metric, value: float | None) -> str:
    is_money = metric.needs == PRICES and value is not None
    return with_currency(metric.format(value), study.data.currency if is_money else None)


def change_of(metric: Metric, value: float | None, before: float | None) -> tuple[str | None, int]:
    """The change in words, and its sign."""
    if value is None or before is None:
        return None, 0
    words = metric.format_change(value - before)
    return words, 0 if words == metric.format_change(0) else 1 if value > before else -1


class Stops:
    """Those of every slider, around the run on screen."""

    def __init__(
        self,
        study: StoredStudy,
        spec: Spec,
        lines: dict[str, curves.Line],
        scoring: Scoring,
        cards: Sequence[str],
        key: str,
    ) -> None:
        self.study, self.spec, self.lines = study, spec, lines
        self.scoring, self.cards, self.key = scoring, cards, key
        self.kind = (study.store.shared_key, study.rules_id, scoring, *cards, key)
        self._planned = curves.coarse_to_fine(study, spec, lines)
        self._reseeded = curves.reseeded(study)
        self._text, self._counts = "", (0, -1)

    def fill(self, tab: str) -> int:
        """Keep the missing stops coming, and say how many are left."""
        return idle.request(tab, (self.kind, *self._planned), self._chores)

    def to_text(self, left: int) -> str:
        """As text, since Streamlit would search every part of it for tables."""
        known = sum(bool(self._known(s)) for line in self.lines.values() for s in line.values())
        if self._counts != (left, known):  # A busy server is asked often, and has nothing new.
            waiting = {"left": left, "slowdown": idle.owners_per_core()}
            self._text = json.dumps(self._to_json() | waiting, separators=(",", ":"))
            self._counts = (left, known)
        return self._text

    def _to_json(self) -> dict[str, Any]:
        own, metric = self.computed(self.spec), METRICS[self.key]
        sliders = {}
        for name, line in self.lines.items():
            found = {value: stop for value, spec in line.items() if (stop := self._known(spec))}
            sliders[name] = {
                "steps": list(line),
                "own": weight_of(self.spec, name) if name in WEIGHTS else self.spec.params[name],
                "stops": [self._described(stop, own, name, at) for at, stop in found.items()],
            }
        is_whole = all(
            spec in self._planned for line in self.lines.values() for spec in line.values()
        )
        return {
            "sliders": sliders,
            "own": own.columns,
            "metric": metric.title(self.scoring.k),
            "direction": metric.direction,
            "directions": [METRICS[key].direction for key in self.cards],
            "noise": curves.seed_noise([self._value(spec) for spec in self._reseeded]),
            "budget": None if is_whole else curves.budget_seconds(),
        }

    def _described(self, stop: Stop, own: Stop, slider: str, at: float) -> dict[str, Any]:
        cards = [
            (stop.words[key], *change_of(METRICS[key], stop.values[key], own.values[key]))
            for key in self.cards
        ]
        return {
            "at": at,
            "name": f"{WEIGHTS[slider].label} {at:g}" if slider in WEIGHTS else stop.name,
            "value": stop.values[self.key],
            "words": stop.words[self.key],
            "cards": cards,
            "columns": stop.columns,
        }

    def _chores(self) -> list[idle.Chore]:
        specs = (spec for line in self.lines.values() for spec in line.values())
        unread = [spec for spec in specs if not self._known(spec)]

        def read_stored() -> None:
            """Such as the runs of a sweep, which the budget need not allow."""
            for spec in unread:
                checkpoint()
                if self.study.has(spec, self.study.live_stage):
                    self.computed(spec)

        if not (unread and curves.budget_seconds()):
            return []
        return [idle.Chore(self, read_stored, is_pressing=True)] + [
            idle.Chore(spec.id, partial(self.computed, spec), level <= curves.COARSE_LEVEL)
            for spec, level in self._planned.items()
            if spec != self.spec and not self._known(spec)
        ]

    def _known(self, spec: Spec) -> Stop | None:
        return _STOPS.get((self.kind, spec.id))

    def _value(self, spec: Spec) -> float | None:
        return stop.values[self.key] if (stop := self._known(spec)) else None

    def computed(self, spec: Spec) -> Stop:
        def make() -> Stop:
            # Any other fit would push the sliders' own out of memory.
            reranks = any(spec in self.lines.get(name, {}).values() for name in WEIGHTS)
            study, run = self.study.unlisted(keeps_fits=reranks), Run(spec, spec.short_name)
            alone = Comparison(study, [run], study.live_stage, self.scoring)
            values = {key: alone.measured(run, key).value for key in (*self.cards, self.key)}
            words = {key: figure_words(study, METRICS[key], values[key]) for key in values}
            return Stop(run.name, values, words, columns_of(alone))

        return _STOPS.get_or_make((self.kind, spec.id), make)


@st.fragment
def show_stops(stops: Stops) -> None:
    """The browser asks again while stops are left, but never during a drag."""
    if leftovers.fragment_took_edit():
        st.rerun()
    left = stops.fill(st.session_state.setdefault("tab", secrets.token_hex(8)))
    sender = st.components.v2.component("slider_stops", js=_JS)
    sender(key="stops", data=stops.to_text(left), on_ask_change=lambda: None)
