"""Sharded fits and rankings on a real cluster of separate processes."""

import os
import socket
import sys

import numpy as np
import pytest
from distributed import LocalCluster

from lmf import split
from lmf.cluster import fitting
from lmf.cluster.client import connect
from lmf.cluster.fitting import fit_epochs_sharded, fit_fold_sharded
from lmf.cluster.ranking import rank_sharded
from lmf.errors import InputError
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import make_model
from lmf.ranking.rank import rank
from lmf.runtime.control import Control, Stopped
from tests.models.reference import vectors_of
from tests.tables import fold_of, interactions, planted_rows


def local_cluster(workers):
    settings = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    # Even without a dashboard the scheduler serves a health page, by default on a fixed port.
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, processes=True, **settings)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as running, connect(running.scheduler_address) as client:
        yield client


@pytest.fixture(scope="module")
def fold():
    return split(interactions(planted_rows(users=1300, items=1600))).fold("test")


@pytest.mark.parametrize(
    "settings", [{"dense": "exact"}, {"dense": "sampled"}, {"solver": "adagrad"}]
)
def test_the_sharded_fit_equals_the_local_one(client, fold, settings):
    local, sharded = (LogisticMF(8, epochs=3, **settings) for _ in range(2))
    expected = [epoch.objective for epoch in local.fit_epochs(fold.train)]
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    found = [epoch.objective for epoch in fit_epochs_sharded(sharded, fold.train, client)]
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert found == pytest.approx(expected, rel=1e-6)
    for ours, theirs in zip(vectors_of(sharded), vectors_of(local), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert all(after[worker] - before[worker] >= 6 for worker in after)
    assert len({os.getpid(), *client.run(os.getpid).values()}) == 3


@pytest.mark.parametrize("name", ["lmf", "popularity", "ease"])
def test_the_sharded_ranking_equals_the_local_one(client, fold, name):
    model = make_model(name, {}).fit(fold.train)
    sharded, local = rank_sharded(model, fold, client, 20), rank(model, fold, 20)
    for part in ("items", "scores", "candidates", "position", "midrank"):
        np.testing.assert_array_equal(getattr(sharded, part), getattr(local, part))


def test_data_smaller_than_the_cluster(client):
    fold = fold_of([("u", "a"), ("v", "b")], [("u", "b"), ("cold", "a")])
    model = fit_fold_sharded(LogisticMF(), fold, client)
    assert rank_sharded(model, fold, client, 10).position.tolist() == [0, 1]
    assert rank_sharded(model, fold.for_users([0]), client, 10).position.tolist() == [0]


def test_stop_ends_a_sharded_fit(client, fold):
    with Control().active() as control, pytest.raises(Stopped):
        for _ in fit_epochs_sharded(LogisticMF(), fold.train, client):
            control.stop.set()


def test_only_lmf_is_fitted_in_shards(client, fold):
    with pytest.raises(InputError, match="ALS cannot be sharded"):
        fit_fold_sharded(make_model("als", {}), fold, client)


def test_tasks_that_end_just_as_stop_is_checked_give_their_results(client, monkeypatch):
    monkeypatch.setattr("lmf.cluster.client.POLL_SECONDS", 0.0005)
    for number in range(300):
        assert list(fitting.collect([client.submit(abs, -number, pure=False)])) == [number]


def test_a_lost_worker_is_an_error_and_not_a_hang(fold):
    with local_cluster(2) as running, connect(running.scheduler_address) as client:
        epochs = fit_epochs_sharded(LogisticMF(), fold.train, client)
        next(epochs)
        running.sync(running.workers[0].kill)
        with pytest.raises(InputError, match="lost"):
            list(epochs)


def test_a_worker_that_dies_inside_a_task_is_an_error_too():
    with local_cluster(1) as running, connect(running.scheduler_address) as client:
        workers = fitting.workers_of(client)
        task = fitting.run_on(client, workers[0], os._exit, fitting.send(client, 1, workers))
        with pytest.raises(InputError, match="lost"):
            list(fitting.collect([task]))


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr("lmf.cluster.client.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answered at {address}"):
            connect(address)


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr("lmf.cluster.client.CONNECT_SECONDS", 1)
    with local_cluster(0) as running, pytest.raises(InputError, match="no workers"):
        connect(running.scheduler_address)


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "pigeon://127.0.0.1:1"])
def test_a_malformed_address(address):
    with pytest.raises(InputError, match="not a scheduler's address"):
        connect(address)


def test_the_extra_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="cluster extra"):
        connect("unused")
