"""`model.type: plsi` through every command."""

import json
import shutil

import numpy as np
import pytest
from runs import (
    ROOT,
    flip_bit,
    messages,
    random_corpus,
    read_model,
    read_sections,
    record,
    results,
    table,
    trace,
    write_corpus,
)

PLSI = ["model.type=plsi", "model.topics=5", "train.evaluate_every=1"]


def column(run, name="loglik_per_token"):
    return np.array([float(row[name]) for row in trace(run) if row[name]])


def read_counts(path):
    documents, words, _ = map(int, path.read_text().split()[:3])
    counts = np.zeros((documents, words))
    for document, word, count in np.loadtxt(path, dtype=int, skiprows=3):
        counts[document - 1, word - 1] = count
    return counts


def exported(lyre, run):
    lyre("export", run, "--format", "npz", "--output", "model.npz")
    arrays = np.load(lyre.folder / "model.npz")
    return arrays["doc_topic_dists"], arrays["topic_term_dists"]


def likelihood(counts, theta, phi):
    return (counts * np.log(theta @ phi)).sum() / counts.sum()


def shares(path):
    return np.array([row[1:] for row in table(path)[1:]], dtype=float)


@pytest.mark.parametrize("tempering", [1, 0.8])
def test_the_exported_model_has_the_traces_likelihood_and_its_next_steps(lyre, tmp_path, tempering):
    settings = [*random_corpus(tmp_path), *PLSI, f"train.tempering={tempering}", "output=run"]
    counts = read_counts(tmp_path / "corpus.txt")
    lyre("train", *settings, "train.iterations=5")
    theta, phi = exported(lyre, "run")
    np.testing.assert_allclose(shares(tmp_path / "run/doc-topics.tsv"), theta, rtol=1e-4, atol=1e-9)
    wanted = [likelihood(counts, theta, phi)]
    for _ in range(10):
        posterior = (theta[:, :, None] * phi[None]) ** tempering
        posterior *= (counts / posterior.sum(axis=1))[:, None]
        theta, phi = (posterior.sum(axis=axis) + 1e-30 for axis in (2, 0))
        theta, phi = (rows / rows.sum(axis=1, keepdims=True) for rows in (theta, phi))
        wanted.append(likelihood(counts, theta, phi))
    lyre("train", *settings, "train.iterations=15")
    np.testing.assert_allclose(column(tmp_path / "run")[4:], wanted, rtol=0, atol=1e-5)
    assert record(tmp_path / "run")["model"] == "plsi"


def test_schedules_and_ranks_agree_on_a_real_corpus(lyre, tmp_path, data):
    settings = [f"corpus.path={data}/kos/docword.kos.txt.gz", "model.type=plsi", "model.topics=16"]
    settings += ["train.iterations=40", "train.evaluate_every=4", "train.threads=1", "train.device=cpu"]
    lyre("train", *settings, "output=alone")
    alone = column(tmp_path / "alone")
    assert np.all(np.diff(alone) > 0) and alone[-1] > -7.4
    for schedule, ranks in ("rtt", 3), ("lgs", 4), ("allreduce", 2):
        lyre("train", *settings, f"train.schedule={schedule}", f"output={schedule}", ranks=ranks)
        np.testing.assert_allclose(column(tmp_path / schedule), alone, rtol=0, atol=1e-4)
        plan = lyre("plan", *settings, f"train.schedule={schedule}", "--ranks", ranks).stdout
        planned = float(plan.splitlines()[1].split("\t")[3])
        assert planned == pytest.approx(column(tmp_path / schedule, "bytes_sent")[0], rel=0.1)


@pytest.mark.parametrize(("schedule", "ranks"), [("rtt", 1), ("rtt", 3), ("lgs", 2), ("allreduce", 2)])
def test_a_run_resumes_to_the_same_bytes(lyre, tmp_path, schedule, ranks):
    settings = [*random_corpus(tmp_path), *PLSI, f"train.schedule={schedule}", "corpus.held_out=0.2"]
    for iterations, output in (12, "whole"), (5, "resumed"), (12, "resumed"):
        lyre("train", *settings, f"train.iterations={iterations}", f"output={output}", ranks=ranks)
    assert results(tmp_path / "resumed") == results(tmp_path / "whole")
    scored = json.loads(lyre("evaluate", "whole").stdout)["perplexity"]
    assert scored == pytest.approx(column(tmp_path / "whole", "perplexity")[-1], abs=1e-3)
    np.testing.assert_allclose(
        shares(tmp_path / "whole/doc-topics.tsv"), exported(lyre, "whole")[0], rtol=1e-4, atol=1e-9
    )


def test_a_run_resumes_on_other_ranks_and_from_an_older_checkpoint(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), *PLSI, "train.checkpoint_every=4"]
    lyre("train", *settings, "train.iterations=12", "output=whole")
    lyre("train", *settings, "train.iterations=6", "output=run", ranks=3)
    flip_bit(sorted(tmp_path.glob("run/checkpoint/state-*/part-*"))[-1])
    log = lyre("train", *settings, "train.iterations=12", "output=run", ranks=2).stderr
    assert "falling back to the checkpoint of iteration 4" in log
    np.testing.assert_allclose(column(tmp_path / "run"), column(tmp_path / "whole"), rtol=0, atol=1e-5)


def test_folding_in_finds_planted_proportions(lyre, tmp_path):
    documents = [{3 * (d % 2) + w: 20 + d % 3 for w in range(3)} for d in range(20)]
    settings = write_corpus(tmp_path, documents, "abcxyz")
    lyre("train", *settings, *PLSI, "model.topics=2", "train.iterations=40", "output=run")
    (tmp_path / "new.txt").write_text("a b c " * 75 + "x y z " * 25 + "\nunknown\n")
    lyre("infer", "run", "new.txt", "corpus.format=lines", "--output", "new.tsv")
    _, phi = read_model(tmp_path / "run/model.lyre")
    letters = phi[:, 0].argmax()
    np.testing.assert_allclose(shares(tmp_path / "new.tsv")[:, letters], [0.75, 0.5], atol=0.01)
    assert set(table(tmp_path / "run/topics.tsv")[1 + letters][2].split()) == set("abc")

    lyre("export", "run", "--format", "mallet-word-topic-counts", "--output", "counts")
    tokens = read_sections(tmp_path / "run/model.lyre")["frequencies"][0]
    assert (tmp_path / "counts").read_text().startswith(f"0 a {letters}:{tokens}\n")


def test_a_run_stops_when_its_held_out_likelihood_levels_off(lyre, tmp_path, articles):
    settings = [f"corpus.path={articles}/articles.csv", "corpus.held_out=0.2", "train.stop_on=perplexity"]
    settings += [*PLSI, "model.topics=30", "train.evaluate_every=2", "train.threads=1", "train.device=cpu"]
    assert "levelled off" in lyre("train", *settings, "output=run").stderr
    perplexity = column(tmp_path / "run", "perplexity")
    assert record(tmp_path / "run")["iterations"] == 2 * len(perplexity) < 200
    assert perplexity[-6] < 1.001 * min(perplexity[-5:]) and perplexity[-1] < perplexity[0] / 2
    lyre("report", "run", "--output", "page.html")
    assert '"model":"plsi"' in (tmp_path / "page.html").read_text()


def test_a_sweep_works(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), *PLSI, "train.iterations=5", "output=sweep"]
    rows = lyre("sweep", *settings, "--topics", "2,3", "--seeds", "1").stdout.splitlines()
    assert [row.split("\t")[0] for row in rows] == ["topics", "2", "3"]
    assert record(tmp_path / "sweep/k3-seed1")["model"] == "plsi"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.type=lda", "train.tempering is for EM"),
        ("train.tempering=0", "train.tempering must be"),
        ("train.average_last=3", "train.average_last needs model.type=lda"),
        ("model.seed_words=[w1]", "need model.type=lda"),
    ],
)
def test_what_has_no_meaning_is_refused(lyre, tmp_path, setting, message):
    settings = [*random_corpus(tmp_path), *PLSI, "train.tempering=0.9", setting, "output=run"]
    assert message in messages(lyre("train", *settings, status=2))[0]
    assert not (tmp_path / "run").exists()


def test_a_run_of_format_1_opens_and_resumes(lyre, tmp_path):
    shutil.copytree(ROOT / "tests/formats/plsi-run-v1", tmp_path / "run")
    assert lyre("topics", "run", "--words", "20").stdout == (tmp_path / "run/topics.tsv").read_text()
    counts = read_counts(tmp_path / "run/docword.txt")
    stored = column(tmp_path / "run")[-1]
    assert likelihood(counts, *exported(lyre, "run")) == pytest.approx(stored, abs=1e-5)
    refused = lyre("export", "run", "--format", "mallet-state", "--output", "state", status=2)
    assert "no mallet-state" in refused.stderr
    assert "resuming from iteration 3" in lyre("train", "run/settings.yaml", "train.iterations=4").stderr
    assert column(tmp_path / "run")[-1] > stored


def test_a_run_of_lda_that_names_no_type_is_not_resumed_as_plsi(lyre, tmp_path):
    shutil.copytree(ROOT / "tests/formats/run-v1", tmp_path / "run")
    refused = lyre("train", "run/settings.yaml", "model.type=plsi", status=2)
    assert "model.type: was lda; is now plsi" in refused.stderr
