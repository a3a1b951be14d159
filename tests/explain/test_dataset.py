import pytest

from lmf.charts import dataset as charts
from lmf.explain import dataset
from tests.ingest.files import reading

FOUND = reading("user,item,plays\n1,a,1\n1,b,2\n1,c,3\n1,d,1\n2,a,1\n2,a,4\n3,a,1\n,a,1\n")
SIZES = {"train": 4, "validation": 1, "test": 1}


def test_the_shape_of_the_data():
    data = FOUND.data
    assert (dataset.sparsity(data), dataset.head_share(data)) == (0.5, 0.5)
    assert dataset.long_tail(data)["users"].tolist() == [3, 1, 1, 1]
    assert dataset.activity(data).to_numpy().tolist() == [["1", 2], ["2–3", 0], ["4–7", 1]]
    assert dict(dataset.value_counts(data).to_numpy()) == {"1": 3, "2": 1, "3": 1, "5": 1}


def test_the_waterfall_accounts_for_every_row():
    table = dataset.waterfall(FOUND.summary, SIZES)
    assert table["rows"].tolist() == [8, -1, -1, 6, 4, 1, 1]
    assert table["end"].tolist() == [8, 8, 7, 6, 4, 5, 6]
    assert dataset.dropped_examples(FOUND.summary)["line"].tolist() == [9, 7]


@pytest.mark.parametrize(
    "figure",
    [
        charts.funnel(dataset.waterfall(FOUND.summary, SIZES)),
        charts.long_tail(dataset.long_tail(FOUND.data), 0.5),
        charts.activity(dataset.activity(FOUND.data), 1),
        charts.values(dataset.value_counts(FOUND.data), "count"),
    ],
)
def test_charts_are_valid_and_name_what_they_plot(figure):
    assert figure.chart.to_dict(validate=True)["datasets"]
    assert figure.title.startswith(
        ("Row counts", "Item popularity", "User activity", "Distribution")
    )
