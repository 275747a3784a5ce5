"""Lyre's defaults against MALLET with learned priors, on the same tokens: the model, and then inference.

python3 -m bench.quality train.csv.gz test.csv.gz --mallet /path/to/bin/mallet --work folder

MALLET's models are kept in the work folder and used again. All scores are computed here, not by a trainer.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.corpora import open_text
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.scoring import FOLD_IN_STEPS
from bench.trial import run

Documents = list[list[str]]
TOP_WORDS = 10
WINDOW = 10


@dataclass(frozen=True)
class State:
    """A file in the layout of MALLET's --output-state."""

    documents: Documents
    ids: dict[str, int]
    alpha: np.ndarray
    phi: np.ndarray  # Words by topics.
    counts: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "State":
        documents = defaultdict(list)
        cells: Counter[tuple[str, int]] = Counter()
        with open_text(path) as file:
            _, alpha, beta = (np.array(next(file).partition(":")[2].split(), dtype=float) for _ in range(3))
            for document, _source, _place, _id, word, topic in map(str.split, file):
                documents[document].append(word)
                cells[word, int(topic)] += 1
        ids = {word: row for row, word in enumerate(sorted({word for word, _topic in cells}))}
        counts = np.zeros((len(ids), len(alpha)))
        for (word, column), count in cells.items():
            counts[ids[word], column] = count
        return cls(
            list(documents.values()), ids, alpha, (counts + beta) / (counts + beta).sum(axis=0), counts
        )

    def rows(self, words: list[str]) -> np.ndarray:
        return self.phi[[self.ids[word] for word in words]]

    def fit(self, words: list[str]) -> np.ndarray:
        rows, mix = self.rows(words), self.alpha
        for _ in range(FOLD_IN_STEPS):
            mix = self.alpha + mix * (1 / (rows @ mix) @ rows)
        return np.asarray(mix / mix.sum())

    def perplexity(self, mixes: Sequence[np.ndarray], hidden: Documents) -> float:
        logs = [np.log(self.rows(words) @ mix / mix.sum()) for mix, words in zip(mixes, hidden, strict=True)]
        return float(np.exp(-np.concatenate(logs).mean()))

    def npmi(self) -> float:
        tokens = np.array([self.ids[word] for words in self.documents for word in words])
        starts, ends, first = [], [], 0
        for length in map(len, self.documents):
            starts.append(first + np.arange(max(1, length - WINDOW + 1)))
            first += length
            ends.append(np.full(len(starts[-1]), first - 1))
        places = np.minimum(
            np.concatenate(starts)[:, None] + np.arange(WINDOW), np.concatenate(ends)[:, None]
        )
        cells = (np.repeat(np.arange(len(places)), WINDOW), tokens[places].ravel())
        windows = sparse.csc_array((np.ones(places.size, dtype=bool), cells)).astype(float)
        scores = []
        for column in self.counts.T:
            top = windows[:, np.argsort(-column, kind="stable")[: min(TOP_WORDS, np.count_nonzero(column))]]
            if top.shape[1] < 2:
                continue
            both = (top.T @ top).toarray() / len(places)
            pairs = np.log((both + 1e-12) / np.outer(both.diagonal(), both.diagonal())) / -np.log(
                both + 1e-12
            )
            scores.append(pairs[np.triu_indices(len(pairs), 1)].mean())
        return float(np.mean(scores))


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work
        self.work.mkdir(parents=True, exist_ok=True)
        quick = ["model.topics=1", "train.iterations=1"]
        training = State.read(self.train_lyre("tokens", options.training, *quick))
        test = State.read(self.train_lyre("test-tokens", options.test, *quick, "corpus.min_documents=1"))
        known = ([word for word in words if word in training.ids] for words in test.documents)
        random = np.random.default_rng(1)
        shuffled = [random.permutation(words).tolist() for words in known if len(words) >= 2]
        self.seen = [words[: len(words) // 2] for words in shuffled]
        self.hidden = [words[len(words) // 2 :] for words in shuffled]
        self.import_lines("training", training.documents, "--token-regex", r"\S+", "--preserve-case")

    def train_lyre(self, name: str, corpus: Path, *settings: str) -> Path:
        folder, state = self.work / name, self.work / f"{name}.gz"
        common = [f"corpus.path={corpus}", "train.threads=1", "train.device=cpu", f"output={folder}"]
        run([self.options.program, "train", *common, *settings, "--overwrite"])
        run([self.options.program, "export", folder, "--format", "mallet-state", "--output", state])
        return state

    def import_lines(self, name: str, documents: Documents, *options: object) -> Path:
        lines = self.work / f"{name}.txt"
        lines.write_text(
            "".join(f"{at}\tx\t{' '.join(words)}\n" for at, words in enumerate(documents)), "utf-8"
        )
        files = ["--input", lines, "--output", lines.with_suffix(".mallet")]
        run([self.options.mallet, "import-file", *files, "--keep-sequence", *options])
        return lines

    def train_mallet(self, *options: object) -> None:
        given = ["--input", self.work / "training.mallet", "--num-topics", self.options.topics]
        run([self.options.mallet, "train-topics", *given, *options])

    def compare_models(self, seed: int) -> None:
        topics, iterations = self.options.topics, self.options.iterations
        theirs = self.work / f"mallet-{topics}-{iterations}-{seed}.gz"
        if not theirs.exists():
            learning = ["--optimize-interval", 10, "--num-iterations", iterations]
            self.train_mallet(*learning, "--random-seed", seed, "--output-state", theirs)
        settings = [f"model.topics={topics}", f"train.iterations={iterations}", f"train.seed={seed}"]
        for name, path in (
            ("MALLET", theirs),
            ("Lyre", self.train_lyre("lyre", self.options.training, *settings)),
        ):
            state = State.read(path)
            perplexity = state.perplexity([state.fit(words) for words in self.seen], self.hidden)
            print(f"{name}, seed {seed}: perplexity {perplexity:.1f}, NPMI {state.npmi():.4f}", flush=True)

    def compare_inference(self) -> None:
        """Both infer with Lyre's last model. Times are of whole commands, less MALLET's import."""
        inferencer, output = self.work / "inferencer", self.work / "mixes.tsv"
        state = State.read(self.work / "lyre.gz")
        self.train_mallet(
            "--input-state", self.work / "lyre.gz", "--no-inference", "--inferencer-filename", inferencer
        )
        lines = self.import_lines("seen", self.seen, "--use-pipe-from", self.work / "training.mallet")
        theirs = [self.options.mallet, "infer-topics", "--inferencer", inferencer, "--random-seed", 1]
        theirs += ["--input", lines.with_suffix(".mallet"), "--output-doc-topics", output]
        ours = [
            self.options.program,
            "infer",
            self.work / "lyre",
            lines,
            "corpus.format=yahoo",
            "train.threads=1",
        ]
        for name, command in [("MALLET", theirs), ("Lyre", [*ours, "--output", output])] * 3:
            start = time.perf_counter()
            run(command)
            seconds = time.perf_counter() - start
            rows = output.read_text().splitlines()[1:]
            mixes = [np.array(row.split()[-self.options.topics :], dtype=float) for row in rows]
            print(f"{name} infers in {seconds:.2f} s: perplexity {state.perplexity(mixes, self.hidden):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("training", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--mallet", default="mallet")
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--topics", type=int, default=100, help="at most 200")
    parser.add_argument("--iterations", type=int, default=1000)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--no-inference", action="store_true")
    options = parser.parse_args()
    comparison = Comparison(options)
    for seed in options.seeds:
        comparison.compare_models(seed)
    if not options.no_inference:
        comparison.compare_inference()


if __name__ == "__main__":
    main()
