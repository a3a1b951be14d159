"""Warnings that make a result less reliable. Page one shows them before the reason."""

from collections.abc import Mapping

from lmf.data.calendar import day_of
from lmf.data.notices import all_notices
from lmf.data.split_options import BACKTEST
from lmf.data.windows import periods, suits_backtest
from lmf.errors import Message
from lmf.models.registry import FLOORS, SIMPLE_RULES, label_of
from lmf.ranking.list_windows import why_no_import
from lmf.report.brief import Brief
from lmf.report.deciding import Naming
from lmf.report.words import TEST_BIAS, counted, joined, looks_words
from lmf.study.runs import IMPORTED
from lmf.study.verdict import named, warnings_of
from lmf.tuning.baselines import TRIALS


def doubts_of(brief: Brief, naming: Naming) -> list[str]:
    """The most serious first."""
    study = brief.study
    doubts: list[str] = [*warnings_of(brief.comparison, brief.pair.runs)]
    if not naming.in_time:
        doubts.append(naming.sentence)
    if study.looks_at_test > 1:
        doubts.append(f"{looks_words(study)} {TEST_BIAS}")
    doubts += [*_about_windows(brief), *brief.refusals.values()]
    if brief.cuts:
        sentence = f"{cut_words(brief.cuts)} A full search may find a better run."
        doubts.append(Message(sentence, f"--trials {TRIALS}, and no --seconds"))
    doubts += _about_runs(brief)
    if study.dataset.is_synthetic:
        doubts.append("This data is synthetic. It describes no real people or products.")
    data = study.data
    # Where a backtest is possible, the split's own notice suggests it.
    if (
        data.has_times
        and not (study.options.is_timed or suits_backtest(data))
        and data.given_test is None
    ):
        sentence = (
            "The test rows were picked at random, so the models were trained on some events that "
            "happened after them. A backtest is closer to real use, and may give a different "
            "result."
        )
        doubts.append(Message(sentence, f"--split {BACKTEST}"))
    return list(dict.fromkeys([*doubts, *all_notices(study.split)]))


def cut_words(cuts: Mapping[str, int]) -> str:
    """From the trials of each model whose search is cut short. Empty if there is none."""
    absent = [label_of(model) for model, count in cuts.items() if not count]
    short = [f"{label_of(model)} ({counted(n, 'trial')})" for model, n in cuts.items() if n]
    clauses = [f"{joined(absent)} {'are' if len(absent) > 1 else 'is'} left out"] * bool(absent)
    clauses += [f"tuning is cut short for {joined(short)}"] * bool(short)
    return f"To save time, {', and '.join(clauses)}." if cuts else ""


def _about_windows(brief: Brief) -> list[str]:
    won, lost, count = brief.verdict.windows_won
    agreeing = {"better": won, "worse": lost}.get(brief.verdict.outcome)
    if count < 2 or agreeing is None or 2 * agreeing > count:
        return []
    noun = brief.study.options.part_noun
    return [
        f"The result holds in only {agreeing} of {count} {noun}s, so it may not hold in the future."
    ]


def _about_runs(brief: Brief) -> list[str]:
    options, doubts = brief.study.options, []
    for run in brief.pair.runs:
        if run.spec.model != IMPORTED:
            doubts += [f"{run.name}: {text}" for text in brief.comparison.notices(run)]
        elif (days := run.spec.params.get("made_on")) and days[0] == days[1] < day_of(
            periods(options)[-1].start
        ):
            doubts.append(
                f"{named(run)} has the lists of {days[0]} throughout, while the other runs are "
                "trained again for each window. Updated lists may do better."
            )
    has_imports = any(run.spec.model == IMPORTED for run in brief.comparison.runs)
    is_rule = brief.reference.spec.model in (*FLOORS, *SIMPLE_RULES)
    if is_rule and not (has_imports or why_no_import(options.placement)):
        sentence = "If you already use a recommender, import its lists and compare with those."
        doubts.append(Message(sentence, "--recommendations"))
    return doubts
