"""lyre documents, lyre topics --rank, and topic-names.tsv."""

import csv
import json
import shutil

import numpy as np
import pytest
from runs import read_model, read_sections, table

THEMES = ["Plums, pears and GRAPES ripen", "A saw, a drill and the hammer"]
TEXTS = {f"post-{at}": f"{THEMES[at % 2]}! " * (1 + at) + f"No. {at}" for at in range(20)}
TRAINING = ["model.topics=2", "train.iterations=20", "train.threads=1", "train.device=cpu", "output=run"]


def listed(lyre, *arguments, warning=None):
    result = lyre("documents", *arguments)
    assert warning in result.stderr if warning else not result.stderr
    return list(csv.DictReader(result.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def write_posts(path, texts):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [["id", "name", "text"], *([key, "n", text] for key, text in texts.items())]
        )


@pytest.fixture
def posts(lyre):
    write_posts(lyre.folder / "posts.csv", TEXTS)
    lyre("train", "corpus.path=posts.csv", "corpus.metadata_columns=name", *TRAINING)
    return lyre.folder / "posts.csv"


def mean_ranks(values):
    return np.array([(values < value).sum() + ((values == value).sum() + 1) / 2 for value in values])


def test_words_are_ranked_by_the_definitions(lyre, articles):
    words, phi = read_model(articles / "run/model.lyre")
    model = read_sections(articles / "run/model.lyre")
    beta, frequencies = model["beta"][0], model["frequencies"].astype(float)
    counts = np.rint(phi * (model["topic_totals"][:, None] + len(words) * beta) - beta)
    own = phi / phi.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        relevance = 0.6 * np.log(counts) + 0.4 * np.log(counts / frequencies)
        shrink = (own * (1 - own)).sum(axis=0) / ((frequencies - 1) * ((own - 1 / 8) ** 2).sum(axis=0))
    shrink = np.where(frequencies > 1, np.minimum(shrink, 1), 1)
    own = shrink / 8 + (1 - shrink) * own
    frex = [2 / (1 / mean_ranks(f) + 1 / mean_ranks(e)) for f, e in zip(phi, own, strict=True)]
    for rank, scores in ("frequency", counts), ("relevance", relevance), ("frex", frex):
        header, *rows = lyre("topics", articles / "run", "--rank", rank).stdout.splitlines()
        assert header == "topic\tweight\twords"
        for row, score, count in zip(rows, scores, counts, strict=True):
            found = [score[words.index(word)] for word in row.split("\t")[2].split()]
            assert found == pytest.approx(sorted(score[count > 0], reverse=True)[:10])


def test_the_strongest_documents_have_their_shares_metadata_and_text(lyre, articles):
    with (articles / "articles.csv").open(newline="") as file:
        given = {row["id"]: row for row in csv.DictReader(file)}
    shares = {row[0]: float(row[3]) for row in table(articles / "run/doc-topics.tsv")[1:]}
    rows = listed(lyre, articles / "run", "--topic", 2, "--top", 5, "--by-share")
    assert [float(row["share"]) for row in rows] == pytest.approx(sorted(shares.values())[:-6:-1], rel=1e-3)
    for row in rows:
        assert row.items() >= given[row["id"]].items()
    assert [row["topic"] for row in listed(lyre, articles / "run", "--top", 1)] == list("01234567")
    assert "from 0 to 7" in lyre("documents", articles / "run", "--topic", 8, status=2).stderr


def test_a_corpus_that_moved_or_changed_is_said_to_have(lyre, posts):
    def texts(*arguments, warning=None):
        return {
            row["id"]: row["text"] for row in listed(lyre, "run", "--top", 0, *arguments, warning=warning)
        }

    assert texts() == TEXTS
    assert listed(lyre, "run")[0]["metadata_name"] == "n"
    write_posts(posts, dict(reversed((TEXTS | {"post-3": "Pears.", "new": "Plums."}).items())))
    assert texts(warning="has changed") == TEXTS | {"post-3": ""}
    write_posts(posts, {f"other-{key}": text for key, text in TEXTS.items()})
    assert set(texts(warning="its ids").values()) == {""}
    posts.write_text('id,text\n1,"open')
    assert set(texts(warning="cannot be read").values()) == {""}
    posts.unlink()
    assert listed(lyre, "run", warning="has moved")[0]["words"].split()[0] in ("plums", "saw")
    write_posts(lyre.folder / "moved.csv", TEXTS)
    assert texts("--corpus", "moved.csv") == TEXTS
    assert "absent.csv" in lyre("documents", "run", "--corpus", "absent.csv", status=2).stderr


@pytest.mark.parametrize("corpus", ["posts.jsonl", "lines.txt", "folder"])
def test_text_comes_from_every_kind_of_corpus(lyre, corpus):
    (lyre.folder / "posts.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in TEXTS.values()))
    (lyre.folder / "lines.txt").write_text("\n".join(TEXTS.values()))
    (lyre.folder / "folder").mkdir()
    for name, text in TEXTS.items():
        (lyre.folder / f"folder/{name}.txt").write_text(text)
    kind = ["corpus.format=lines", "corpus.binarize=true"] if corpus == "lines.txt" else []
    lyre("train", f"corpus.path={corpus}", *kind, "corpus.stem=true", "corpus.find_phrases=true", *TRAINING)
    assert {row["text"] for row in listed(lyre, "run", "--top", 0)} == set(TEXTS.values())


def test_a_part_of_a_long_text_shows_its_own_sentences(lyre):
    halves = [" ".join(["Plums and pears ripen."] * 10), " ".join(["The saw, drill and hammer!"] * 10)]
    write_posts(lyre.folder / "books.csv", {f"book-{at}": " ".join(halves) for at in range(6)})
    lyre("train", "corpus.path=books.csv", "corpus.chunk_words=30", *TRAINING)
    rows = listed(lyre, "run", "--top", 0)
    assert {(row["id"][-2:], row["text"]) for row in rows} == {("#1", halves[0]), ("#2", halves[1])}


def test_names_are_read_as_people_save_them_and_never_replaced(lyre, posts):
    path = lyre.folder / "run/topic-names.tsv"
    for content in (
        "topic\tname\n1\tCafé, tools".encode(),
        'Name\tweight\tTopic\r\n\t\t\r\n"Café, tools"\t0.5\t1\r\n'.encode("utf-16"),
        "topic;name\n0;\n1; Café, tools \n".encode("cp1252"),
    ):
        path.write_bytes(content)
        assert {row["topic"]: row["name"] for row in listed(lyre, "run")} == {"0": "", "1": "Café, tools"}
    lyre("train", "run/config.yaml", "--overwrite")
    assert path.read_bytes() == content
    assert listed(lyre, "run", "--topic", "Café, tools")[0]["topic"] == "1"
    for text, message in (
        ("0\tFruit\n", "tsv:1: the header"),
        ("topic\tname\n2\tFruit\n", "tsv:2: a topic is a number from 0 to 1"),
        ("topic\tname\n0\tFruit\n0\tTools\n", "tsv:3: topic 0 has a row"),
        ("topic,name\n0,Plums, pears\n", "tsv:2: this row has 3 cells"),
    ):
        path.write_text(text)
        assert message in lyre("documents", "run", status=2).stderr
    path.unlink()
    shutil.rmtree(lyre.folder / "run/checkpoint")
    assert "no checkpoint" in lyre("documents", "run", status=2).stderr
