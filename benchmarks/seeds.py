"""The share of a top 10 that another seed replaces, at LMF's defaults.

python -m benchmarks.seeds FILE
"""

import sys

import lmf

if __name__ == "__main__":
    data = lmf.read(sys.argv[1])
    for dense in ("sampled", "exact"):
        first, second = (
            lmf.fit(lmf.LogisticMF(dense=dense, seed=seed), data).recommend(data.user_ids, k=10)
            for seed in (0, 1)
        )
        kept = len(first.merge(second, on=["user", "item"])) / len(first)
        print(f"With the {dense} dense term, another seed replaces {1 - kept:.0%}")
