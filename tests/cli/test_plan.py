"""`lyre plan`, and the refusal of what cannot fit."""

import csv
import math
import re
import shlex

import pytest
from runs import ROOT, messages, random_corpus, trace


def plan(lyre, *arguments, ranks=1):
    rows = csv.DictReader(lyre("plan", *arguments, ranks=ranks).stdout.splitlines(), delimiter="\t")
    return {row.pop("schedule"): {name: int(value) for name, value in row.items()} for row in rows}


def test_traffic_is_as_planned(lyre, tmp_path, data):
    """The plan's constants were measured on another corpus, with another number of topics."""
    settings = [f"corpus.path={data}/kos/docword.kos.txt.gz", "model.topics=300", "train.iterations=1"]
    settings += ["train.threads=1", "train.device=cpu"]
    planned = plan(lyre, *settings, "--ranks", "4")
    assert planned == plan(lyre, *settings, "--ranks", "4", ranks=2)
    for schedule in ["rtt", "lgs", "allreduce"]:
        lyre("train", *settings, f"train.schedule={schedule}", f"output={schedule}", ranks=4)
        measured = int(trace(tmp_path / schedule)[0]["bytes_sent"])
        assert planned[schedule]["bytes_sent"] == pytest.approx(measured, rel=0.15)


@pytest.mark.parametrize("name", ["clueweb", "enwiki", "bi-gram"])
def test_the_papers_workloads_follow_its_formula(lyre, name):
    config = ROOT / f"configs/{name}.yaml"
    (command,) = re.findall(r"lyre plan \S+ (.*)", config.read_text())
    options = shlex.split(command)
    planned = plan(lyre, config, *options)
    assert list(planned) == ["rtt", "lgs", "lgs-4s", "allreduce", "async", "nomad"]

    tokens, words = (float(options[options.index(key) + 1]) for key in ["--tokens", "--words"])
    topics = int(re.findall(r"topics: (\d+)", config.read_text())[0])
    commonest = tokens / (math.log(words) + 0.57721)
    most_cells = commonest * (math.log(words * topics / commonest) + 1)  # Equation 3: no two tokens collide.
    assert 0.75 * most_cells < planned["rtt"]["model_nonzeros"] < most_cells
    assert planned["rtt"]["tokens_per_rank"] == tokens / 100
    assert 10 * tokens / 100 < planned["rtt"]["memory_bytes"] < planned["lgs"]["memory_bytes"]
    assert planned["lgs"]["memory_bytes"] < planned["allreduce"]["memory_bytes"]
    assert planned["lgs"]["bytes_sent"] < planned["lgs-4s"]["bytes_sent"]


def test_the_time_is_that_of_computing_or_of_the_wire(lyre):
    def times(*options):
        job = ["--ranks", "10", "--documents", "1e5", "--words", "1e5", "--tokens", "1e8", "--rate", "1e7"]
        row = next(csv.DictReader(lyre("plan", *job, *options).stdout.splitlines(), delimiter="\t"))
        return {
            name: value if name in {"schedule", "bound_by"} else float(value) for name, value in row.items()
        }

    fast, slow, serial = (
        times("--link", "10"),
        times("--link", "0.01"),
        times("--link", "0.01", "train.slices=1"),
    )
    assert (fast["bound_by"], slow["bound_by"]) == ("compute", "wire")
    # Ten million tokens at the stated rate, and the unpacking of rows, which a lone rank does less of.
    assert 1 < fast["compute_seconds"] < 1.1
    assert fast["seconds"] == pytest.approx(fast["compute_seconds"], rel=0.01)
    assert slow["seconds"] == pytest.approx(8 * slow["bytes_sent_per_rank"] / 1e7, rel=0.15)
    assert serial["seconds"] == pytest.approx(fast["compute_seconds"] + serial["wire_seconds"], rel=0.01)
    assert (
        "--rate"
        in messages(
            lyre("plan", "--documents=9", "--words=9", "--tokens=99", "--link=1", "model.type=plsi", status=2)
        )[0]
    )


def test_a_lone_rank_sends_nothing_and_writes_nothing(lyre, tmp_path):
    planned = plan(lyre, *random_corpus(tmp_path), "train.schedule=lgs", "train.rounds=2", "output=run")
    assert next(iter(planned)) == "lgs-2s"
    assert {(row["bytes_sent"], row["words_per_rank"]) for row in planned.values()} == {(0, 79)}
    assert not (tmp_path / "run").exists()


def test_bad_arguments_are_named(lyre):
    assert "corpus.path" in messages(lyre("plan", status=2))[0]
    assert "--words" in messages(lyre("plan", "--tokens", "100", status=2))[0]
    assert "--ranks" in messages(lyre("plan", "corpus.path=x", "--ranks", "0", status=2))[0]


def test_what_cannot_fit_is_refused(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "train.iterations=1", "output=run"]
    (message,) = messages(lyre("train", *settings, "train.memory=5MB", ranks=3, status=2))
    assert "cannot fit" in message and "train.memory allows 5.0 MB" in message
    assert not (tmp_path / "run").exists()
    lyre("train", *settings, "train.memory=100MB")
