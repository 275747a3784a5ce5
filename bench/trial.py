"""What every trainer in a comparison is given, and what it gives back."""

import itertools
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.corpora import UciCorpus
from bench.scoring import Scorer, WordTopicCounts

Priors = tuple[np.ndarray, float]  # Each topic's alpha, and beta.


@dataclass(frozen=True)
class Point:
    iteration: int
    seconds: float  # Of training: no loading, saving or scoring.
    perplexity: float
    outside: float  # Seconds of loading the corpus and handing over the model.


@dataclass(frozen=True)
class Trial:
    corpus: UciCorpus
    lines: Path  # The same corpus, from UciCorpus.write_lines.
    scorer: Scorer
    topics: int
    alpha: float
    beta: float
    folder: Path
    learns_priors: bool = False  # Then alpha and beta are where they start.

    def point(
        self,
        iteration: int,
        seconds: float,
        counts: WordTopicCounts,
        outside: float,
        priors: Priors | None = None,
    ) -> Point:
        perplexity = self.scorer.perplexity(counts, *(priors or (self.alpha, self.beta)))
        point = Point(iteration, seconds, perplexity, outside)
        print(f"  iteration {iteration}, {seconds:.1f} s: perplexity {point.perplexity:.0f}", flush=True)
        return point


def seconds_to_reach(curve: Sequence[Point], level: float) -> float | None:
    """Interpolates linearly. Curves bend upwards, so this is never earlier than the truth."""
    if curve and curve[0].perplexity <= level:
        return curve[0].seconds
    for before, after in itertools.pairwise(curve):
        if after.perplexity <= level:
            share = (before.perplexity - level) / (before.perplexity - after.perplexity)
            return before.seconds + share * (after.seconds - before.seconds)
    return None


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> str:
    """Returns a command's standard output, and shows its errors only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=environment, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)}\nfailed with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout
