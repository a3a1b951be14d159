import json
import math

import pytest

from tests.cli.commands import lmf
from tests.report.cases import Page
from tests.tables import clicked_baskets


def report_on(rows, folder, *flags):
    rows.to_csv(folder / "shop.csv", index=False)
    files = ("--out", folder / "report.html", "--workspace", folder / "workspace")
    model = ("--model", "itemknn", "--trials", "1")
    code, out, error = lmf("report", folder / "shop.csv", *files, *model, "--json", *flags)
    assert code == 0, error
    return json.loads(out), Page((folder / "report.html").read_text("utf-8")).text


def test_page_one_names_the_cart_and_its_own_simple_rule(tmp_path):
    found, text = report_on(clicked_baskets(), tmp_path, "--basket", "order", "--placement", "cart")
    assert found["simple_rule"] == found["reference"] == "Bought together"
    assert not {"Buy again", "Viewed", "Tuned BPR"} & set(found["runs"])
    assert "The lists are shown in the cart" in text and "A typical basket" in text
    assert "Each basket is one value of the column order." in text
    assert not [warning for warning in found["warnings"] if "basket" in warning]
    assert "most often starts with" in text
    assert "short baskets" in text and "history" not in text
    # A cart's lists cannot be imported, and they are the same for everyone.
    assert "import its lists" not in text and "own choices" not in text


def test_clicks_get_a_report_on_visits_with_no_flags(tmp_path):
    rows = clicked_baskets(baskets=1500).drop(columns=["user", "quantity"])
    found, text = report_on(rows.rename(columns={"order": "session_id"}), tmp_path)
    assert found["split"]["placement"] == "visit" and found["decision"] != "withheld"
    assert "The lists are shown during a visit" in text

    visits = rows.groupby("order")["time"].agg(["min", "size"])
    clicks = visits["size"][visits["min"].max() - visits["min"] < "30 days"]
    lift = 2.8016 * clicks.std() / clicks.mean() * math.sqrt(4 / len(clicks))
    plan = found["live_test"]
    assert (plan["outcome"], plan["users"], plan["days"]) == ("clicks", len(clicks), 30)
    assert plan["smallest_lift"] == pytest.approx(lift, rel=1e-4)
