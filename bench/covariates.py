"""Held-out perplexity against time for model.covariates and for tomotopy's DMR, on one thread each.

The corpus is poliblog, with `rating` in the prior. Every tenth document is held out, and both trainers'
counts and priors are judged by bench/scoring.py.
"""

import argparse
import csv
import importlib
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.corpora import UciCorpus, open_text
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.peers.tomotopy import word_topic_counts
from bench.scoring import Scorer, WordTopicCounts
from bench.trial import Point, run, seconds_to_reach
from tests.cli.runs import read_sections

TOPICS = 20
Rows = Sequence[Mapping[str, str]]
# An iteration, its seconds, the counts, each rating's alpha, and beta.
Fit = tuple[int, float, WordTopicCounts, Mapping[str, NDArray[np.float64]], float]


def write_uci(rows: Rows, folder: Path, name: str) -> UciCorpus:
    corpus = UciCorpus(folder / f"docword.{name}.txt", folder / f"vocab.{name}.txt")
    words = {word: at for at, word in enumerate(sorted({w for row in rows for w in row["text"].split()}), 1)}
    lines = [
        f"{at} {words[word]} {count}\n"
        for at, row in enumerate(rows, 1)
        for word, count in Counter(row["text"].split()).items()
    ]
    corpus.docword.write_text(f"{len(rows)}\n{len(words)}\n{len(lines)}\n" + "".join(lines), encoding="utf-8")
    corpus.vocab.write_text("\n".join(words) + "\n", encoding="utf-8")
    return corpus


def fit_tomotopy(rows: Rows, seed: int, stops: Sequence[int]) -> Iterator[Fit]:
    model = importlib.import_module("tomotopy").DMRModel(k=TOPICS, seed=seed)
    for row in rows:
        model.add_doc(row["text"].split(), metadata=row["rating"])
    model.train(0, workers=1)
    seconds = 0.0
    for stop in stops:
        start = time.process_time()
        model.train(stop - model.global_step, workers=1)
        seconds += time.process_time() - start
        alphas = {
            rating: np.array(model.get_topic_prior(rating), dtype=float) for rating in model.metadata_dict
        }
        yield stop, seconds, word_topic_counts(model), alphas, model.eta


def fit_lyre(
    program: Path, rows: Rows, folder: Path, seed: int, stops: Sequence[int], beta: str
) -> Iterator[Fit]:
    corpus, output, counts = folder / "training.csv", folder / f"run-{seed}-{beta}", folder / "counts"
    with corpus.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("rating", "text"), *((row["rating"], row["text"]) for row in rows)])
    reading = [f"corpus.path={corpus}", "corpus.pretokenized=true", f"output={output}"]
    model = [f"model.topics={TOPICS}", "model.covariates=rating", f"model.beta={beta}"]
    for stop in stops:
        training = [f"train.iterations={stop}", f"train.seed={seed}", "train.threads=1", "train.device=cpu"]
        run([program, "train", *reading, *model, *training])
        counts.unlink(missing_ok=True)
        run([program, "export", output, "--format", "mallet-word-topic-counts", "--output", counts])
        sections = read_sections(output / "model.lyre")
        intercept, *levels = sections["coefficients"].reshape(-1, TOPICS)
        ratings = json.loads(bytes(sections["covariates"]))[0]["levels"]
        alphas = {rating: np.exp(intercept + level) for rating, level in zip(ratings, levels, strict=True)}
        seconds = json.loads((output / "run.json").read_text(encoding="utf-8"))["train_seconds"]
        yield stop, seconds, WordTopicCounts.from_mallet_layout(counts, TOPICS), alphas, sections["beta"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="poliblog5k.csv.gz")
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--iterations", type=int, default=1000, help="of tomotopy, which set the level to reach"
    )
    options = parser.parse_args()
    with open_text(options.corpus) as file:
        rows = list(csv.DictReader(file))
    training, held_out = [row for at, row in enumerate(rows) if at % 10], rows[::10]
    stops = [stop for stop in (30, 60, 100, 150, 200, 300, 500) if stop < options.iterations] + [
        options.iterations
    ]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scorer = Scorer(write_uci(training, folder, "training"), write_uci(held_out, folder, "held-out"))

        def mean_curve(title: str, runs: Sequence[Iterator[Fit]]) -> list[Point]:
            curve = []
            for fits in zip(*runs, strict=True):
                scores = [
                    scorer.perplexity(counts, np.array([alphas[row["rating"]] for row in held_out]), beta)
                    for _, _, counts, alphas, beta in fits
                ]
                curve.append(
                    Point(fits[0][0], float(np.mean([fit[1] for fit in fits])), float(np.mean(scores)), 0)
                )
                print(
                    f"{title}: iteration {fits[0][0]}, {curve[-1].seconds:.2f} s,",
                    f"perplexity {np.mean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})",
                    flush=True,
                )
            return curve

        peer = mean_curve("tomotopy", [fit_tomotopy(training, seed, stops) for seed in options.seeds])
        for beta in ("auto", "0.01"):
            own = mean_curve(
                f"Lyre, beta {beta}",
                [fit_lyre(options.program, training, folder, seed, stops, beta) for seed in options.seeds],
            )
            for point in (point for point in peer if point.iteration in (200, options.iterations)):
                theirs, ours = (seconds_to_reach(curve, point.perplexity) for curve in (peer, own))
                outcome = (
                    f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f} times sooner"
                    if ours and theirs
                    else "not reached"
                )
                print(
                    f"Lyre, beta {beta}, to tomotopy's perplexity at iteration {point.iteration}: {outcome}"
                )


if __name__ == "__main__":
    main()
