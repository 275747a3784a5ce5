"""WarpLDA. It saves only its last state, so each point is a run of its own."""

import math
import os
import re
from pathlib import Path

from bench.scoring import WordTopicCounts
from bench.trial import Point, Trial, run

PROBE_ITERATIONS = 10


def _train(trial: Trial, programs: Path, iterations: int) -> Point:
    prefix = trial.folder / "warplda"
    output = run(
        [
            *(programs / "warplda", "--prefix", prefix, "--k", trial.topics, "--niter", iterations),
            *("--alpha", trial.alpha * trial.topics, "--beta", trial.beta, "--nodumpz", "--nowriteinfo"),
        ],
        {**os.environ, "OMP_NUM_THREADS": "1"},
    )
    seconds = sum(map(float, re.findall(r"^Iteration \d+, ([\d.]+) s", output, re.MULTILINE)))
    words = prefix.with_suffix(".vocab").read_text(encoding="utf-8").split()
    rows = prefix.with_suffix(".model").read_text(encoding="utf-8").splitlines()[1:]
    pairs = ((word, row.split()[1:]) for word, row in zip(words, rows, strict=True))
    return trial.point(iterations, seconds, WordTopicCounts.from_pairs(pairs, trial.topics))


def curve(trial: Trial, programs: Path, level: float, cap: float) -> list[Point]:
    run([programs / "format", "--input", trial.lines, "--prefix", trial.folder / "warplda"])
    probe = _train(trial, programs, PROBE_ITERATIONS)
    longer = [
        _train(trial, programs, max(PROBE_ITERATIONS + 1, math.ceil(cap / probe.seconds * PROBE_ITERATIONS)))
    ]
    while longer[0].perplexity <= level and longer[0].iteration > 2 * PROBE_ITERATIONS:
        longer.insert(0, _train(trial, programs, longer[0].iteration * 2 // 3))
    return [probe, *longer]
