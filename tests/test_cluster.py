"""A local Dask cluster gives what one process gives, also when a worker dies."""

import os
import signal
import socket

import distributed
import numpy as np
import pytest

import leaklab
from leaklab import _cluster, analysis, attacks
from leaklab.captures import Experiment, capture
from leaklab.errors import ClusterError, TargetError
from tests.support import commands

PLAIN, MASKED = "aes128/plain@cortex-m4", "aes128/masked@cortex-m4"


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
        env={"PYTHONPATH": str(commands.ROOT)},
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def on_both(client, work):
    """The results of ``work`` here and on the cluster, which must have run tasks for it."""
    alone = work()
    with distributed.get_task_stream(client) as stream, leaklab.cluster(client):
        spread = work()
    assert len(stream.data) > 1
    return alone, spread


def leaky(traces=2000, **settings):
    return Experiment(PLAIN, traces, inputs="fixed-vs-random", seed=1, jobs=1, **settings)


@pytest.mark.parametrize("order", [1, 2])
def test_tvla_of_a_running_target(client, order):
    alone, spread = on_both(client, lambda: analysis.tvla(leaky(), order=order))
    np.testing.assert_allclose(spread.t, alone.t, rtol=1e-7, atol=1e-7)
    assert (spread.verdict, spread.traces, spread.timing) == ("leak", 2000, alone.timing)
    assert [leak.address for leak in spread.leaks[:5]] == [leak.address for leak in alone.leaks[:5]]


def test_a_capture_and_attacks_on_its_file(client, tmp_path):
    paths = iter([tmp_path / "alone.h5", tmp_path / "spread.h5"])
    alone, spread = on_both(
        client, lambda: capture(PLAIN, 3000, next(paths), window=":1600", seed=2)
    )
    with alone, spread:
        assert (spread.read() == alone.read()).all() and spread.fields == alone.fields
        assert all((spread.field(name) == alone.field(name)).all() for name in alone.fields)
        first, second = on_both(client, lambda: attacks.cpa(spread))
        assert first.verified and second.key == first.key
        np.testing.assert_allclose(second.scores, first.scores, atol=1e-6)
        first, second = on_both(client, lambda: analysis.snr(spread, "plaintext"))
        np.testing.assert_allclose(second.snr, first.snr, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("work", "figures"),
    [
        (lambda source: analysis.chi_square(source), "log10_p"),
        (lambda source: analysis.bivariate(source, first=range(40), second=range(50, 90)), "t"),
        (lambda source: analysis.tvla(source, curve=True), "t"),
        (lambda source: attacks.dpa(source), "scores"),
        (lambda source: attacks.lra(source), "scores"),
        (lambda source: attacks.cpa(source, predict=lambda value: value % 3), "scores"),
        (lambda source: attacks.cpa(source, order=2, pairs=[(range(9), range(20, 30))]), "scores"),
        (lambda source: attacks.template(source, attacks.profile(source)), "scores"),
    ],
)
def test_every_other_analysis(client, work, figures):
    alone, spread = on_both(client, lambda: work(leaky(1500, window="1020:1220")))
    assert np.ptp(getattr(alone, figures)) > 0
    np.testing.assert_allclose(
        getattr(spread, figures), getattr(alone, figures), rtol=1e-4, atol=1e-4
    )


def test_large_arrays_are_sent_in_parts(client):
    rng = np.random.default_rng(1)
    traces, groups = rng.integers(0, 1000, (5000, 2000), np.int16), rng.integers(0, 2, 5000)
    assert not _cluster.can_share(traces)
    alone, spread = on_both(client, lambda: analysis.tvla(traces, groups))
    np.testing.assert_allclose(spread.t, alone.t, atol=1e-9)


def test_a_fault_campaign_from_the_command_line(client):
    command = ("fault", PLAIN, "-n", 20_000, "--seed", 1, "--json")
    with distributed.get_task_stream(client) as stream:
        spread = commands.leaklab(*command, "--scheduler", client.scheduler.address).json
    assert spread == commands.leaklab(*command).json and spread["verified"] and len(stream.data) > 1


def test_an_error_on_a_worker_keeps_its_message(client, own_target):
    code = "void f(uint8_t *x) { if (x[0] == 7 && x[1] < 50) *(volatile int *)0x40000000 = 1; }"
    source = Experiment(
        own_target(code, {"x": 'size = 2, role = "public"'}),
        50_000,
        inputs="fixed-vs-random",
        seed=1,
    )
    with leaklab.cluster(client), pytest.raises(TargetError, match=r"0x40000000 at own\.c:3"):
        analysis.tvla(source)


def test_a_worker_killed_part_way_changes_nothing():
    source = Experiment(MASKED, 20_000, inputs="fixed-vs-random", noise=0, seed=3, jobs=1)
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        victims, killed_at = list(client.run(os.getpid).values()), []

        def kill_once(done, total):
            if not killed_at:
                os.kill(victims[0], signal.SIGKILL)
                killed_at.append(done / total)

        with leaklab.cluster(client):
            spread = analysis.tvla(source, progress=kill_once)
    alone = analysis.tvla(source)
    assert killed_at[0] < 0.5 and (spread.traces, spread.verdict) == (20_000, alone.verdict)
    np.testing.assert_allclose(spread.t, alone.t, atol=1e-9)


def test_a_cluster_without_workers_or_a_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(_cluster, "WORKER_SECONDS", 0.3)
    monkeypatch.setattr(_cluster, "CONNECT_SECONDS", 0.3)
    with (
        local_cluster(0) as cluster,
        leaklab.cluster(cluster.scheduler_address),
        pytest.raises(ClusterError, match="no worker"),
    ):
        analysis.tvla(leaky(100))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach" in commands.leaklab("tvla", PLAIN, "--scheduler", address).error
