"""The predictors' problems, set up again from their description and solved by scikit-learn."""

import csv
import gzip
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from bench.trial import run

FEWEST_TOPIC_TOKENS = 0.01


def column(table: Path, name: str) -> list[str]:
    csv.field_size_limit(1 << 26)
    with (gzip.open if table.suffix == ".gz" else open)(table, "rt", encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file, delimiter="\t" if table.suffix == ".tsv" else ",")]


def proportions(program: Path, folder: Path, table: Path, scratch: Path) -> Any:
    """For a run of up to 200 topics."""
    run([program, "infer", folder, table, "--output", scratch / "inferred.tsv"])
    rows = (scratch / "inferred.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return np.array([row.split("\t")[1:] for row in rows], dtype=float)


def label_features(program: Path, folder: Path, table: Path, scratch: Path) -> dict[str, Any]:
    """For each value of --features, the matrix of the table that the run was trained on."""
    state = scratch / "state.txt"
    run([program, "export", folder, "--format", "mallet-state", "--keep-word-ids", "--output", state])
    with state.open(encoding="utf-8") as file:
        file.readline()
        alpha = np.array(file.readline().split()[2:], dtype=float)
    documents, words = np.loadtxt(state, usecols=(0, 3), dtype=np.int32, unpack=True, encoding="utf-8")
    shares = proportions(program, folder, table, scratch)
    counts = sparse.csr_matrix((np.ones(len(words)), (documents, words)), (len(shares), words.max() + 1))
    lengths = np.asarray(counts.sum(axis=1))
    tokens = shares * (lengths + alpha.sum()) - alpha
    topics = sparse.csr_matrix(np.sqrt(tokens * (tokens > FEWEST_TOPIC_TOKENS) / np.maximum(lengths, 1)))
    tf_idf = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    parts = {"topics": [topics], "words": [tf_idf], "both": [topics, tf_idf]}
    return {name: sparse.hstack([*some, np.ones((len(shares), 1))], "csr") for name, some in parts.items()}


def signs_of(labels: list[str]) -> Any:
    """A column for each vector of weights."""
    names = sorted(set(labels))
    return np.where(np.array(labels)[:, None] == np.array(names[1:] if len(names) == 2 else names), 1, -1)


def objective(features: Any, signs: Any, weights: Any, loss: str, penalty: float) -> float:
    margins = signs * (features @ weights.T)
    losses = np.maximum(0, 1 - margins) if loss == "hinge" else np.logaddexp(0, -margins)
    return float(penalty / 2 * np.sum(weights**2) + losses.mean(axis=0).sum())


def peer_objective(features: Any, signs: Any, loss: str, penalty: float) -> float:
    settings = {"C": 1 / (penalty * len(signs)), "fit_intercept": False, "max_iter": 100_000}
    if loss == "hinge":
        peer = LinearSVC(loss="hinge", dual=True, tol=1e-4, random_state=1, **settings)
    else:
        peer = LogisticRegression(solver="liblinear", tol=1e-7, **settings)
    weights = np.array([peer.fit(features, sign).coef_[0] for sign in signs.T])
    return objective(features, signs, weights, loss, penalty)
