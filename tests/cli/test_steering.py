"""Stopping rules, averages, seed words, continued models and sweeps."""

import json
import random
import re
import signal
import subprocess
import time

import numpy as np
import pytest
from runs import (
    export_state,
    flip_bit,
    log_polya,
    random_corpus,
    read_model,
    read_sections,
    record,
    results,
    snapshot,
    table,
    trace,
)


def stored_counts(path):
    """A row for each word."""
    model = read_sections(path)
    counts = np.zeros((len(model["frequencies"]), len(model["alpha"])), dtype=np.int64)
    rows = np.repeat(np.arange(len(counts)), np.diff(model["word_topics.offsets"]).astype(int))
    counts[rows, model["word_topics.topics"]] = model["word_topics.counts"]
    return counts


def drop_newest_checkpoint(run):
    """As if the job had been killed before it wrote that one."""
    newest = max((run / "checkpoint").glob("state-*"))
    (newest / "manifest").unlink()
    (run / "model.lyre").unlink()


def themed_lines(path, themes, documents=120, seed=1):
    draw = random.Random(seed)
    lines = [" ".join(draw.choices(themes[at % len(themes)], k=20)) + "\n" for at in range(documents)]
    path.write_text("".join(lines))
    return [f"corpus.path={path.name}", "train.threads=1", "train.device=cpu"]


THEMES = [[f"{theme}{letter}" for letter in "abcdefgh"] for theme in ("sea", "war", "law", "art")]


def test_the_average_is_the_sum_of_the_last_samples(lyre):
    settings = [*random_corpus(lyre.folder), "model.topics=5"]
    samples = []
    for iterations in 8, 9, 10:
        lyre("train", *settings, f"train.iterations={iterations}", "output=plain")
        samples.append(stored_counts(lyre.folder / "plain/model.lyre"))
    lyre("train", *settings, "train.iterations=10", "train.average_last=3", "output=mean")
    np.testing.assert_array_equal(stored_counts(lyre.folder / "mean/model.lyre"), sum(samples))
    _, phi = read_model(lyre.folder / "mean/model.lyre")
    smoothed = sum(samples).T / 3 + 0.01
    np.testing.assert_allclose(phi, smoothed / smoothed.sum(axis=1, keepdims=True))
    lyre("export", "mean", "--format", "npz", "--output", "mean.npz")
    np.testing.assert_allclose(np.load(lyre.folder / "mean.npz")["topic_term_dists"], phi, rtol=1e-6)
    assert sum(float(row[1]) for row in table(lyre.folder / "mean/topics.tsv")[1:]) == pytest.approx(
        1, abs=1e-5
    )

    late = [*settings, "train.average_last=3", "output=plain"]
    assert "train.iterations to 12 or more" in lyre("train", *late, "train.iterations=11", status=2).stderr
    lyre("train", *late, "train.iterations=12")
    lyre("train", *settings, "train.iterations=12", "train.average_last=3", "output=mean")
    assert results(lyre.folder / "plain") == results(lyre.folder / "mean")


def test_an_average_survives_a_checkpoint(lyre):
    settings = [*random_corpus(lyre.folder), "model.topics=5", "train.iterations=12", "train.average_last=6"]
    settings += ["train.checkpoint_every=9", "output=run"]
    run = lyre.folder / "run"
    lyre("train", *settings, ranks=2)
    whole = results(run)
    drop_newest_checkpoint(run)
    assert "resuming from iteration 9" in lyre("train", *settings, ranks=2).stderr
    assert results(run) == whole

    flip_bit(max((run / "checkpoint").glob("state-*")) / "sample-sum")
    assert "falling back" in lyre("train", *settings, ranks=3).stderr
    frequencies = read_sections(run / "model.lyre")["frequencies"]
    np.testing.assert_array_equal(stored_counts(run / "model.lyre").sum(axis=1), 6 * frequencies)


@pytest.mark.parametrize("rule", ["likelihood", "perplexity"])
def test_a_run_stops_when_it_levels_off(lyre, rule):
    settings = [*themed_lines(lyre.folder / "in.txt", THEMES), "model.topics=4", "corpus.held_out=0.2"]
    settings += [f"train.stop_on={rule}", "train.average_last=4", "train.iterations=5000"]
    assert "levelled off" in lyre("train", *settings, "output=whole").stderr
    end = record(lyre.folder / "whole")["iterations"]
    assert (163 if rule == "likelihood" else 113) <= end < 1000
    assert end % 10 == 3
    assert trace(lyre.folder / "whole")[-1]["perplexity"]

    lyre("train", *settings, f"train.iterations={end - 18}", "output=broken")
    lyre("train", *settings, "output=broken")
    assert results(lyre.folder / "broken") == results(lyre.folder / "whole")
    assert "stop_on=never" in lyre("train", *settings, "output=whole").stderr
    lyre("train", *settings, "train.stop_on=never", f"train.iterations={end + 5}", "output=whole")
    assert record(lyre.folder / "whole")["iterations"] == end + 5


def test_a_rule_needs_something_to_go_by(lyre):
    settings = [*random_corpus(lyre.folder), "output=run"]
    assert "corpus.held_out" in lyre("train", *settings, "train.stop_on=perplexity", status=2).stderr
    assert (
        "evaluate_every"
        in lyre("train", *settings, "train.stop_on=likelihood", "train.evaluate_every=0", status=2).stderr
    )


def top_themes(run):
    return [row[2][:3] for row in table(run / "topics.tsv")[1:]]


def test_seed_words_choose_the_topics_numbers(lyre):
    settings = [*themed_lines(lyre.folder / "in.txt", THEMES), "model.topics=4", "train.iterations=70"]
    (lyre.folder / "seeds.txt").write_bytes(
        b"\xef\xbb\xbf# by theme\r\nLawa, lawb\r\n\r\nseac\xc2\xa0typo\r\narta"
    )
    said = lyre("train", *settings, "model.seed_words=seeds.txt", "output=run").stderr
    assert re.search(r"seeds.txt:4: .*typo", said)
    assert top_themes(lyre.folder / "run") == ["law", "sea", "art", "war"]

    listed = [*settings, "model.seed_words=[lawa lawb, seac, arta]", "output=broken"]
    lyre("train", *listed, "train.iterations=33")
    lyre("train", "broken/config.yaml", "train.iterations=70")
    assert results(lyre.folder / "broken") == results(lyre.folder / "run")
    for seeds, message in (
        ("[wara]", "model.seed_words: was"),
        ("[typo]", "none of these"),
        ("[a, b, c, d, e]", "5 lists"),
    ):
        assert message in lyre("train", *listed, f"model.seed_words={seeds}", status=2).stderr


@pytest.mark.parametrize(("schedule", "ranks"), [("rtt", 1), ("rtt", 3), ("lgs", 3), ("allreduce", 2)])
def test_a_continued_model_keeps_its_topics_and_gains_words(lyre, schedule, ranks):
    old = [*themed_lines(lyre.folder / "old.txt", THEMES), "model.topics=4", "train.iterations=60"]
    lyre("train", *old, "model.seed_words=[seaa, wara, lawa, arta]", "output=old")
    # The new batch has two of the themes, each with a new word, and one token of an old word.
    new = themed_lines(lyre.folder / "new.txt", [[*THEMES[3], "artnew"], [*THEMES[1], "warnew"]], 400, seed=2)
    with (lyre.folder / "new.txt").open("a") as file:
        file.write("seab\n")
    new += ["train.iterations=20", f"train.schedule={schedule}", "model.continue_from=old"]
    lyre("train", *new, "output=new", ranks=ranks)
    assert top_themes(lyre.folder / "new") == top_themes(lyre.folder / "old")
    words, phi = read_model(lyre.folder / "new/model.lyre")
    assert words[:32] == read_model(lyre.folder / "old/model.lyre")[0]
    assert {word: phi[:, words.index(word)].argmax() for word in words[32:]} == {"artnew": 3, "warnew": 1}

    state = export_state(lyre, "new", "--keep-word-ids")
    assert len(state.topics) == 8001
    assert state.alpha == read_sections(lyre.folder / "old/model.lyre")["alpha"].tolist()
    fixed = np.pad(stored_counts(lyre.folder / "old/model.lyre"), [(0, 2), (0, 0)])
    both = fixed + state.counts(state.words, 34)
    np.testing.assert_array_equal(stored_counts(lyre.folder / "new/model.lyre"), both)
    given = log_polya(both.T, [state.beta] * 34) - log_polya(fixed.T, [state.beta] * 34)
    assert float(trace(lyre.folder / "new")[-1]["loglik_words"]) == pytest.approx(given)

    if ranks == 1:
        lyre("train", *new, "train.iterations=7", "output=broken")
        lyre("train", *new, "output=broken")
        assert results(lyre.folder / "broken") == results(lyre.folder / "new")
        assert "set model.topics=4" in lyre("train", *new, "model.topics=5", "output=other", status=2).stderr
        assert "is an input" in lyre("train", *new, "output=old", "--overwrite", status=2).stderr


def test_a_sweep_finds_the_planted_number_of_topics(lyre):
    lyre(
        "generate",
        "--output",
        "planted",
        "--topics",
        6,
        "--tokens",
        60_000,
        "--documents",
        1000,
        "--words",
        300,
    )
    sweep = [
        "sweep",
        "planted/config.yaml",
        "train.iterations=100",
        "train.threads=1",
        "output=all",
        "--seeds=1,2",
    ]
    first = lyre(*sweep, "--topics", "3,6")
    assert first.stderr.count("read 1000 documents") == 1
    before = snapshot(lyre.folder / "all/k6-seed2")
    second = lyre(*sweep, "--topics", "12,3,6", ranks=2)
    assert second.stderr.count("already finished") == 4
    assert snapshot(lyre.folder / "all/k6-seed2") == before
    assert second.stdout == (lyre.folder / "all/sweep.tsv").read_text()

    header, *cells = table(lyre.folder / "all/sweep.tsv")
    rows = {row[0]: dict(zip(header, row, strict=True)) for row in cells}
    assert [(topics, row["suggested"]) for topics, row in rows.items()] == [
        ("3", "no"),
        ("6", "yes"),
        ("12", "no"),
    ]
    assert float(rows["6"]["stability"]) > max(0.9, float(rows["12"]["stability"]))
    judged = [json.loads(lyre("evaluate", f"all/k6-seed{seed}").stdout) for seed in (1, 2)]
    for measure in "perplexity", "npmi", "exclusivity", "diversity":
        assert float(rows["6"][measure]) == pytest.approx(
            np.mean([each[measure] for each in judged]), rel=1e-4, abs=1e-4
        )
    assert "--topics must" in lyre(*sweep, "--topics", "3,x", status=2).stderr


def test_a_sweep_stops_on_a_signal(lyre):
    settings = [*random_corpus(lyre.folder), "train.iterations=100000000", "output=all"]
    with subprocess.Popen(lyre.command("sweep", *settings), cwd=lyre.folder, env=lyre.environment) as job:
        while job.poll() is None and not (lyre.folder / "all/k100-seed1/run.json").exists():
            time.sleep(0.01)
        job.send_signal(signal.SIGUSR1)
    assert job.returncode == 75
    assert [path.name for path in (lyre.folder / "all").iterdir()] == ["k100-seed1"]
