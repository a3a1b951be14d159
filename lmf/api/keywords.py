"""The keywords of the public functions, in the two forms that editors and notebooks complete."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypedDict, TypeVar

from lmf.errors import require_choice
from lmf.ingest.options import Column
from lmf.metrics.scoring import Scoring

Function = TypeVar("Function", bound=Callable[..., Any])


class ReadKeywords(TypedDict, total=False):
    user: Column | None
    item: Column | None
    value: Column | None
    time: Column | None
    event: Column | None
    title: Column | None
    genre: Column | None
    price: Column | None
    revenue: Column | None
    segment: Column | None
    status: Column | None
    basket: Column | None
    currency: str | None
    guest: str | None
    layout: str | None
    encoding: str | None
    member: str | None
    items_member: str | None
    test_member: str | None
    delimiter: str | None
    header: bool | None
    skip_rows: int | None
    decimal: str | None
    date_order: str | None
    value_kind: str | None
    low_ratings: str | None
    event_weights: Mapping[str, float] | None
    half_life: float | None
    min_rating: float | None
    min_per_user: int | None
    min_per_item: int | None
    max_per_user: int | None
    since: str | None
    until: str | None
    sample_users: int | None
    sample_seed: int | None
    query: str | None
    items_encoding: str | None
    test_encoding: str | None


class ScoringKeywords(TypedDict, total=False):
    k: int
    threshold: float
    gain: str
    low_rated_as_misses: bool
    min_score: float | None
    similarity: str
    novelty: str


def keywords_of(options: type) -> Callable[[Function], Function]:
    """Show this dataclass's fields in a function's signature, in place of its **keywords."""

    def show(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        added = inspect.signature(options).parameters.values()
        parameters = [*named, *(one.replace(kind=one.KEYWORD_ONLY) for one in added)]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return show


def scoring_of(keywords: Mapping[str, Any]) -> Scoring:
    for name in keywords:
        require_choice("A scoring option", name, [field.name for field in fields(Scoring)])
    return Scoring(**keywords)
