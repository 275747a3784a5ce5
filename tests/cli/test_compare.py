"""`lyre compare`, and the scripts that make and draw a comparison."""

import json
import subprocess
import sys

import pytest
from runs import ROOT, messages, random_corpus, record


def write_run(folder, schedule, likelihoods, seconds_each, **facts):
    folder.mkdir()
    (folder / "run.json").write_text(
        json.dumps({"status": "finished", "schedule": schedule, "ranks": 4, "tokens": 10, **facts})
    )
    rows = [
        f"{i},{i * seconds_each},{value},{value and -100 * value}\n"
        for i, value in enumerate(likelihoods, start=1)
    ]
    (folder / "trace.csv").write_text("iteration,train_seconds,loglik_per_token,perplexity\n" + "".join(rows))


def rows(result):
    header, *lines = (line.split("\t") for line in result.stdout.splitlines())
    assert header == [
        "measure",
        "level",
        "run",
        "schedule",
        "ranks",
        "iteration",
        "train_seconds",
        "tokens_sampled",
    ]
    return lines


def test_the_first_iteration_at_each_level(lyre, tmp_path):
    write_run(tmp_path / "a", "rtt", ["", -10, -9, -8], 2)
    write_run(tmp_path / "=b", "lgs", ["", -11, -10, -9], 1, rounds=4)
    assert rows(lyre("compare", "a", "=b", "--loglik", "-8.5", "--perplexity", "1000")) == [
        ["loglik_per_token", "-8.5", "a", "rtt", "4", "4", "8.000", "40"],
        ["loglik_per_token", "-8.5", "'=b", "lgs-4s", "4", "", "", ""],
        ["perplexity", "1000", "a", "rtt", "4", "2", "4.000", "20"],
        ["perplexity", "1000", "'=b", "lgs-4s", "4", "3", "3.000", "30"],
    ]
    chosen = [float(row[1]) for row in rows(lyre("compare", "a", "=b"))[::2]]
    assert chosen == pytest.approx([-10, -9.4, -9.1, -9, -8, 1000, 940, 910, 900, 800], rel=2e-4)


def test_medians_count_runs_that_never_arrive(lyre, tmp_path):
    for name, likelihoods in [("a", [-8, -7]), ("b", [-9, -8]), ("c", [-9, -9])]:
        write_run(tmp_path / name, "rtt", likelihoods, 1)
    result = lyre("compare", "a", "b", "c", "--median", "--loglik=-8", "--loglik=-7")
    assert [row[2:] for row in rows(result)] == [
        ["median of 3", "rtt", "4", "2", "2.000", "20"],
        ["median of 3", "rtt", "4", "", "", ""],
    ]


def test_doubtful_and_damaged_runs(lyre, tmp_path):
    write_run(tmp_path / "a", "rtt", [-9], 1, topics=5, iterations=2)
    write_run(tmp_path / "b", "rtt", [-9], 1, topics=6, status="running")
    log = lyre("compare", "a", "b").stderr
    assert "b is unfinished" in log and "differ in corpus or topics" in log
    assert "a/trace.csv lacks the likelihood" in log
    with (tmp_path / "b/trace.csv").open("a") as trace:
        trace.write("2,soon,,\n")
    assert "trace.csv:3: train_seconds is not a number" in messages(lyre("compare", "a", "b", status=2))[0]
    assert "--loglik" in messages(lyre("compare", "a", "--loglik", "high", status=2))[0]


def test_the_scripts_run_and_draw_every_schedule(lyre, tmp_path):
    pytest.importorskip("matplotlib")
    environment = {**lyre.environment, "LYRE": lyre.program, "SEEDS": "1 2", "LAUNCHER": ""}
    command = [
        ROOT / "scripts/compare-schedules",
        "runs",
        ROOT / "configs/lgs.yaml",
        *random_corpus(tmp_path),
    ]
    command += ["model.topics=5", "train.iterations=20"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    names = ["rtt", "lgs", "lgs-4s", "allreduce"]
    assert [row[2:4] for row in rows(result)[:4]] == [["median of 2", name] for name in names]
    assert record(tmp_path / "runs/lgs-4s-seed2")["seed"] == 2

    plot = [sys.executable, ROOT / "scripts/plot_runs.py", *tmp_path.glob("runs/*"), "--output", "figure.svg"]
    subprocess.run(plot, cwd=tmp_path, check=True)
    drawing = (tmp_path / "figure.svg").read_text()
    assert all(f"<!-- {text} -->" in drawing for text in [*names, "Likelihood by time", "Model size", "wait"])


def test_the_papers_comparison_is_one_command(lyre, tmp_path):
    pytest.importorskip("matplotlib")
    environment = {
        **lyre.environment,
        "LYRE": lyre.program,
        "SEEDS": "1",
        "LAUNCHER": "",
        "PYTHON": sys.executable,
    }
    command = [
        ROOT / "scripts/compare-schedules",
        "--paper",
        "runs",
        *random_corpus(tmp_path),
        "model.beta=0.5",
    ]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert [row[3] for row in rows(result)[:5]] == [
        "async",
        "lgs-unstaggered",
        "lgs-4s-unstaggered",
        "rtt",
        "nomad",
    ]
    config = (tmp_path / "runs/lgs-unstaggered-seed1/config.yaml").read_text()
    assert all(line in config for line in ["alpha: 0.01", "beta: 0.5", "order: document", "init: uniform"])
    assert (tmp_path / "runs/figure.png").read_bytes().startswith(b"\x89PNG")
