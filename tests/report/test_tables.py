import csv
import io

import pytest
from markdown_it import MarkdownIt

from lmf.report import tables
from tests.report.cases import AWKWARD, Page, brief_for, hitting, one_item_each


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def formula_id(user):
    return f"{'=+-@'[user % 4]}SUM(A{user})"


@pytest.fixture
def comparison(workspace):
    shop = one_item_each(workspace, 40, user_id=formula_id, title=lambda item: f"@영화 {item}")
    runs = [
        hitting(shop, name, range(size), place=3, user_id=formula_id)
        for name, size in (("=New()", 30), ("Old", 10))
    ]
    return brief_for(shop, *runs).comparison


def test_the_metric_table(comparison):
    rows = {(row["metric"], row["run"]): row for row in rows_of(tables.metrics_csv(comparison))}
    new = rows["ndcg", "'=New()"]
    assert float(new["low"]) < float(new["value"]) == 0.375 < float(new["high"])
    assert (new["k"], new["stage"]) == ("10", "test")
    assert (rows["chr", "Old"]["chr_threshold"], new["chr_threshold"]) == ("3.0", "")
    assert rows_of(tables.per_user_csv(comparison))[0]["chr_threshold"] == "3.0"
    assert (rows["mpr", "Old"]["value"], rows["mpr", "Old"]["reason"]) == (
        "",
        "needs a full ranking",
    )


def test_per_user_values(comparison):
    found = {(r["run"], r["user"]): r["ndcg"] for r in rows_of(tables.per_user_csv(comparison))}
    assert found == {
        (run, f"'{formula_id(user)}"): "0.5" if user < size else "0.0"
        for run, size in (("'=New()", 30), ("Old", 10))
        for user in range(40)
    }


def test_recommendations(comparison):
    rows = rows_of(tables.recommendations_csv(comparison))
    assert len(rows) == 2 * 40 * 10
    assert [
        (row["rank"], row["item"], row["title"])
        for row in rows
        if (row["run"], row["user"]) == ("Old", "'+SUM(A1)")
    ][:3] == [("1", "i12", "'@영화 12"), ("2", "i13", "'@영화 13"), ("3", "i01", "'@영화 1")]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_markdown_shows_names_as_they_are(workspace):
    shop = one_item_each(workspace)
    runs = [hitting(shop, name, range(10 * (n + 1))) for n, name in enumerate(AWKWARD)]
    markdown = tables.metrics_markdown(brief_for(shop, *runs).comparison)
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
    assert page.rows[0] == ["Metric", *AWKWARD]
    hit_rates = next(row for row in page.rows if row[0] == "HR@10 ↑")[1:]
    assert [cell.split()[0] for cell in hit_rates] == ["10.0%", "20.0%", "30.0%", "40.0%"]
    assert "Test figures on shop.csv" in page.text
    assert "The cHR threshold is 3." in page.text
