"""MALLET, whose perplexity after a number of iterations is the level that the others must reach."""

import os
from pathlib import Path

import numpy as np

from bench.scoring import WordTopicCounts
from bench.trial import Point, Trial, run


def curve(trial: Trial, home: Path, iterations: int) -> list[Point]:
    java = home / "bin" / "java"
    classes = os.pathsep.join(
        str(home / part) for part in ("class", "dist/mallet.jar", "lib/mallet-deps.jar")
    )
    stops = sorted({max(1, iterations * quarter // 4) for quarter in (1, 2, 3, 4)})
    if trial.learns_priors:
        stops = [iterations]  # Each stop would begin the burn-in again.
    output = run(
        [
            *(java if java.exists() else "java", "-Xmx8g", "-Dfile.encoding=UTF-8", "-cp", classes),
            *(Path(__file__).with_name("MalletTimer.java"), trial.lines),
            *(trial.topics, trial.alpha, trial.beta, trial.folder, 10 if trial.learns_priors else 0, *stops),
        ]
    )
    points = []
    for iteration, seconds, outside, beta, *alpha in map(str.split, output.splitlines()):
        counts = WordTopicCounts.from_mallet_layout(trial.folder / f"{iteration}.counts", trial.topics)
        priors = np.array(alpha, dtype=float), float(beta)
        points.append(trial.point(int(iteration), float(seconds), counts, float(outside), priors))
    return points
