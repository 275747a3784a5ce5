"""`lyre search`."""

import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest
from runs import ROOT, flip_bit, messages, write_corpus

WORDS = ["Harp", "lyre", "lute", "oak", "elm", "yew", "unused"]
DOCUMENTS = [{0: 3, 1: 1}, {1: 2, 2: 300}, {}, {3: 4, 4: 1}, {0: 1, 2: 5}, {4: 2, 5: 2}, {3: 1, 5: 6}, {2: 2}]


def search(lyre, *arguments):
    return list(csv.DictReader(lyre("search", *arguments).stdout.splitlines(), delimiter="\t"))


def ids(rows):
    return [row["id"] for row in rows]


def train_small(lyre, kind="plsi", documents=DOCUMENTS):
    settings = write_corpus(lyre.folder, documents, WORDS)
    lyre(
        "train",
        *settings,
        f"model.type={kind}",
        "model.topics=2",
        "model.alpha=1e-9",
        "model.beta=1e-9",
        "output=run",
    )


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


@pytest.mark.parametrize("kind", ["lda", "plsi"])
def test_scores_follow_the_manuals_formulas_without_the_corpus_file(lyre, tmp_path, kind):
    train_small(lyre, kind)
    (tmp_path / "corpus.txt").unlink()
    lyre("export", "run", "--format", "npz", "--output", "model.npz")
    model = np.load(tmp_path / "model.npz")
    counts = np.array([[document.get(w, 0) for w in range(7)] for document in [*DOCUMENTS, {0: 2, 4: 1}]])
    idf = 1 + np.log(9 / (1 + (counts[:-1] > 0).sum(axis=0)))
    *texts, query = unit((counts > 0) * (1 + np.log(np.maximum(counts, 1))) * idf)
    words = np.array(texts) @ query
    topics = np.sqrt(model["doc_topic_dists"]) @ unit(model["topic_term_dists"] * idf) @ query
    topics[2] = 0

    rows = search(lyre, "run", "harp, ELM", "Harp", "--blend", "0.4", "--top", "0")
    assert [int(row["rank"]) for row in rows] == list(range(1, 9))
    order = [int(row["id"]) - 1 for row in rows]
    blended = 0.6 * words + 0.4 * topics
    for name, wanted in ("word_similarity", words), ("topic_similarity", topics), ("score", blended):
        np.testing.assert_allclose([float(row[name]) for row in rows], wanted[order], atol=1e-4)
    assert np.all(np.diff(blended[order]) < 1e-4)
    assert search(lyre, "run", "harp ELM Harp", "--blend", "0.4", "--top", "3") == rows[:3]


def test_topics_find_documents_that_lack_the_querys_words(lyre):
    train_small(lyre, documents=[{0: 2, 1: 2}, {0: 1, 1: 3}, {4: 3, 5: 1}, {3: 2, 4: 3, 5: 1}])
    rows = search(lyre, "run", "oak", "--top", "2")
    assert ids(rows) == ["4", "3"] and float(rows[1]["word_similarity"]) == 0
    assert rows[0]["words"] == "elm oak yew"


def test_a_document_is_a_query_for_the_others(lyre):
    train_small(lyre)
    like = search(lyre, "run", "--like", "6")
    same = [row for row in search(lyre, "run", "elm elm yew yew") if row["id"] != "6"]
    assert [(row["id"], row["score"]) for row in like] == [(row["id"], row["score"]) for row in same]


def test_a_file_of_queries_is_numbered_by_line(lyre, tmp_path):
    train_small(lyre)
    (tmp_path / "queries").write_bytes("oak\r\n\r\nbanjo\r\nlute banjo".encode("utf-16"))
    result = lyre("search", "run", "--queries", "queries", "--top", "1")
    assert [line.split("\t")[:3] for line in result.stdout.splitlines()[1:]] == [
        ["1", "1", "4"],
        ["4", "1", "8"],
    ]
    assert (
        "queries:3: no word" in result.stderr
        and "queries:4: the run's vocabulary lacks: banjo" in result.stderr
    )


def test_text_is_prepared_as_the_runs_was_and_stays_text(lyre, tmp_path):
    lines = ["id,title,text", '=1+1,"a\tb",The ice cream melts', "b,B,Cream on ice", "b,C,melts"]
    (tmp_path / "posts.csv").write_text("\n".join(lines))
    (tmp_path / "phrases").write_text("ice cream\n")
    corpus = ["corpus.path=posts.csv", "corpus.text_column=text", "corpus.metadata_columns=title"]
    lyre("train", *corpus, "corpus.phrases=phrases", "corpus.min_documents=1", "model.topics=2", "output=run")
    first, second, _ = search(lyre, "run", "THE Ice Cream!", "--blend", "0")
    assert (first["id"], first["title"], first["words"]) == ("'=1+1", r"a\tb", "ice_cream melts")
    assert float(first["score"]) > 0 == float(second["score"])
    assert "documents 2 and 3 both have the id b" in lyre("search", "run", "--like", "b", status=2).stderr


def test_held_out_documents_are_ranked_too(lyre, articles):
    with (articles / "articles.csv").open(encoding="utf-8") as file:
        documents = list(csv.DictReader(file))
    rows = search(lyre, articles / "run", documents[0]["text"], "--top", "0")
    assert len(rows) == len(documents) and rows[0]["title"] == documents[0]["title"]
    assert all(float(row["topic_similarity"]) > 0 for row in rows[: len(rows) // 10])


def test_what_cannot_be_searched_is_explained(lyre, tmp_path):
    train_small(lyre)

    def refusal(*arguments):
        result = lyre("search", "run", *arguments, status=2)
        assert not result.stdout
        return messages(result)[0]

    assert "give one of" in refusal() and "give one of" in refusal("oak", "--like", "1")
    assert "--blend must be" in refusal("oak", "--blend", "1.5")
    assert "no word of the query" in refusal("banjo")
    assert "no document has the id 99" in refusal("--like", "99")
    assert "has no words" in refusal("--like", "3")
    flip_bit(next(tmp_path.glob("run/checkpoint/corpus-*/part-*")))
    assert "damaged" in refusal("oak")
    shutil.rmtree(tmp_path / "run/checkpoint")
    assert "has no checkpoint" in refusal("oak")


def test_the_blend_beats_words_alone_on_med_and_cran(program, data):
    command = [
        sys.executable,
        "-m",
        "bench.retrieval",
        data,
        "--lyre",
        program,
        "--seeds",
        "1",
        "--topics",
        "32",
    ]
    found = subprocess.run(
        [*command, "--models", "plsi"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    rows = list(csv.DictReader(found.stdout.splitlines(), delimiter="\t"))
    assert [row["collection"] for row in rows] == ["MED", "CRAN"]
    assert all(float(row["chosen blend"]) > float(row["words"]) + 0.005 for row in rows)
