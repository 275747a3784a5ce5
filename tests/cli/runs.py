"""Reads what a run writes, and recomputes it, with no help from the program."""

import csv
import gzip
import json
import math
import random
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ["model.lyre", "topics.tsv", "doc-topics.tsv"]

# The reader that the manual prints is the one that is tested.
MANUAL: dict = {}  # type: ignore[type-arg]
exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/file-formats.md").read_text(), re.DOTALL)[0], MANUAL)
read_sections = MANUAL["read_sections"]
read_model = MANUAL["read_model"]


def write_corpus(folder, documents, words, name="corpus"):
    """Documents are {word number from 0: count}. Returns the settings for them, on one CPU thread."""
    lines = [
        f"{d + 1} {w + 1} {n}\n" for d, counts in enumerate(documents) for w, n in sorted(counts.items())
    ]
    (folder / f"{name}.txt").write_text(f"{len(documents)}\n{len(words)}\n{len(lines)}\n" + "".join(lines))
    (folder / f"{name}.words").write_text("".join(f"{word}\n" for word in words), encoding="utf-8")
    return [
        f"corpus.path={name}.txt",
        f"corpus.vocabulary={name}.words",
        "train.threads=1",
        "train.device=cpu",
    ]


def random_corpus(folder, documents=60, seed=1, name="corpus"):
    """Every seventh document is empty, and the last word is unused."""
    draw = random.Random(seed)
    counts = [
        {w: draw.randint(1, 4) for w in draw.sample(range(79), 20 if d % 7 else 0)} for d in range(documents)
    ]
    return write_corpus(folder, counts, [f"w{w}" for w in range(80)], name)


def trace(run):
    with (run / "trace.csv").open() as file:
        return list(csv.DictReader(file))


def iterations(run):
    return [int(row["iteration"]) for row in trace(run)]


def record(run):
    return json.loads((run / "run.json").read_text())


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t"))


def results(run):
    return {name: (run / name).read_bytes() for name in RESULTS}


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def messages(result):
    return [line for line in result.stderr.splitlines() if line.startswith("lyre:")]


def flip_bit(path, place=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * place)] ^= 4
    path.write_bytes(data)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-9])


@dataclass
class State:
    alpha: list[float]
    beta: float
    spellings: dict[int, str]
    documents: list[int]
    words: list[int]
    topics: list[int]

    def counts(self, rows, size):
        cells = np.zeros((size, len(self.alpha)), dtype=np.int64)
        np.add.at(cells, (rows, self.topics), 1)
        return cells

    def likelihood(self, vocabulary):
        """The words' and the documents' part of log p(w, z)."""
        by_topic = self.counts(self.words, vocabulary).T
        by_document = self.counts(self.documents, self.documents[-1] + 1)
        return log_polya(by_topic, [self.beta] * vocabulary), log_polya(by_document, self.alpha)


def log_polya(counts, prior):
    total = sum(prior)
    rows, columns = np.nonzero(counts)
    cells = zip(counts[rows, columns].tolist(), columns.tolist(), strict=True)
    return sum(math.lgamma(prior[c] + n) - math.lgamma(prior[c]) for n, c in cells) + sum(
        math.lgamma(total) - math.lgamma(total + n) for n in counts.sum(axis=1).tolist()
    )


def export_state(lyre, run, *options):
    lyre("export", run, "--format", "mallet-state", "--output", "state.gz", *options)
    header, alpha, beta, *lines = (
        gzip.decompress((lyre.folder / "state.gz").read_bytes()).decode().splitlines()
    )
    assert header == "#doc source pos typeindex type topic"
    fields = " ".join(lines).split()
    assert len(fields) == 6 * len(lines)
    words = list(map(int, fields[3::6]))
    return State(
        alpha=list(map(float, alpha.removeprefix("#alpha : ").split())),
        beta=float(beta.removeprefix("#beta : ")),
        spellings=dict(zip(words, fields[4::6], strict=True)),
        documents=list(map(int, fields[0::6])),
        words=words,
        topics=list(map(int, fields[5::6])),
    )


def check_run(lyre, name):
    """The model, the tables and the trace all follow from the exported assignments."""
    run = lyre.folder / name
    state = export_state(lyre, name, "--keep-word-ids")
    facts = record(run)
    assert len(state.topics) == facts["tokens"]
    assert iterations(run) == list(range(1, facts["iterations"] + 1))

    last = trace(run)[-1]
    word_part, document_part = state.likelihood(facts["words"])
    assert math.isclose(float(last["loglik_words"]), word_part, rel_tol=1e-8, abs_tol=1e-6)
    assert math.isclose(float(last["loglik_docs"]), document_part, rel_tol=1e-8, abs_tol=1e-6)
    per_token = (word_part + document_part) / facts["tokens"]
    assert math.isclose(float(last["loglik_per_token"]), per_token, abs_tol=1e-6)

    by_word = state.counts(state.words, facts["words"])
    assert int(last["model_nonzeros"]) == np.count_nonzero(by_word)
    _, phi = read_model(run / "model.lyre")
    np.testing.assert_allclose(phi, ((by_word + state.beta) / (by_word + state.beta).sum(axis=0)).T)

    theta = state.counts(state.documents, facts["documents"]) + np.array(state.alpha)
    present = theta > state.alpha
    theta /= theta.sum(axis=1, keepdims=True)
    rows = table(run / "doc-topics.tsv")[1:]
    if len(state.alpha) <= 200:
        shares = np.array([row[1:] for row in rows], dtype=float)
    else:
        shares = np.zeros((len(rows), len(state.alpha)))
        for document, (_, pairs) in enumerate(rows):
            for topic, share in (pair.split(":") for pair in pairs.split()):
                shares[document, int(topic)] = float(share)
        theta *= present
    np.testing.assert_allclose(shares, theta, rtol=1e-5)
    return state
