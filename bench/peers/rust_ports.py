"""topica and pyrmallet, which port MALLET's sampler to Rust. Neither resumes, so each point is a run."""

import importlib
import importlib.util
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from bench.scoring import WordTopicCounts
from bench.trial import Point, Trial

PROBE_ITERATIONS = 4

# Takes documents and the sweeps to make. Returns their seconds, the vocabulary, and topics by words.
Fit = Callable[[Trial, list[list[str]], int], tuple[float, list[str], Any]]


def _topica(trial: Trial, documents: list[list[str]], sweeps: int) -> tuple[float, list[str], Any]:
    topica = importlib.import_module("topica")
    corpus = topica.Corpus.from_documents(documents)
    alpha_sum = trial.alpha * trial.topics
    model = topica.LDA(trial.topics, alpha_sum=alpha_sum, beta=trial.beta, optimize_interval=0, seed=1)
    start = time.perf_counter()
    # Its one sample takes the last sweep.
    model.fit(
        corpus, iters=sweeps - 1, num_samples=1, sample_interval=1, keep_theta_draws=False, progress=False
    )
    return time.perf_counter() - start, model.vocabulary, model.topic_word


def _pyrmallet(trial: Trial, documents: list[list[str]], sweeps: int) -> tuple[float, list[str], Any]:
    # The estimator on top of this module would tokenise again, inside the time of its fit.
    native = importlib.import_module("pyrmallet._rust_mallet")
    corpus = native.Corpus.from_strings([" ".join(words) for words in documents], token_regex=r"\S+")
    start = time.perf_counter()
    model = native.train(
        corpus,
        num_topics=trial.topics,
        iterations=sweeps - 1,
        optimize_interval=0,
        num_samples=1,
        sample_interval=1,
        alpha_sum=trial.alpha * trial.topics,
        beta=trial.beta,
        seed=1,
    )
    return time.perf_counter() - start, model.vocabulary, model.topic_word_matrix()


PORTS: dict[str, Fit] = {"topica": _topica, "pyrmallet": _pyrmallet}


def installed(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def _train(trial: Trial, name: str, iterations: int) -> Point:
    start = time.perf_counter()
    # Words go by their numbers, which no tokeniser changes.
    documents = [list(map(str, tokens.tolist())) for tokens in trial.corpus.documents()]
    seconds, numbers, probabilities = PORTS[name](trial, documents, iterations)
    probabilities = np.asarray(probabilities)
    outside = time.perf_counter() - start - seconds
    # A topic's least probability is that of a count of zero.
    counts = np.rint(trial.beta * (probabilities / probabilities.min(axis=1, keepdims=True) - 1))
    words = trial.corpus.words()
    model = WordTopicCounts([words[int(number)] for number in numbers], sparse.csr_array(counts.T))
    return trial.point(iterations, seconds, model, outside)


def curve(trial: Trial, name: str, most_iterations: int, cap: float) -> list[Point]:
    """They converge as MALLET does, so they need about as many iterations."""
    probe = _train(trial, name, PROBE_ITERATIONS)
    iterations = min(most_iterations, int(cap / probe.seconds * PROBE_ITERATIONS))
    return [probe, _train(trial, name, iterations)] if iterations > PROBE_ITERATIONS else [probe]
