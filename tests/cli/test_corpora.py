"""Corpora through the command: the public samples, `lyre import`, and what reaches a run's files."""

import json
import re
from pathlib import Path

import pytest

FORMATS = Path(__file__).parents[1] / "formats"
POSTS = 'ID;Year;Text\n=a;1999;"Fig and pear\nin New York"\nb;2001;\n;;\nc;"20\t02";The fig\n'
EVERY_WORD = "corpus.min_documents=1"


def imported(lyre, *settings, **how):
    said = lyre("import", *settings, "--output", "c.lyre", "--overwrite", **how).stderr
    counts = re.search(r"saved (\d+) documents, (\d+) words and (\d+) tokens", said)
    assert counts
    return tuple(map(int, counts.groups()))


def column(path, index):
    return [line.split("\t")[index] for line in path.read_text().splitlines()[1:]]


@pytest.mark.parametrize(
    ("path", "settings", "listed"),
    [
        ("formats/gensim/testcorpus.uci", [], (9, 12, 29)),
        ("formats/gensim/testcorpus.blei", [], (9, 12, 29)),
        ("formats/gensim/testcorpus.mm", [], (9, 12, 29)),
        ("formats/gensim/testcorpus.svmlight", [], (9, 12, 29)),
        ("formats/gensim/testcorpus.mallet", [EVERY_WORD], (9, 12, 29)),
        ("formats/lightlda", [], (200, None, 24_898)),
        ("formats/harp-lda", [], (2_250, 21_774, 471_422)),
        ("formats/yahoo-lda", ["corpus.format=yahoo"], (1_000, None, None)),
        ("formats/plda", [], (10, 6, 1_000)),
        ("formats/10x", [], (1_107, 507, 41_549)),
        ("formats/bigartm", [], (2, 4, 12)),
        ("formats/mallet/web", [], (24, None, None)),
        ("formats/texts/inaugCorpus.csv", [], (5, None, None)),
        ("formats/texts/wikinews.jsonl.gz", [], (806, None, None)),
        ("formats/texts/udhr", [EVERY_WORD], (13, None, None)),
        ("ap", [], (2_246, 10_473, 435_838)),
    ],
)
def test_public_samples_have_their_listed_counts(lyre, data, path, settings, listed):
    counts = imported(lyre, f"corpus.path={data / path}", *settings)
    assert all(wanted in (None, found) for wanted, found in zip(listed, counts, strict=True)), counts
    assert imported(lyre, f"corpus.path={data / path}", *settings, ranks=3) == counts


def test_a_raw_table_gives_topics_that_a_reader_knows(lyre, data, tmp_path):
    lyre("train", f"corpus.path={data}/20news/train.csv.gz", "train.iterations=60", "output=run")
    topics = [set(words.split()) for words in column(tmp_path / "run/topics.tsv", 2)]
    for theme in ["god jesus", "space nasa", "encryption clipper", "scsi drive", "team season", "gun guns"]:
        assert any(set(theme.split()) <= topic for topic in topics), theme


def test_ids_metadata_and_the_preparation_reach_the_run(lyre, tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    (tmp_path / "phrases.txt").write_text("New York\n")
    settings = [
        "corpus.path=posts.csv",
        "corpus.metadata_columns=year",
        "corpus.phrases=phrases.txt",
        EVERY_WORD,
    ]
    assert imported(lyre, *settings, ranks=2) == (3, 3, 4)
    training = ["model.topics=2", "train.iterations=2"]
    lyre("train", *settings, *training, "output=direct")
    lyre("train", "corpus.path=c.lyre", *training, "output=saved")

    assert column(tmp_path / "direct/doc-topics.tsv", 0) == ["'=a", "b", "c"]
    assert (tmp_path / "direct/doc-metadata.tsv").read_text() == "id\tyear\n'=a\t1999\nb\t2001\nc\t20\\t02\n"
    assert b'"phrases":["new york"]' in (tmp_path / "direct/model.lyre").read_bytes()
    for name in ["model.lyre", "doc-topics.tsv", "doc-metadata.tsv"]:
        assert (tmp_path / "saved" / name).read_bytes() == (tmp_path / "direct" / name).read_bytes()
    lyre("train", "direct/config.yaml", "train.iterations=3")


def test_a_corpus_imported_by_the_first_release_still_trains(lyre, tmp_path):
    lyre(
        "train", f"corpus.path={FORMATS}/corpus-v1.lyre", "model.topics=1", "train.iterations=1", "output=run"
    )
    assert json.loads((tmp_path / "run/run.json").read_text())["tokens"] == 4
    assert column(tmp_path / "run/topics.tsv", 2) == ["fig new_york pear"]
    assert column(tmp_path / "run/doc-metadata.tsv", 1) == ["1999", "2001", "20\\t02"]


def test_a_pipe_is_read_by_one_rank(lyre):
    assert imported(lyre, "corpus.path=-", EVERY_WORD, stdin=POSTS) == (3, 4, 5)
    said = lyre("import", "corpus.path=/dev/stdin", "--output", "x", ranks=2, status=2).stderr
    assert said.count("one rank only") == 1


def test_import_keeps_what_is_there_and_reports_a_full_disk(lyre, tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    (tmp_path / "old").write_text("mine")
    command = ["import", "corpus.path=posts.csv", EVERY_WORD, "--output"]
    assert "exists" in lyre(*command, "old", status=2).stderr
    assert "is an input" in lyre(*command, "posts.csv", "--overwrite", status=2).stderr
    assert (tmp_path / "old").read_text() == "mine"
    assert lyre(*command, "/dev/full", ranks=3, status=1).stderr.count("No space left") == 1
