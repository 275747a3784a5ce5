"""tomotopy, on one worker and with its priors fixed."""

import importlib
import importlib.util
import time
from typing import Any

import numpy as np
from scipy import sparse

from bench.scoring import WordTopicCounts
from bench.trial import Point, Trial

POINTS = 4


def installed() -> bool:
    return importlib.util.find_spec("tomotopy") is not None


def word_topic_counts(model: Any) -> WordTopicCounts:
    words = np.concatenate([document.words for document in model.docs])
    topics = np.concatenate([document.topics for document in model.docs])
    shape = (len(model.used_vocabs), model.k)
    return WordTopicCounts(
        list(model.used_vocabs), sparse.csr_array((np.ones(len(words)), (words, topics)), shape)
    )


def curve(trial: Trial, level: float, cap: float) -> list[Point]:
    start = time.perf_counter()
    model = importlib.import_module("tomotopy").LDAModel(
        k=trial.topics, alpha=trial.alpha, eta=trial.beta, seed=1
    )
    model.optim_interval = 0
    with trial.lines.open(encoding="utf-8") as file:
        for line in file:
            model.add_doc(line.split()[2:])
    model.train(0, workers=1)
    loading = time.perf_counter() - start

    points: list[Point] = []
    iteration, seconds = 0, 0.0
    while seconds < cap and not (points and points[-1].perplexity <= level):
        next_point = min(cap, seconds + cap / POINTS)
        while seconds < next_point:
            start = time.perf_counter()
            model.train(1, workers=1)
            seconds += time.perf_counter() - start
            iteration += 1
        start = time.perf_counter()
        counts = word_topic_counts(model)
        points.append(trial.point(iteration, seconds, counts, loading + time.perf_counter() - start))
    return points
