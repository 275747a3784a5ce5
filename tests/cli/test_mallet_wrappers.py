"""lyre-mallet under real wrappers, and beside MALLET. scripts/check-wrappers installs them and runs this."""

import csv
import gzip
import itertools
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import Lyre
from runs import log_polya

THEMES = [["bakers", "knead", "dough", "ovens"], ["comets", "rockets", "planets", "orbits"]]
TEXTS = [THEMES[row % 2] * 20 for row in range(40)]

GENSIM = """
from gensim.corpora import Dictionary
from gensim.models.wrappers import LdaMallet
words = Dictionary(texts)
corpus = [words.doc2bow(text) for text in texts]
model = LdaMallet(mallet, corpus, 2, id2word=words, iterations=50, workers=1, random_seed=1, prefix="./")
topics = [[word for word, _ in model.show_topic(topic, 4)] for topic in (0, 1)]
trained, inferred = ([[share for _, share in row] for row in rows]
                     for rows in (model.load_document_topics(), model[corpus[:2]]))
"""
LITTLE_MALLET_WRAPPER = """
import little_mallet_wrapper as lmw
texts = [" ".join(text) for text in texts]
keys, trained = lmw.quick_train_topic_model(mallet, ".", 2, texts)
weights = lmw.load_topic_word_distributions("mallet.word_weights.2")
topics = [sorted(weights[topic], key=weights[topic].get)[-4:] for topic in (0, 1)]
assert [set(top[:4]) for top in keys] == list(map(set, topics))
lmw.import_data(mallet, "new.txt", "new", texts[:2], use_pipe_from="mallet.training")
lmw.infer_topics(mallet, "mallet.model.2", "new", "new.shares")
inferred = lmw.load_topic_distributions("new.shares")
"""


@pytest.fixture(scope="session")
def wrappers():
    if not os.environ.get("LYRE_WRAPPERS"):
        pytest.skip("LYRE_WRAPPERS does not name the environment that scripts/check-wrappers makes")
    return Path(os.environ["LYRE_WRAPPERS"]).resolve()


@pytest.mark.parametrize("script", [GENSIM, LITTLE_MALLET_WRAPPER], ids=["gensim", "little"])
def test_a_wrapper_trains_and_infers(wrappers, program, tmp_path, script):
    python = Lyre(wrappers / "bin/python", tmp_path)
    python.environment["LYRE_MALLET_SETTINGS"] = "train.device=cpu train.threads=1 train.seed=1"
    start = f"import json\nmallet, texts = {str(program.with_name('lyre-mallet'))!r}, {TEXTS}\n"
    said = python("-c", f"{start}{script}print(json.dumps([topics, trained, inferred]))").stdout
    topics, trained, inferred = json.loads(said.splitlines()[-1])
    assert sorted(map(sorted, topics)) == sorted(map(sorted, THEMES))
    assert (len(trained), len(inferred)) == (40, 2)
    for shares, text in zip(trained + inferred, TEXTS + TEXTS[:2], strict=True):
        assert sum(shares) == pytest.approx(1)
        assert max(shares) > 0.75 and text[0] in topics[np.argmax(shares)]


def state_of(path):
    return pd.read_csv(path, sep=" ", skiprows=3, header=None, quoting=csv.QUOTE_NONE, na_filter=False)


def likelihood(state):
    """log p(w, z) for each token, at MALLET's default priors."""
    by_topic, by_document = (pd.crosstab(state[a], state[b]).to_numpy() for a, b in ((5, 3), (0, 5)))
    return (log_polya(by_topic, [0.01] * by_topic.shape[1]) + log_polya(by_document, [0.5] * 10)) / len(state)


def fields(path):
    """Numbers by their value, since Java spells them otherwise."""
    return [
        [
            f"{float(part):.6g}" if re.fullmatch(r"\d+(\.\d+)?([eE]-\d+)?", part) else part
            for part in line.split("\t")
        ]
        for line in path.read_text().splitlines()
    ]


@pytest.mark.parametrize("corpus", ["20news/test.csv.gz", "poliblog/poliblog5k.csv.gz"])
def test_beside_mallet(wrappers, program, data, tmp_path, corpus):
    with gzip.open(data / corpus, "rt", newline="") as file:
        texts = [" ".join(row["text"].split()[:200]) for row in itertools.islice(csv.DictReader(file), 400)]
    (tmp_path / "docs").write_text("".join(f"d{row} x {text}\n" for row, text in enumerate(texts)))
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    likelihoods = []
    for folder, path in (theirs, wrappers / "bin/mallet"), (ours, program.with_name("lyre-mallet")):
        folder.mkdir()
        mallet = Lyre(path, folder)
        mallet.environment["PATH"] = f"{wrappers}/bin:{os.environ['PATH']}"
        mallet.environment["LYRE_MALLET_SETTINGS"] = "train.device=cpu train.threads=1"
        mallet("import-file", "--input", "../docs", "--output", "corpus", "--keep-sequence")
        train = ["train-topics", "--input", "corpus", "--num-iterations"]
        for seed in range(1, 7):
            mallet(*train, 200, "--random-seed", seed, "--output-state", f"{seed}.gz")
        likelihoods.append([likelihood(state_of(folder / f"{seed}.gz")) for seed in range(1, 7)])
        outputs = """--output-doc-topics shares --topic-word-weights-file weights --output-topic-keys keys
            --word-topic-counts-file counts --diagnostics-file xml --output-state state.gz"""
        mallet(*train, 0, "--input-state", theirs / "1.gz", "--no-inference", "true", *outputs.split())

    print(corpus, *(f"{np.mean(each):.4f} ({min(each):.4f} to {max(each):.4f})" for each in likelihoods))
    error = np.sqrt(np.var(likelihoods, axis=1, ddof=1).sum() / 6)
    assert abs(np.mean(likelihoods[0]) - np.mean(likelihoods[1])) < 4 * error

    assert state_of(ours / "1.gz")[[0, 2, 3, 4]].equals(state_of(theirs / "1.gz")[[0, 2, 3, 4]])
    assert gzip.decompress((ours / "state.gz").read_bytes()) == gzip.decompress(
        (theirs / "state.gz").read_bytes()
    )
    assert fields(ours / "weights") == fields(theirs / "weights")
    # MALLET gives a document of one token the topics of two.
    lengths = state_of(ours / "1.gz")[0].value_counts()
    for document, (mine, its) in enumerate(
        zip(fields(ours / "shares"), fields(theirs / "shares"), strict=True)
    ):
        assert mine == its or lengths.get(document, 0) < 2
    # Equal counts come in another order.
    counts = [
        [sorted(line.split(" ")) for line in (x / "counts").read_text().splitlines()] for x in (ours, theirs)
    ]
    assert counts[0] == counts[1]
    keys = [
        [line.split("\t")[:2] + [line.count(" ")] for line in (x / "keys").open()] for x in (ours, theirs)
    ]
    assert keys[0] == keys[1]
    one, other = (list(ElementTree.parse(x / "xml").getroot().iter()) for x in (ours, theirs))
    for mine, its in zip(one, other, strict=True):
        assert (mine.tag, (mine.text or "").strip()) == (its.tag, (its.text or "").strip())
        assert list(mine.attrib) == list(its.attrib)
        assert [*map(float, mine.attrib.values())] == pytest.approx(
            [*map(float, its.attrib.values())], abs=2e-4
        )
