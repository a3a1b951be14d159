"""Each answer is worked out again from the words and the table that the student sees."""

import hashlib
import io
import json
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np
import openpyxl
import pytest
import pytrec_eval
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit
from scipy.stats import hypergeom
from sklearn.metrics import dcg_score, ndcg_score, roc_auc_score

from lmf.errors import InputError
from lmf.teaching.exercises import sheet
from lmf.teaching.exercises.assignment import MAKERS, VERSION, Assignment, students_in
from lmf.teaching.exercises.exercise import NO_HINT, UNREADABLE, Question
from lmf.teaching.exercises.hand_in import HandIn
from lmf.teaching.exercises.marks import mark
from lmf.teaching.lessons import LESSONS
from tests.models.reference import log_posterior

STUDENTS = [f"s{number}" for number in range(300)]
WEEK = Assignment.of("Week 3", ["ndcg", "precision"])
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Page:
    """An exercise as it is printed."""

    def __init__(self, exercise):
        self.cells = exercise.cells
        prompts = (question.prompt for question in exercise.questions)
        self.text = " ".join([exercise.story, *prompts]).replace("−", "-")

    def words(self, pattern):
        return re.search(pattern, self.text)[1]

    def number(self, before, after=""):
        return float(self.words(rf"{before}(-?\d+(?:\.\d+)?){after}"))

    def row(self, name):
        plain = {"–": 0, "✓": 1}
        return np.array([float(plain.get(c, c.replace("−", "-"))) for c in self.cells[name]])

    @property
    def k(self):
        return int(self.number("top "))


def trec(ranking, relevant, measure):
    judge = pytrec_eval.RelevanceEvaluator({"u": dict.fromkeys(relevant, 1)}, {measure})
    run = {"u": {item: -float(place) for place, item in enumerate(ranking)}}
    return judge.evaluate(run)["u"][measure.replace(".", "_")]


def among(page, wanted):
    return [item for item, is_wanted in zip(page.cells["Item"], wanted, strict=True) if is_wanted]


def start(page):
    part, score = np.array(page.cells["Part"]), page.row("Score")
    own = score[page.cells["Item"].index(page.words(r"validation item (\w)"))]
    zeros = (page.row("Plays") * (part == "train") == 0).sum()
    return zeros, (score[part != "train"] >= own).sum(), np.isin(part, ["train", "val"]).sum()


def factors(page):
    user, item = page.row("User"), page.row("Item")
    score = np.append(user, 1) @ np.insert(item, 2, 1)
    return user[:2] @ item[:2], score, expit(score)


def objective(page):
    x, y, penalty = page.number("x = "), page.row("Factor y")[:, None], page.number("λ = ")
    c = page.number("α = ") * page.row("Plays r")[None]

    def value(x, penalty, items=2):
        return log_posterior(c[:, :items], penalty, np.array([[x]]), np.zeros(1), y[:items], 0)

    slope = (value(x + 1e-6, penalty) - value(x - 1e-6, penalty)) / 2e-6
    return value(x, 0, 1), value(x, penalty) - value(x, 0), slope


def lmf(page):
    users, items, width, alpha, plays = page.row("Value")

    def loss(s):
        return -log_posterior(alpha * plays, 0, np.array([[s]]), np.zeros(1), np.ones((1, 1)), 0)

    wanted = page.number("equal to ")
    needed = brentq(lambda alpha: alpha * plays * (1 - wanted) - wanted, 0, 100)
    count = users * width + items * width + users + items
    return count, expit(minimize_scalar(loss, (0, 1)).x), needed


def precision(page):
    held = among(page, page.row("Held out"))
    return [trec(page.cells["Item"], held, f"{name}.{page.k}") for name in ("P", "recall")]


def ndcg(page):
    gains, scores = page.row("Rating")[None], -page.row("Position")[None]
    dcg, ratio = (of(gains, scores, k=page.k, ignore_ties=True) for of in (dcg_score, ndcg_score))
    return dcg, dcg / ratio, ratio


def map_mrr_auc(page):
    items, held = page.cells["Item"], among(page, page.row("Held out"))
    return (
        trec(items, held, f"map_cut.{page.k}") * len(held) / min(len(held), page.k),
        trec(items[: page.k], held, "recip_rank"),
        roc_auc_score(page.row("Held out"), -page.row("Position")),
    )


def hr(page):
    position = page.row("Position")
    hit = position <= page.k
    return hit.mean(), (hit / position).mean(), (hit / page.row("Rank among ratings")).mean()


def chr_rhr(page):
    ratings = page.row("Rating")
    wanted = (ratings >= page.number("threshold of "), ratings == page.number("the rating "))
    return [trec(page.cells["Item"], among(page, one), f"recall.{page.k}") for one in wanted]


def mpr(page):
    plays = page.row("Plays r")
    steps = np.linspace(0, 100, len(plays))
    return steps[int(page.number("at position ")) - 1], np.average(steps, weights=plays)


def coverage(page):
    lists = [one.split(", ") for one in page.words(r"these lists: (.*?)\.").split("; ")]
    share = page.row("Training users") / page.number("data has ")
    cosines = np.array(re.findall(r"([\d.]+) for \w and \w", page.text), float)
    return (
        np.isin(page.cells["Item"], lists).mean(),
        (1 - cosines).mean(),
        -np.log2(share[np.isin(page.cells["Item"], lists[0])]).mean(),
    )


def churn(page):
    events = np.array(
        page.words(r"many events: (.*?)\.").replace("never", "inf").split(", "), float
    )
    return 1 - np.isin(page.cells["After"], page.cells["Before"]).mean(), (events <= 10).mean()


def backtest(page):
    day, ranking = page.row("Day"), page.words(r"ranks the items (.*?)\.").split(", ")
    before = among(page, day < page.number("from day "))
    inside = among(page, day <= page.number("to day "))[len(before) :]
    new_ranking, new = ([item for item in one if item not in before] for one in (ranking, inside))
    return len(before), trec(ranking, inside, "recall.3"), trec(new_ranking, new, "recall.3")


def pitfalls(page):
    others, above = page.number("of the ", " other"), page.number("ranks ")
    position = 1 + hypergeom.mean(int(others), int(above), int(page.number("only ")))
    return page.row("Test")[page.row("Validation").argmax()], position


ORACLES = {
    **{one.__name__: one for one in (start, factors, objective, lmf, precision, ndcg)},
    **{"map": map_mrr_auc, "hr": hr, "chr": chr_rhr},
    **{one.__name__: one for one in (mpr, coverage, churn, backtest, pitfalls)},
}


def exercises(lesson):
    return [Assignment.of("Test", [lesson]).exercises(student)[lesson] for student in STUDENTS]


def test_every_lesson_has_an_exercise():
    assert list(MAKERS) == list(LESSONS) == list(ORACLES)


@pytest.mark.parametrize("lesson", MAKERS)
def test_an_independent_calculation_confirms_each_answer(lesson):
    drawn = exercises(lesson)
    for exercise in drawn:
        expected = ORACLES[lesson](Page(exercise))
        for question, answer in zip(exercise.questions, expected, strict=True):
            assert question.answer == pytest.approx(answer, abs=1e-6), (exercise, question.name)
            assert question.is_right(f"{answer:.3f}") and question.is_right(f"{answer:.2f}")
            for hint, wrong in question.mistakes.items():
                assert not question.is_right(f"{wrong:.3f}")
                assert question.hint(f"{wrong:.3f}") == hint
    assert len({str((one.story, one.cells)) for one in drawn}) > 0.98 * len(STUDENTS)


def test_dividing_recall_by_k_is_named():
    for exercise in exercises("precision"):
        page, recall = Page(exercise), exercise.questions[1]
        typed = f"{page.row('Held out')[: page.k].sum():g}/{page.k}"
        assert "You divided by K" in recall.hint(typed)


def test_the_numbers_stay_the_same_within_a_version():
    """A student's file is marked by drawing their numbers again, perhaps after an upgrade."""
    everything = Assignment.of("Pinned", list(MAKERS))
    answers = [
        (key, round(float(question.answer), 6))
        for student in STUDENTS[:5]
        for key, question in everything.questions(student).items()
    ]
    digest = hashlib.sha256(json.dumps(answers).encode()).hexdigest()
    assert (VERSION, digest[:12]) == (1, "c87dcd6c191e")


def test_numbers_follow_the_id_and_the_title_but_not_capitals_or_other_lessons():
    def numbers(title, lessons, student):
        return Assignment.of(title, lessons).exercises(student)["ndcg"].cells

    own = numbers("Week 3", ["ndcg"], "ab12")
    assert own == numbers(" Week  3", ["mpr", "ndcg"], "AB12")
    assert own not in (numbers("Week 4", ["ndcg"], "ab12"), numbers("Week 3", ["ndcg"], "ab13"))


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        *[(text, None) for text in ("0.375", " ,375 ", "0,38", "3/8", "3 / 8", "37.5%", "37,5 %")],
        *[(text, NO_HINT) for text in ("0.39", "−0.375", "0", "9" * 24)],
        *[(text, UNREADABLE) for text in ("", "nan", "inf", "3/0", "1e3", "0.3.7", "about 0.375")],
        ("37.5", "This looks like a percentage. Add a % sign, or divide it by 100."),
    ],
)
def test_an_answer_is_read_as_people_write_it(text, hint):
    question = Question("share", "", 3 / 8, "")
    assert (None if question.is_right(text) else question.hint(text)) == hint


def test_a_percentile_may_carry_a_percent_sign():
    question = Question("mpr", "", 100 / 3, "", is_percentile=True)
    assert [question.is_right(text) for text in ("33.3", "33.3%", "0.333")] == [True, True, False]


def test_a_comma_groups_the_digits_of_a_large_count():
    assert all(map(Question("count", "", 2070, "").is_right, ("2070", "2,070", "2070.0")))


def hand_in(student, right=5, assignment=WEEK, saved=NOON):
    """The first answers are right, and the others are left empty."""
    answers = {
        key: str(Fraction(question.answer).limit_denominator(999)) if number < right else ""
        for number, (key, question) in enumerate(assignment.questions(student).items())
    }
    return HandIn(assignment, student, answers, saved).to_bytes()


def edited(content, **changes):
    return json.dumps(json.loads(content) | changes).encode()


def test_marks_are_worked_out_from_the_answers():
    files = [
        ("b.json", edited(hand_in("b", 3), mark=5, total=5)),
        ("a.json", hand_in("a").decode().replace("\n", "\r\n").encode("utf-16")),
        ("copied.json", edited(hand_in("a"), student="c")),
    ]
    marks = mark(files, WEEK)
    assert marks.table().to_dict("list") == {
        "Student": ["a", "b", "c"],
        "Total (of 5)": [5, 3, 0],
        "Percent": [100, 60, 0],
        "Precision, recall (of 2)": [2, 2, 0],
        "NDCG (of 3)": [3, 1, 0],
    }
    assert not marks.skipped


def test_the_class_s_common_mistakes_are_counted():
    def swapped(student):
        content = hand_in(student)
        answers = json.loads(content)["answers"]
        return edited(
            content, answers=answers | {"precision.recall": answers["precision.precision"]}
        )

    files = [("a", swapped("a")), ("b", swapped("b")), ("c", hand_in("c", 0))]
    ((students, _, mistake),) = mark(files, WEEK).common_mistakes().to_numpy()
    assert students == 2 and mistake.startswith("You divided by K")


GOOD = hand_in("a")
ANSWERS = json.loads(GOOD)["answers"]
BAD_FILES = {
    "empty": (b"", "damaged"),
    "cut": (GOOD[:-40], "damaged"),
    "picture": (b"\x89PNG\r\n\x1a\n\xff\x00", "not a hand-in"),
    "nested": (b"[" * 40_000, "damaged"),
    "large": (GOOD + b" " * 50_000, "too large"),
    "list": (b"[1, 2]", "not a hand-in"),
    "other program": (b'{"student": "a"}', "not a hand-in"),
    "later release": (edited(GOOD, version=VERSION + 1), "different numbers"),
    "no id": (edited(GOOD, student=" "), "damaged"),
    "number as id": (edited(GOOD, student=7), "damaged"),
    "half a character": (edited(GOOD, student="\ud800"), "cannot be shown"),
    "half a character in an answer": (
        edited(GOOD, answers=ANSWERS | {"ndcg.dcg": "\ud800"}),
        "damaged",
    ),
    "long id": (edited(GOOD, student="a" * 61), "longer than 60"),
    "no time": (edited(GOOD, saved="noon"), "damaged"),
    "lost answers": (edited(GOOD, answers={}), "damaged"),
    "answer is a list": (edited(GOOD, answers=ANSWERS | {"ndcg.dcg": [1]}), "damaged"),
    "unknown lesson": (edited(GOOD, lessons=["x"]), "no lesson called 'x'"),
    "other title": (hand_in("a", 5, Assignment.of("Week 4", WEEK.lessons)), "“Week 4”"),
    "other lessons": (hand_in("a", 5, Assignment.of("Week 3", ["mpr"])), "(MPR)"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_damaged_or_foreign_file_is_named_and_skipped(name):
    content, reason = BAD_FILES[name]
    marks = mark([(name, content), ("b.json", hand_in("b"))], WEEK)
    ((skipped, why),) = marks.skipped
    assert skipped == name and reason in why
    assert marks.table()["Student"].tolist() == ["b"]


def test_only_a_student_s_latest_file_is_marked():
    later = hand_in("AB", 2, saved=NOON + timedelta(seconds=1))
    for files in (
        [("old", hand_in("ab")), ("new", later)],
        [("new", later), ("old", hand_in("ab"))],
    ):
        marks = mark(files, WEEK)
        assert marks.table()["Total (of 5)"].tolist() == [2] and marks.skipped[0][0] == "old"


def test_an_empty_file_does_not_replace_one_with_answers():
    blank = dict.fromkeys(json.loads(hand_in("a"))["answers"], " ")
    empty = edited(hand_in("a", saved=NOON + timedelta(hours=1)), answers=blank)
    marks = mark([("good", hand_in("a", 2)), ("empty", empty)], WEEK)
    assert marks.table()["Total (of 5)"].tolist() == [2]
    assert marks.skipped == [("empty", "Only the latest file with answers of a is marked: good.")]


@pytest.mark.parametrize("dash", "-‐‑–—−－")
def test_any_dash_is_a_minus_sign(dash):
    assert Question("q", "", -0.5, "").value_of(f"{dash}0.5") == -0.5


def test_with_no_lessons_chosen_the_files_say_which_assignment_to_mark():
    files = [("x", BAD_FILES["other title"][0]), ("a", GOOD), ("b", hand_in("b"))]
    marks = mark(files, Assignment.of("", []))
    assert marks.assignment == WEEK and [name for name, _ in marks.skipped] == ["x"]


def test_ids_stay_text_in_the_workbook():
    ids = [
        "+49",
        "007",
        "12345678901234567890",
        "1e5",
        "7",
        "=1+1",
        "http://a.example",
        "NA",
        "{=A1}",
    ]
    marks = mark([(student, hand_in(student)) for student in ids], WEEK)
    workbook = openpyxl.load_workbook(io.BytesIO(marks.to_workbook()))
    for name, each in (("Marks", 1), ("Answers", 5)):
        cells = workbook[name]["A"][1::each]
        assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(i, "s", None) for i in ids]
    assert workbook["Marks"]["B2"].value == 5


def test_the_key_has_the_sheet_s_numbers_and_only_the_key_has_answers():
    students = students_in("a\n\n <b>x</b> \nA")
    blank, key = (sheet.to_html(WEEK, students, with_answers=one) for one in (False, True))
    assert blank.count("<article>") == 2 and "&lt;b&gt;x" in blank and "<b>x" not in blank
    assert re.findall("<td>.*", blank) == re.findall("<td>.*", key)
    for question in WEEK.questions("a").values():
        assert question.solution in key and question.solution not in blank
    assert set(re.findall(r'class="answer">(.*?)<', blank)) == {""}
    with pytest.raises(InputError, match="limit is 1,000"):
        students_in("\n".join(map(str, range(1001))))
