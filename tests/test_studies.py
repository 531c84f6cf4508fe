"""Sweeps: one answer wherever they run, and whatever interrupts them."""

import os
import signal
import subprocess
import sys
import threading
import time

import chex
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import otjax

# The small memory budget cuts it into many parts.
STUDY = """
data = ["pater2008"]
learners = ["gla", "spo-online"]
runs = 30
steps = 300
memory = 8000
[grid]
plasticity = [0.1, 0.5, 1]
"""


def arguments():
    return {
        "data": "pater2008",
        "learner": ["gla", "spo-online"],
        "grid": {"plasticity": [0.1, 0.5, 1]},
        "runs": 30,
        "steps": 300,
    }


@pytest.fixture(scope="module")
def reference():
    return otjax.sweep(**arguments())


def assert_same(study, reference):
    pd.testing.assert_frame_equal(
        study.to_frame("runs"), reference.to_frame("runs"), check_exact=True
    )
    pd.testing.assert_frame_equal(
        study.result().to_frame(), reference.result().to_frame(), check_exact=True
    )


def started(tmp_path, **environment):
    (tmp_path / "study.toml").write_text(STUDY)
    return subprocess.Popen(
        [sys.executable, "-m", "otjax", "sweep", "study.toml"],
        cwd=tmp_path,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )


def parts(folder):
    return set(folder.glob("parts/[0-9]*.npz"))


def test_a_sweep_s_runs_are_those_of_learn(reference):
    alone = otjax.learn(otjax.load("pater2008"), runs=30, steps=300, plasticity=0.5)["gla"]
    np.testing.assert_array_equal(reference.result()["gla plasticity=0.5"].values, alone.values)
    row = reference.to_frame().iloc[1]
    assert (
        row["error_low"] < row["error"] == pytest.approx(alone.error.mean())
        and len(reference.to_frame()) == 4
    )


def test_a_hundred_plasticities_compile_once():
    @chex.assert_max_traces(n=1)
    def rule(difference, noisy):
        return jnp.sign(difference)

    chex.clear_trace_counter()
    study = otjax.sweep(
        "pater2008",
        otjax.ErrorDriven(rule),
        {"plasticity": np.linspace(0.01, 1, 100)},
        runs=2,
        steps=50,
    )
    assert study.to_frame()["error"].nunique() == 100


def test_two_devices_give_the_same_study(reference, tmp_path):
    assert started(tmp_path, JAX_NUM_CPU_DEVICES="2").wait() == 0
    assert_same(otjax.load_study(tmp_path / "study-runs"), reference)


def test_a_study_that_is_killed_and_resumed_equals_an_uninterrupted_one(reference, tmp_path):
    folder, random = tmp_path / "study-runs", np.random.default_rng(0)
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        before, child = parts(folder), started(tmp_path)
        while parts(folder) == before and child.poll() is None:
            time.sleep(0.001)
        time.sleep(random.uniform(0, 0.02))
        child.send_signal(stop)
        assert child.wait() != 0 and parts(folder) > before
    with pytest.raises(otjax.InputError, match="not finished"):
        otjax.load_study(folder).to_frame()
    kept = {path: path.stat().st_mtime_ns for path in parts(folder)}
    assert_same(otjax.sweep(**arguments(), out=folder), reference)
    assert all(path.stat().st_mtime_ns == when for path, when in kept.items())
    with pytest.raises(otjax.InputError, match="seed is 0 there, 1 here"):
        otjax.sweep(**arguments(), seed=1, out=folder)


def test_resuming_under_another_version_says_so(tmp_path, monkeypatch):
    otjax.sweep("pater2008", runs=2, steps=5, out=tmp_path)
    parts(tmp_path).pop().unlink()
    monkeypatch.setattr("otjax.run.settings.__version__", "99")
    with pytest.warns(otjax.DataWarning, match=r"begun with otjax [\d.]+, now 99"):
        otjax.sweep("pater2008", runs=2, steps=5, out=tmp_path)


def test_a_full_disk_loses_no_finished_run(reference, tmp_path, monkeypatch):
    room, fsync = iter(range(3)), os.fsync

    def filling(file):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")
        fsync(file)

    with monkeypatch.context() as patch, pytest.warns(otjax.DataWarning, match="No space"):
        patch.setattr(os, "fsync", filling)
        study = otjax.sweep(**arguments(), out=tmp_path)
    assert_same(study, reference)
    assert study.unsaved == 30 and len(parts(tmp_path)) == 1
    assert_same(otjax.sweep(**arguments(), out=tmp_path), reference)


def test_a_cluster_gives_the_same_study_though_a_worker_dies(reference, tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        victim, done_at_death = next(iter(client.run(os.getpid).values())), []

        def kill():
            while len(parts(tmp_path)) < 3:
                time.sleep(0.001)
            os.kill(victim, signal.SIGKILL)
            done_at_death.append(len(parts(tmp_path)))

        threading.Thread(target=kill, daemon=True).start()
        study = otjax.sweep(**arguments(), out=tmp_path, client=client, memory=8000)
    assert done_at_death[0] < len(parts(tmp_path))
    assert_same(study, reference)


def test_the_command_plots_reports_and_feeds_predict(cli, tmp_path):
    (tmp_path / "s.toml").write_text(STUDY.replace("memory = 8000", ""))
    assert len(cli("sweep s.toml --plot p.png --report r.html --json")["summary"]) == 4
    assert (
        len(
            cli("predict pater2008 --grammar s-runs --json --learner", "gla plasticity=1")[
                "predictions"
            ]
        )
        == 8
    )
    for text, message in [
        ("data = [", "not valid TOML"),
        ('data = "ilokano"\nplastcity = 1', "not a setting"),
        ('data = "ilokano"\n[grid]\nrate = [1]', "none of the learners"),
    ]:
        (tmp_path / "bad.toml").write_text(text)
        assert message in cli("sweep bad.toml", fails=True)


@pytest.mark.filterwarnings("ignore:.*is damaged, so its runs are made again")
def test_resuming_mends_what_a_full_disk_left_empty(reference, tmp_path):
    otjax.sweep(**arguments(), out=tmp_path)
    for damaged in (tmp_path / "parts/data-0.npz", min(parts(tmp_path))):
        damaged.write_bytes(b"")
    otjax.sweep(**arguments(), out=tmp_path)
    assert_same(otjax.load_study(tmp_path), reference)


def test_a_cluster_without_workers_is_pointed_out():
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=0, processes=False, dashboard_address=None)
    with cluster, Client(cluster) as client, pytest.raises(otjax.DataWarning, match="no workers"):
        otjax.sweep("pater2008", runs=1, steps=1, client=client)
