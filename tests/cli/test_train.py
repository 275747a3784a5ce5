"""What `lyre train` leaves in a run's folder."""

import os
import pty
import subprocess

import numpy as np
import pytest
from runs import (
    check_run,
    export_state,
    messages,
    random_corpus,
    read_sections,
    record,
    results,
    snapshot,
    table,
    trace,
    write_corpus,
)

SCHEDULES = ["rtt", "lgs", "allreduce"]


def test_the_folder_holds_the_run(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "model.topics=5", "train.iterations=25"]
    result = lyre("train", *settings, "output=deep/run", ranks=2)
    run = tmp_path / "deep/run"
    assert result.stdout == ""
    assert result.stderr.count("iteration 25/25") == result.stderr.count("1 thread") == 1
    assert "\r" not in result.stderr
    assert sorted(path.name for path in run.iterdir()) == [
        "checkpoint",
        "config.yaml",
        "doc-topics.tsv",
        "model.lyre",
        "run.json",
        "topics.tsv",
        "trace.csv",
    ]
    state = check_run(lyre, "deep/run")

    facts = record(run)
    expected = {"status": "finished", "documents": 60, "words": 80, "ranks": 2, "threads": 1, "device": "cpu"}
    assert expected.items() <= facts.items()
    assert facts["peak_rss_bytes"] > 1e6 and facts["peak_device_bytes"] == 0

    rows = trace(run)
    assert [row["iteration"] for row in rows if row["loglik_per_token"]] == ["10", "20", "25"]
    seconds = [float(row["train_seconds"]) for row in rows]
    assert seconds == sorted(seconds) and all(int(row["bytes_sent"]) > 0 for row in rows)

    header, *topics = table(run / "topics.tsv")
    assert header == ["topic", "weight", "words"]
    counts = state.counts(state.words, 80).T
    for number, (topic, weight, words) in enumerate(topics):
        best = [f"w{w}" for w in np.argsort(-counts[number], kind="stable")[:20] if counts[number, w]]
        assert (int(topic), words.split()) == (number, best)
        assert float(weight) == pytest.approx(counts[number].sum() / counts.sum(), rel=1e-5)
    assert lyre("topics", run, "--words", "20", ranks=2).stdout == (run / "topics.tsv").read_text()
    assert [row[0] for row in table(run / "doc-topics.tsv")] == ["id", *map(str, range(1, 61))]

    lyre("train", run / "config.yaml", "output=again", ranks=2)
    assert results(tmp_path / "again") == results(run)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_one_seed_gives_the_same_bytes(lyre, tmp_path, schedule):
    settings = [*random_corpus(tmp_path), "model.topics=7", "train.iterations=12", "train.threads=2"]
    for name, seed in [("first", 5), ("second", 5), ("other", 6)]:
        lyre(
            "train", *settings, f"train.schedule={schedule}", f"train.seed={seed}", f"output={name}", ranks=3
        )
    assert results(tmp_path / "first") == results(tmp_path / "second") != results(tmp_path / "other")
    assert check_run(lyre, "first") == export_state(lyre, "second", "--keep-word-ids")


@pytest.mark.parametrize(("schedule", "ranks"), [("rtt", 1), ("rtt", 3), ("lgs", 3), ("allreduce", 2)])
def test_planted_topics_are_recovered(lyre, tmp_path, schedule, ranks):
    lyre("generate", "--output", ".", "--tokens", "40000", "--words", "600", "--topics", "5", "--zipf", "0.5")
    lyre("train", "config.yaml", f"train.schedule={schedule}", "train.threads=1", ranks=ranks)
    found = [set(row[2].split()[:10]) for row in table(tmp_path / "run/topics.tsv")[1:]]
    planted = [set(row[2].split()) for row in table(tmp_path / "planted-topics.tsv")[1:]]
    assert [max(len(words & topic) for topic in found) >= 9 for words in planted] == [True] * 5


@pytest.mark.parametrize(
    ("documents", "topics", "ranks", "schedule"),
    [
        pytest.param([{}, {0: 2, 1: 1}, {}, {}, {2: 3}, {}], 3, 3, "rtt", id="empty documents"),
        pytest.param([{0: 2, 1: 1}, {2: 3}], 3, 5, "rtt", id="more ranks than documents"),
        pytest.param([{0: 2, 1: 1}, {2: 3}], 3, 4, "lgs", id="more ranks than words"),
        pytest.param([{0: 2, 1: 1}, {}, {2: 3}], 65535, 2, "allreduce", id="more topics than tokens"),
        pytest.param([{0: 2, 1: 1}, {2: 3}], 1, 1, "rtt", id="one topic"),
        pytest.param([{1: 2}, {0: 300_000, 1: 1}, {2: 3}], 2, 2, "rtt", id="one word 300,000 times"),
    ],
)
def test_odd_corpora_train(lyre, tmp_path, documents, topics, ranks, schedule):
    settings = [*write_corpus(tmp_path, documents, ["a", "b", "c"]), f"train.schedule={schedule}"]
    lyre("train", *settings, f"model.topics={topics}", "train.iterations=3", "output=run", ranks=ranks)
    check_run(lyre, "run")
    frequencies = [sum(counts.get(word, 0) for counts in documents) for word in range(3)]
    assert read_sections(tmp_path / "run/model.lyre")["frequencies"].tolist() == frequencies


def test_bad_input_is_said_once_and_leaves_nothing(lyre, tmp_path):
    settings = random_corpus(tmp_path)
    lines = (tmp_path / "corpus.txt").read_text().splitlines()
    (tmp_path / "bad.txt").write_text("\n".join([*lines[:-1], "60 3 many"]))
    for change, words in [
        ("corpus.path=bad.txt", f"bad.txt:{len(lines)}:"),
        ("model.topcs=3", "model.topics"),
        ("output=corpus.txt/run", "corpus.txt"),
    ]:
        result = lyre("train", *settings, "output=new/run", change, ranks=3, status=2)
        (message,) = messages(result)
        assert words in message
        assert not (tmp_path / "new").exists()


def test_foreign_files_are_kept(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "train.iterations=2", "output=run"]
    (tmp_path / "run/checkpoint").mkdir(parents=True)
    for name in ["notes.txt", "checkpoint/state-of-the-art", "topics.tsv"]:
        (tmp_path / "run" / name).write_text("mine")
    before = snapshot(tmp_path / "run")
    assert "topics.tsv" in messages(lyre("train", *settings, status=2))[0]
    assert snapshot(tmp_path / "run") == before

    lyre("train", *settings, "--overwrite")
    check_run(lyre, "run")
    for name in ["notes.txt", "checkpoint/state-of-the-art"]:
        assert (tmp_path / "run" / name).read_text() == "mine"


def test_overwrite_waits_for_good_input(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "train.iterations=4", "output=run"]
    lyre("train", *settings)
    before = snapshot(tmp_path / "run")
    (tmp_path / "bad.txt").write_text("1\n80\n1\n1 1 x\n")
    lyre.environment["CUDA_VISIBLE_DEVICES"] = ""
    for change in ["corpus.path=bad.txt", "corpus.path=absent.txt", "model.topics=0", "train.device=cuda"]:
        lyre("train", *settings, change, "--overwrite", status=2)
        assert snapshot(tmp_path / "run") == before

    lyre("train", *settings, "model.topics=3", "train.iterations=2", "--overwrite")
    assert len(check_run(lyre, "run").alpha) == 3
    assert len(list((tmp_path / "run/checkpoint").glob("*-*"))) == 2


def test_a_terminal_gets_a_bar(lyre, tmp_path):
    ours, theirs = pty.openpty()
    command = lyre.command("train", *random_corpus(tmp_path), "train.iterations=3", "output=run")
    environment = {**lyre.environment, "TERM": "xterm"}
    subprocess.run(command, cwd=tmp_path, env=environment, stderr=theirs, check=True, timeout=60)
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    first, *_, last = (line for line in shown.split("\r") if line.startswith("["))
    assert ".] 1/3" in first and "tokens/s" in first and "left" in first
    assert "#] 3/3" in last and "loglik/token -" in last


@pytest.mark.parametrize(
    ("schedule", "ranks", "band"),
    [("rtt", 1, 0.04), ("rtt", 3, 0.04), ("lgs", 3, 0.08), ("allreduce", 3, 0.08)],
)
def test_kos_ends_where_mallet_does(lyre, tmp_path, data, schedule, ranks, band):
    """MALLET's mean of three seeds is -8.908. A likelihood above the band is as wrong as one below."""
    model = ["model.topics=64", "model.alpha_sum=50", "model.beta=0.1"]
    train = ["train.init=uniform", "train.threads=1", "train.device=cpu", f"train.schedule={schedule}"]
    lyre("train", f"corpus.path={data}/kos/docword.kos.txt.gz", *model, *train, "output=run", ranks=ranks)
    assert float(trace(tmp_path / "run")[199]["loglik_per_token"]) == pytest.approx(-8.908, abs=band)
    check_run(lyre, "run")
