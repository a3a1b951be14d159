import numpy as np

from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.explain.response import of_user
from lmf.metrics.reactions import events_to_respond
from lmf.metrics.top_k import TopK
from lmf.models.logistic.model import LogisticMF
from lmf.ranking.rank import rank
from lmf.study.reactions import measure_reactions
from tests.tables import interactions, planted_rows


def test_one_user_s_response_is_their_part_of_the_figure_for_all():
    fold = divide(interactions(planted_rows()), SplitOptions()).fold("validation")
    model = LogisticMF(4).fit(fold.train)
    top_k = TopK(rank(model, fold), reactions=measure_reactions(model, fold))
    needed = events_to_respond(top_k)[:8]
    assert np.isfinite(needed).any()
    for row, events in zip(top_k.reactions.response_rows, needed, strict=False):
        found = of_user(model, top_k, row)
        assert min(found.counts.query("items > 0")["events"], default=np.inf) == events
        assert ("100.0" in found.formula) == (events <= 10)
