"""WarpLDA. It saves only its last state, so each point is a run of its own."""

import functools
import math
import os
import re
import time
from pathlib import Path

from bench.scoring import WordTopicCounts
from bench.trial import Point, Trial, run

PROBE_ITERATIONS = 10


def _train(trial: Trial, programs: Path, formatting: float, iterations: int) -> Point:
    prefix = trial.folder / "warplda"
    start = time.perf_counter()
    output = run(
        [
            *(programs / "warplda", "--prefix", prefix, "--k", trial.topics, "--niter", iterations),
            *("--alpha", trial.alpha * trial.topics, "--beta", trial.beta, "--nodumpz", "--nowriteinfo"),
        ],
        {**os.environ, "OMP_NUM_THREADS": "1"},
    )
    seconds = sum(map(float, re.findall(r"^Iteration \d+, ([\d.]+) s", output, re.MULTILINE)))
    outside = formatting + time.perf_counter() - start - seconds
    words = prefix.with_suffix(".vocab").read_text(encoding="utf-8").split()
    rows = prefix.with_suffix(".model").read_text(encoding="utf-8").splitlines()[1:]
    pairs = ((word, row.split()[1:]) for word, row in zip(words, rows, strict=True))
    return trial.point(iterations, seconds, WordTopicCounts.from_pairs(pairs, trial.topics), outside)


def curve(trial: Trial, programs: Path, level: float, cap: float) -> list[Point]:
    start = time.perf_counter()
    run([programs / "format", "--input", trial.lines, "--prefix", trial.folder / "warplda"])
    train = functools.partial(_train, trial, programs, time.perf_counter() - start)
    probe = train(PROBE_ITERATIONS)
    longer = [train(max(PROBE_ITERATIONS + 1, math.ceil(cap / probe.seconds * PROBE_ITERATIONS)))]
    while longer[0].perplexity <= level and longer[0].iteration > 2 * PROBE_ITERATIONS:
        longer.insert(0, train(longer[0].iteration * 2 // 3))
    return [probe, *longer]
