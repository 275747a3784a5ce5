"""Mean average precision of `lyre search` on the MED and CRAN collections, beside tf-idf alone."""

import argparse
import csv
import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.corpora import open_text
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.trial import run

BLENDS = np.linspace(0, 1, 11)
DEFAULT_BLEND = 3  # Its place among those.
FOLDS = 5
FILES = {
    "MED": ("med/MED.ALL.gz", "med/MED.QRY.gz", "med/MED.REL.gz"),
    "CRAN": ("cran/cran.all.1400.gz", "cran/cran.qry.gz", "cran/cranqrel.gz"),
}
MODELS = {
    "plsi": ["model.type=plsi"],
    "tempered": ["model.type=plsi", "train.tempering=0.8"],
    "lda": ["model.type=lda"],
}


def smart_texts(path: Path) -> list[str]:
    """The field .W of each record, on one line. CRAN repeats its titles there."""
    with open_text(path) as file:
        records = re.split(r"^\.I .*$", file.read(), flags=re.MULTILINE)[1:]
    return [" ".join(record.partition("\n.W")[2].split()) for record in records]


@dataclass
class Collection:
    documents: list[str]
    queries: list[str]
    relevant: NDArray[np.bool_]  # For each query and document.

    @classmethod
    def read(cls, data: Path, name: str) -> "Collection":
        """Both number their queries and documents by position, from 1. CRAN's grade -1 is not counted."""
        documents, queries = (smart_texts(data / file) for file in FILES[name][:2])
        relevant = np.zeros((len(queries), len(documents)), dtype=bool)
        with open_text(data / FILES[name][2]) as file:
            for query, *_, document, grade in (map(int, line.split()) for line in file if line.strip()):
                relevant[query - 1, document - 1] = grade > 0
        return cls(documents, queries, relevant)


def average_precisions(scores: NDArray[np.float64], relevant: NDArray[np.bool_]) -> NDArray[np.float64]:
    hits = np.take_along_axis(relevant, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.asarray((precisions * hits).sum(axis=1) / hits.sum(axis=1))


def precisions_by_blend(
    lyre: Path, folder: Path, collection: Collection, settings: list[str]
) -> NDArray[np.float64]:
    """Trains, searches, and returns a row for each blend with each query's average precision."""
    for name, texts in ("documents", collection.documents), ("queries", collection.queries):
        (folder / f"{name}.txt").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    common = [f"corpus.path={folder}/documents.txt", "corpus.format=lines", "corpus.min_documents=1"]
    common += ["train.threads=1", "train.device=cpu"]
    run([lyre, "train", *common, *settings, f"output={folder}/run", "--overwrite"])
    found = run([lyre, "search", folder / "run", "--queries", folder / "queries.txt", "--top", 0])
    words, topics = np.zeros((2, *collection.relevant.shape))
    for row in csv.DictReader(found.splitlines(), delimiter="\t"):
        place = int(row["query"]) - 1, int(row["id"]) - 1
        words[place], topics[place] = float(row["word_similarity"]), float(row["topic_similarity"])
    blended = ((1 - blend) * words + blend * topics for blend in BLENDS)
    return np.array([average_precisions(scores, collection.relevant) for scores in blended])


def cross_validated(precisions: NDArray[np.float64]) -> float:
    """Scores each fifth of the queries with the blend that is best on the other four."""
    folds = np.arange(precisions.shape[1]) % FOLDS
    best = [precisions[:, folds != fold].mean(axis=1).argmax() for fold in range(FOLDS)]
    return float(np.concatenate([precisions[best[fold], folds == fold] for fold in range(FOLDS)]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.retrieval", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder that has med/MED.ALL.gz, cran/cran.all.1400.gz and their queries")
    add("--models", nargs="+", choices=MODELS, default=list(MODELS))
    add("--topics", type=int, default=64)
    add("--seeds", type=int, default=3)
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    arguments = parser.parse_args()
    print("collection\tmodel\twords\ttopics\tdefault blend\tchosen blend\tits worst seed")
    for name in FILES:
        collection = Collection.read(arguments.data, name)
        figures = defaultdict(list)
        for model in arguments.models:
            for seed in range(1, arguments.seeds + 1):
                training = [*MODELS[model], f"model.topics={arguments.topics}", f"train.seed={seed}"]
                with tempfile.TemporaryDirectory() as scratch:
                    precisions = precisions_by_blend(arguments.lyre, Path(scratch), collection, training)
                means = precisions.mean(axis=1)
                figures[model].append(
                    [means[0], means[-1], means[DEFAULT_BLEND], cross_validated(precisions)]
                )
            cells = [*np.mean(figures[model], axis=0), np.min(figures[model], axis=0)[-1]]
            print(name, model, *(f"{cell:.3f}" for cell in cells), sep="\t", flush=True)


if __name__ == "__main__":
    main()
