"""Document-completion perplexity of any trainer's word-topic counts. It shares no code with Lyre."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.corpora import UciCorpus

FOLD_IN_STEPS = 50
DOCUMENTS_AT_ONCE = 50


@dataclass(frozen=True)
class WordTopicCounts:
    words: list[str]
    counts: sparse.csr_array  # Words by topics.

    @classmethod
    def from_pairs(cls, rows: Iterable[tuple[str, list[str]]], topics: int) -> "WordTopicCounts":
        """From each word and its `topic:count` pairs."""
        words, pairs, ends = [], [], [0]
        for word, row in rows:
            words.append(word)
            pairs += row
            ends.append(len(pairs))
        numbers = np.array(":".join(pairs).split(":"), dtype=np.int64)
        return cls(words, sparse.csr_array((numbers[1::2], numbers[::2], ends), shape=(len(words), topics)))

    @classmethod
    def from_mallet_layout(cls, path: Path, topics: int) -> "WordTopicCounts":
        with path.open(encoding="utf-8") as file:
            return cls.from_pairs(((fields[1], fields[2:]) for fields in map(str.split, file)), topics)


class Scorer:
    """Fits each held-out document's topics to a random half of its tokens, and scores the other half."""

    def __init__(self, training: UciCorpus, held_out: UciCorpus) -> None:
        self.vocabulary_size = len(training.words())
        words = np.array(held_out.words(), dtype=object)
        random = np.random.default_rng(1)
        self.documents: list[list[str]] = [list(words[random.permutation(d)]) for d in held_out.documents()]

    def perplexity(self, model: WordTopicCounts, alpha: float | np.ndarray, beta: float) -> float:
        """Alpha is one number, one for each topic, or has a row for each held-out document."""
        frequencies = model.counts.sum(axis=1)
        rows = {word: row for row, word in enumerate(model.words) if frequencies[row] > 0}
        known = [[rows[word] for word in document if word in rows] for document in self.documents]
        alphas = np.broadcast_to(alpha, (len(known), model.counts.shape[1]))[[len(t) >= 2 for t in known]]
        known = [tokens for tokens in known if len(tokens) >= 2]
        scale = 1 / (model.counts.sum(axis=0) + self.vocabulary_size * beta)

        log_probability, scored = 0.0, 0
        for first in range(0, len(known), DOCUMENTS_AT_ONCE):
            documents = known[first : first + DOCUMENTS_AT_ONCE]
            seen = _Tokens(model, [tokens[: len(tokens) // 2] for tokens in documents], beta)
            hidden = _Tokens(model, [tokens[len(tokens) // 2 :] for tokens in documents], beta)
            mix = prior = alphas[first : first + DOCUMENTS_AT_ONCE]
            for _ in range(FOLD_IN_STEPS):
                weights = mix * scale
                mix = prior + weights * seen.spread(1 / seen.probabilities(weights))
            probabilities = hidden.probabilities(mix / mix.sum(axis=1, keepdims=True) * scale)
            log_probability += float(np.log(probabilities).sum())
            scored += len(probabilities)
        return float(np.exp(-log_probability / scored))


class _Tokens:
    """The matrix of n_wk + beta for some documents' tokens. Each document has columns of its own."""

    def __init__(self, model: WordTopicCounts, documents: list[list[int]], beta: float) -> None:
        self.beta = beta
        self.shape = (len(documents), model.counts.shape[1])
        self.owners = np.repeat(np.arange(len(documents)), [len(tokens) for tokens in documents])
        rows = model.counts[np.concatenate(documents)]
        columns = rows.indices + np.repeat(self.owners, np.diff(rows.indptr)) * self.shape[1]
        shape = (len(self.owners), self.shape[0] * self.shape[1])
        self.counts = sparse.csr_array((rows.data.astype(float), columns, rows.indptr), shape=shape)

    def probabilities(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(self.counts @ weights.ravel() + self.beta * weights.sum(axis=1)[self.owners])

    def spread(self, factors: np.ndarray) -> np.ndarray:
        smoothing = self.beta * np.bincount(self.owners, factors, minlength=self.shape[0])
        return np.asarray((self.counts.T @ factors).reshape(self.shape) + smoothing[:, None])
