"""Prints how well each rank's documents are fitted: their perplexity under the run's own shares and topics.

python3 -m bench.fit_by_rank docword.wiki-40m.txt RUN...

A timer gives a slow rank's tokens fewer draws. For LDA with fixed priors and more than 200 topics.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.corpora import UciCorpus
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.scoring import WordTopicCounts
from bench.trial import run

DOCUMENTS_SCORED = 8000


def read_shares(line: str, topics: int) -> NDArray[np.float64]:
    """From a row of doc-topics.tsv. What it leaves out is the prior's, which is even."""
    shares = np.zeros(topics)
    for pair in line.split("\t")[1].split():
        topic, share = pair.split(":")
        shares[int(topic)] = float(share)
    absent = shares == 0
    shares[absent] = max(1 - shares.sum(), 0) / max(absent.sum(), 1)
    return shares


def perplexities(
    lyre: Path, folder: Path, words: list[str], documents: list[NDArray[np.int64]], beta: float
) -> NDArray[np.float64]:
    record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "counts")
        run([lyre, "export", folder, "--format", "mallet-word-topic-counts", "--output", path])
        model = WordTopicCounts.from_mallet_layout(path, record["topics"])
    rows = {word: row for row, word in enumerate(model.words)}
    row_of = np.array([rows.get(word, 0) for word in words])
    scale = 1 / (model.counts.sum(axis=0) + len(words) * beta)

    ends = np.cumsum([len(document) for document in documents])
    ranks = np.searchsorted(np.cumsum(record["shares"])[:-1] * ends[-1], ends)
    lines = (folder / "doc-topics.tsv").read_text(encoding="utf-8").splitlines()[1:]
    if len(lines) != len(documents):
        raise SystemExit(f"{folder}: the corpus has empty documents, or is another")
    logs, tokens = np.zeros(record["ranks"]), np.zeros(record["ranks"])
    for number in range(0, len(documents), max(len(documents) // DOCUMENTS_SCORED, 1)):
        weights = read_shares(lines[number], record["topics"]) * scale
        chances = model.counts[row_of[documents[number]]] @ weights + beta * weights.sum()
        logs[ranks[number]] += np.log(chances).sum()
        tokens[ranks[number]] += len(chances)
    return np.asarray(np.exp(-logs / tokens))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docword", type=Path)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument("--beta", type=float, default=0.01)
    parser.add_argument("--lyre", type=Path, default=DEFAULT_PROGRAM)
    options = parser.parse_args()
    corpus = UciCorpus.beside(options.docword)
    words, documents = corpus.words(), list(corpus.documents())
    for folder in options.runs:
        figures = perplexities(options.lyre, folder, words, documents, options.beta)
        print(folder, *(f"{figure:.0f}" for figure in figures), sep="\t")


if __name__ == "__main__":
    main()
