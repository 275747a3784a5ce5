"""Times lyre.LDA to the held-out perplexity of scikit-learn's and gensim's LDA, and against the command.

All trainers get one thread, the same counts and the same priors, and go through one scorer. Times are of the
whole call that trains.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

import lyre
from bench.corpora import UciCorpus, open_text
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.scoring import Scorer, WordTopicCounts
from bench.trial import run

ITERATIONS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200)
# A variational weight is never quite zero. Those under this share of beta are dropped, to keep scoring quick.
NEGLIGIBLE = 1e-4


def texts_of(table: Path) -> list[str]:
    csv.field_size_limit(2**30)
    with open_text(table) as file:
        return [row["text"] for row in csv.DictReader(file)]


def as_uci(matrix: Any, words: list[str], folder: Path, name: str) -> UciCorpus:
    corpus = UciCorpus(folder / f"docword.{name}.txt", folder / f"vocab.{name}.txt")
    cells = matrix.tocoo()
    header = f"{matrix.shape[0]}\n{len(words)}\n{cells.nnz}"
    np.savetxt(
        corpus.docword, np.c_[cells.row + 1, cells.col + 1, cells.data], "%d", header=header, comments=""
    )
    corpus.vocab.write_text("\n".join(words) + "\n", encoding="utf-8")
    return corpus


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Comparison:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        vectorizer = CountVectorizer(min_df=5, stop_words="english", token_pattern=r"(?u)\b[^\W\d_]{2,}\b")
        self.counts = vectorizer.fit_transform(texts_of(options.training))
        self.words = list(vectorizer.get_feature_names_out())
        held_out = vectorizer.transform(texts_of(options.held_out)[:: options.score_every])
        scored = as_uci(held_out, self.words, folder, "held-out")
        self.scorer = Scorer(scored, scored)  # Of the first it takes only the vocabulary, which is shared.
        self.priors = {"doc_topic_prior": options.alpha, "topic_word_prior": options.beta}
        print(f"{self.counts.shape[0]} documents, {len(self.words)} words, {self.counts.sum()} tokens")

    def measure(self, name: str, train: Callable[[], NDArray[np.float64]]) -> tuple[float, float]:
        """`train` returns topics by words, with beta added. The result is its seconds and perplexity."""
        start = time.perf_counter()
        weights = train().T.astype(float)
        seconds = time.perf_counter() - start
        weights -= self.options.beta
        weights[weights < NEGLIGIBLE * self.options.beta] = 0
        # The scorer skips words with no weight, which must be the same for every trainer: none.
        weights[weights.sum(axis=1) == 0, 0] = 1e-30
        counts = WordTopicCounts(self.words, sparse.csr_array(weights))
        perplexity = self.scorer.perplexity(counts, self.options.alpha, self.options.beta)
        print(f"{name}: {seconds:.2f} s, perplexity {perplexity:.0f}", flush=True)
        return seconds, perplexity

    def scikit_learn(self, method: str) -> Any:
        model = LatentDirichletAllocation(
            self.options.topics,
            learning_method=method,
            max_iter=self.options.passes,
            random_state=1,
            **self.priors,
        )
        return model.fit(self.counts).components_

    def gensim_trainer(self) -> Callable[[], Any]:
        """Its import and its form of the counts are not timed."""
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel

        bags = list(Sparse2Corpus(self.counts, documents_columns=False))
        return lambda: LdaModel(
            bags,
            self.options.topics,
            dict(enumerate(self.words)),
            passes=self.options.passes,
            alpha=self.options.alpha,
            eta=self.options.beta,
            eval_every=None,
            random_state=1,
        ).state.get_lambda()

    def lyre(self, iterations: int) -> Any:
        model = lyre.LDA(
            self.options.topics, max_iter=iterations, n_jobs=1, device="cpu", random_state=1, **self.priors
        )
        return model.fit(self.counts).components_


def against_peers(options: argparse.Namespace, folder: Path) -> None:
    comparison = Comparison(options, folder)
    trainers: dict[str, Callable[[], Any]] = {
        "scikit-learn-batch": partial(comparison.scikit_learn, "batch"),
        "scikit-learn-online": partial(comparison.scikit_learn, "online"),
    }
    if "gensim" in options.peers:
        trainers["gensim"] = comparison.gensim_trainer()

    @cache
    def lyre_after(iterations: int) -> tuple[float, float]:
        return comparison.measure(f"Lyre, {iterations} iterations", partial(comparison.lyre, iterations))

    for name in options.peers:
        peer_seconds, level = comparison.measure(name, trainers[name])
        seconds = next(
            (seconds for seconds, reached in map(lyre_after, ITERATIONS) if reached <= level), None
        )
        print(
            f"  Lyre gets there {peer_seconds / seconds:.0f} times sooner"
            if seconds
            else "  Lyre does not get there"
        )


def against_command(options: argparse.Namespace, folder: Path) -> None:
    texts = texts_of(options.training)
    model = lyre.LDA(options.topics, max_iter=options.iterations, device="cpu", random_state=1, verbose=False)
    command = [options.program, "train", f"corpus.path={options.training}", f"model.topics={options.topics}"]
    command += [
        f"train.iterations={options.iterations}",
        "train.device=cpu",
        f"output={folder}",
        "--overwrite",
    ]
    pairs = [(seconds_for(lambda: model.fit(texts)), seconds_for(lambda: run(command))) for _ in range(5)]
    fit, by_command = np.median(pairs, axis=0)
    print(f"fit: {fit:.2f} s; the command: {by_command:.2f} s; ratio {fit / by_command:.2f} (medians of 5)")


def main() -> None:
    peers = ["gensim", "scikit-learn-batch", "scikit-learn-online"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path, help="a CSV file with a column named text")
    parser.add_argument("held_out", type=Path, help="another")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--alpha", type=float, default=0.1)
    parser.add_argument("--beta", type=float, default=0.01)
    parser.add_argument("--passes", type=int, default=10, help="of each peer")
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--score-every", type=int, default=4, help="score every N-th held-out document")
    parser.add_argument("--iterations", type=int, default=200, help="against the command; 0 skips that")
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.iterations:
            against_command(options, Path(name) / "run")
        if options.peers:
            with threadpool_limits(1):
                against_peers(options, Path(name))


if __name__ == "__main__":
    main()
