"""Runs the lyre command and reads what it leaves."""

import csv
import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.corpora import UciCorpus
from bench.scoring import WordTopicCounts
from bench.trial import Priors, run

DEFAULT_PROGRAM = Path(__file__).resolve().parent.parent / "build" / "lyre"


def default_alpha(topics: int) -> float:
    return 0.1 if topics <= 300 else 0.05 if topics <= 3000 else 0.01


@dataclass
class LyreRun:
    """A run on the CPU with fixed priors, and one thread unless the settings say otherwise."""

    program: Path
    folder: Path
    corpus: UciCorpus
    topics: int
    alpha: float
    beta: float = 0.01
    settings: Sequence[str] = ()
    launcher: Sequence[object] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    command_seconds: float = 0  # Of the last `train`.

    def train(self, iterations: int) -> "LyreRun":
        """Trains on to this iteration."""
        values = {
            "corpus.path": self.corpus.docword,
            "corpus.vocabulary": self.corpus.vocab,
            "model.topics": self.topics,
            "model.alpha": self.alpha,
            "model.beta": self.beta,
            "train.iterations": iterations,
            "train.device": "cpu",
            "train.threads": 1,
            "output": self.folder,
        } | dict(setting.split("=", 1) for setting in self.settings)
        arguments = (f"{key}={value}" for key, value in values.items())
        start = time.perf_counter()
        run([*self.launcher, self.program, "train", *arguments], {**os.environ, **self.environment})
        self.command_seconds = time.perf_counter() - start
        return self

    def column(self, name: str) -> list[float]:
        with (self.folder / "trace.csv").open(encoding="utf-8") as file:
            return [float(row[name]) for row in csv.DictReader(file) if row[name]]

    def seconds(self) -> float:
        return self.column("train_seconds")[-1]

    def record(self) -> Any:
        return json.loads((self.folder / "run.json").read_text(encoding="utf-8"))

    def priors(self) -> Priors:
        path = self.folder.with_suffix(".state")
        run([self.program, "export", self.folder, "--format", "mallet-state", "--output", path])
        with path.open(encoding="utf-8") as file:
            _, alpha, beta = (next(file).split()[2:] for _ in range(3))
        path.unlink()
        return np.array(alpha, dtype=float), float(beta[0])

    def counts(self) -> WordTopicCounts:
        path = self.folder.with_suffix(".counts")
        path.unlink(missing_ok=True)
        run([self.program, "export", self.folder, "--format", "mallet-word-topic-counts", "--output", path])
        return WordTopicCounts.from_mallet_layout(path, self.topics)
