"""lyre infer, lyre evaluate, held-out documents, and the exports that have a row for each document."""

import csv
import gzip
import json
import math
import shutil
import zlib

import numpy as np
import pytest
from runs import flip_bit, random_corpus, read_model, read_sections, table, trace, truncate, write_corpus


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def shares(path):
    return np.array([row[1:] for row in table(path)[1:]], dtype=float)


def evaluate(lyre, *arguments, **options):
    return json.loads(lyre("evaluate", *arguments, **options).stdout)


def test_a_result_depends_on_the_text_and_the_model_alone(lyre, articles):
    header, *rows = read_csv(articles / "new-articles.csv")
    lyre("infer", articles / "run", articles / "new-articles.csv", "train.threads=1", "--output", "all.tsv")
    expected = table(lyre.folder / "all.tsv")
    assert expected[0] == table(articles / "run/doc-topics.tsv")[0]
    assert [row[0] for row in expected[1:]] == [row[0] for row in rows]

    shutil.copy(articles / "run/model.lyre", lyre.folder)
    write_csv(lyre.folder / "some.csv", [header, *rows[::-3]])
    lyre.environment["LYRE_INSTRUCTION_SET"] = "portable"
    lyre("infer", "model.lyre", "some.csv", "train.threads=3", "--output", "some.tsv", ranks=2)
    assert table(lyre.folder / "some.tsv")[1:] == expected[1:][::-3]

    piped = lyre(
        "infer", "model.lyre", "-", "--output", "/dev/stdout", stdin=rows[0][3].upper() + ", and the!\n"
    )
    assert piped.stdout.splitlines()[1].split("\t")[1:] == expected[1][1:]


def test_inference_agrees_with_training(lyre, articles):
    lyre("infer", articles / "run", articles / "articles.csv", "--output", "again.tsv")
    inferred, trained = shares(lyre.folder / "again.tsv"), shares(articles / "run/doc-topics.tsv")
    assert np.abs(inferred - trained).sum(axis=1).mean() < 0.15
    held_out = evaluate(lyre, articles / "run")["held_out"]["documents"]
    assert (inferred == trained).all(axis=1).sum() == held_out == pytest.approx(len(trained) / 10, rel=0.3)


def test_topics_have_the_mean_shares_of_training(lyre):
    """Short documents over topics that overlap, of which EM alone inflates the rare ones."""
    random = np.random.default_rng(1)
    topics = random.dirichlet([0.3] * 300, 6)
    documents = random.dirichlet([1, 0.5, 0.2, 0.05, 0.03, 0.03], 4000) @ topics
    lines = (" ".join(f"w{word}" for word in random.choice(300, 20, p=row)) for row in documents)
    (lyre.folder / "in.txt").write_text("\n".join(lines))
    lyre("train", "corpus.path=in.txt", "model.topics=6", "train.threads=1", "output=run")
    lyre("infer", "run", "in.txt", "--output", "again.tsv")
    trained = shares(lyre.folder / "run/doc-topics.tsv").mean(axis=0)
    np.testing.assert_allclose(shares(lyre.folder / "again.tsv").mean(axis=0), trained, rtol=0.1)


@pytest.mark.parametrize("ranks", [1, 3])
def test_metadata_follows_the_topics(lyre, articles, ranks):
    header, *rows = read_csv(articles / "new-articles.csv")
    command = ["infer", articles / "run", articles / "new-articles.csv", "--output", "new.tsv"]
    lyre(*command)
    plain = table(lyre.folder / "new.tsv")
    said = lyre(*command, f"corpus.metadata_columns=[{header[2]}, {header[1]}]", ranks=ranks).stderr
    assert "no effect" not in said
    expected = [[*topics, row[2], row[1]] for topics, row in zip(plain, [header, *rows], strict=True)]
    assert table(lyre.folder / "new.tsv") == expected


def test_unknown_words_are_counted_and_ids_stay_cells(lyre, articles):
    word = table(articles / "run/topics.tsv")[1][2].split()[0]
    rows = [["id", "text"], ["=1+1", ""], ["a\tb\nc", "qqq zzz"], ["x", f"{word} qqq"]]
    write_csv(lyre.folder / "odd.csv", rows)
    said = lyre("infer", articles / "run", "odd.csv", "corpus.lowercase=false", "--output", "odd.tsv").stderr
    assert "3 tokens were of unknown words" in said
    assert "prior's mean: 2" in said
    assert "corpus.lowercase has no effect" in said
    assert [row[0] for row in table(lyre.folder / "odd.tsv")[1:]] == ["'=1+1", "a\\tb\\nc", "x"]
    alpha = read_sections(articles / "run/model.lyre")["alpha"]
    np.testing.assert_allclose(shares(lyre.folder / "odd.tsv")[:2], [alpha / alpha.sum()] * 2, rtol=1e-5)
    assert "is an input" in lyre("infer", articles / "run", "odd.csv", "--output", "odd.csv", status=2).stderr


def test_many_topics_are_written_as_pairs(lyre):
    lyre("train", *random_corpus(lyre.folder), "model.topics=250", "train.iterations=5", "output=run")
    lyre("infer", "run", "corpus.txt", "--output", "out.tsv")
    header, empty, row, *_ = table(lyre.folder / "out.tsv")
    assert (header, empty) == (["id", "topics"], ["1", ""])
    listed = [float(pair.split(":")[1]) for pair in row[1].split()]
    assert listed == sorted(listed, reverse=True)
    assert 0.85 < sum(listed) < 1


def test_one_topic_is_the_smoothed_unigram(lyre):
    settings = write_corpus(lyre.folder, [{0: 5, 1: 2}, {1: 1, 2: 9}], ["a", "b", "c", "unused"])
    lyre("train", *settings, "model.topics=1", "model.beta=0.5", "train.iterations=1", "output=run")
    # With one word to a document, the split cannot matter. The file has ids of its own.
    write_corpus(lyre.folder, [{0: 4, 3: 7}, {1: 6, 4: 2}, {2: 1}], ["c", "a", "b", "new", "unused"], "test")
    result = evaluate(lyre, "run", "test.txt", "corpus.vocabulary=test.words")
    assert result["perplexity"] == pytest.approx(
        math.exp(-(2 * math.log(9.5 / 19) + 3 * math.log(5.5 / 19)) / 5)
    )
    counted = {"documents": 3, "skipped_documents": 1, "tokens": 11, "unknown_tokens": 9, "scored_tokens": 5}
    assert result["held_out"].items() >= counted.items()
    assert (result["exclusivity"], result["diversity"]) == (pytest.approx(1), 1)
    assert result["coherence"]["npmi_window"] == "document"
    assert evaluate(lyre, "run/model.lyre")["perplexity"] is None


def test_a_doubled_test_set_has_the_same_perplexity(lyre, articles):
    header, *rows = read_csv(articles / "new-articles.csv")
    write_csv(lyre.folder / "twice.csv", [header, *rows, *rows])
    once = evaluate(lyre, articles / "run", articles / "new-articles.csv")["perplexity"]
    assert evaluate(lyre, articles / "run", "twice.csv")["perplexity"] == pytest.approx(once, rel=0.02)


def test_coherence_matches_gensim(lyre):
    (lyre.folder / "five.txt").write_text("a b a c d a b e\nb c c d\ne f e f a\nd d d\na c\n")
    (lyre.folder / "abc.txt").write_text("a a a b b c\n")
    plain = ["corpus.format=lines", "corpus.pretokenized=true", "corpus.min_documents=1"]
    lyre("train", "corpus.path=abc.txt", *plain, "model.topics=1", "train.iterations=1", "output=run")
    for options, npmi, c_v in [
        ([], 0.186398699800, 0.719602894997),
        (["--window", 3], 0.071351897319, 0.649557937805),
        (["--window", 3, "--gensim-windows"], -0.023793675634, 0.543955498987),
    ]:
        result = evaluate(lyre, "run", "--reference", "five.txt", "--c-v", *options)
        assert result["per_topic"][0]["words"] == ["a", "b", "c"]
        assert [result["u_mass"], result["npmi"], result["c_v"]] == pytest.approx(
            [-0.501359132255, npmi, c_v], abs=1e-11
        )
    assert result["coherence"]["windows"] == "gensim"


def test_the_run_itself_is_the_default_reference(lyre, articles):
    own = evaluate(lyre, articles / "run")
    assert own["coherence"]["npmi_window"] == 10
    assert (
        own["per_topic"]
        == evaluate(lyre, articles / "run", "--reference", articles / "articles.csv")["per_topic"]
    )
    words, phi = read_model(articles / "run/model.lyre")
    for topic in own["per_topic"]:
        top = [words.index(word) for word in topic["words"]]
        assert topic["exclusivity"] == pytest.approx((phi[topic["topic"]] / phi.sum(axis=0))[top].mean())


@pytest.mark.parametrize(
    ("schedule", "held_out"), [("rtt", "0.3"), ("lgs", "test.txt"), ("allreduce", "0.3")]
)
def test_the_trace_has_the_perplexity_of_the_model(lyre, schedule, held_out):
    random_corpus(lyre.folder, documents=2, seed=2, name="test")
    settings = [*random_corpus(lyre.folder), f"train.schedule={schedule}", f"corpus.held_out={held_out}"]
    said = lyre("train", *settings, "model.topics=6", "train.iterations=12", "output=run", ranks=3).stderr
    rows = trace(lyre.folder / "run")
    assert [row["iteration"] for row in rows if row["perplexity"]] == ["10", "12"]
    perplexity = evaluate(lyre, "run")["perplexity"]
    assert float(rows[-1]["perplexity"]) == pytest.approx(perplexity, abs=1e-4)
    assert f"perplexity {perplexity:.1f}" in said
    assert len(table(lyre.folder / "run/doc-topics.tsv")) == 61


def test_held_out_rows_are_fetched_in_windows(lyre):
    lyre("generate", "--output", "big", "--tokens", 1_500_000, "--words", 30_000, "--zipf", 0.2)
    settings = ["corpus.held_out=0.02", "model.topics=64", "train.iterations=1", "train.threads=1"]
    lyre("train", "big/config.yaml", *settings, "output=run", ranks=2)
    assert float(trace(lyre.folder / "run")[0]["perplexity"]) == pytest.approx(
        evaluate(lyre, "run")["perplexity"]
    )


def test_held_out_sets_that_cannot_work_are_refused(lyre):
    settings = [*random_corpus(lyre.folder), "model.topics=2", "train.iterations=1", "output=run"]
    for value, message in (
        ("1e-9", "no document"),
        ("10%", "corpus.held_out must"),
        ("absent.txt", "absent.txt"),
    ):
        assert message in lyre("train", *settings, f"corpus.held_out={value}", status=2).stderr
    lyre("train", *settings, "corpus.held_out=0.2")
    assert "corpus.held_out: was 0.2" in lyre("train", *settings, status=2).stderr


def test_exports_hold_the_runs_tables(lyre, articles):
    run = articles / "run"
    for name in "npz", "mallet-doc-topics", "mallet-topic-keys", "mallet-word-topic-counts":
        lyre("export", run, "--format", name, "--output", name)
    words, phi = read_model(run / "model.lyre")
    model = read_sections(run / "model.lyre")
    theta = shares(run / "doc-topics.tsv")

    arrays = dict(np.load(lyre.folder / "npz"))
    assert arrays.pop("vocab").tolist() == words
    np.testing.assert_allclose(arrays.pop("topic_term_dists"), phi)
    np.testing.assert_allclose(arrays.pop("doc_topic_dists"), theta, rtol=2e-5)
    np.testing.assert_array_equal(arrays.pop("term_frequency"), model["frequencies"])
    assert arrays.pop("doc_lengths").sum() == model["tokens"][0] + evaluate(lyre, run)["held_out"]["tokens"]
    assert not arrays

    rows = table(lyre.folder / "mallet-doc-topics")
    assert [row[:2] for row in rows] == [
        [str(at), row[0]] for at, row in enumerate(table(run / "doc-topics.tsv")[1:])
    ]
    np.testing.assert_allclose(np.array([row[2:] for row in rows], dtype=float), theta, rtol=2e-5)

    keys = table(lyre.folder / "mallet-topic-keys")
    assert [[row[0], row[2]] for row in keys] == [
        [row[0], row[2] + " "] for row in table(run / "topics.tsv")[1:]
    ]
    assert [float(row[1]) for row in keys] == pytest.approx(model["alpha"], rel=1e-5)

    counts = np.full(phi.shape, model["beta"][0])
    for at, line in enumerate((lyre.folder / "mallet-word-topic-counts").read_text().splitlines()):
        number, word, *pairs = line.split(" ")
        cells = [tuple(map(int, pair.split(":"))) for pair in pairs]
        assert (int(number), word, cells) == (at, words[at], sorted(cells, key=lambda cell: -cell[1]))
        for topic, count in cells:
            counts[topic, at] += count
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), phi)


def test_npz_keeps_any_spelling(lyre):
    words = ["é", "語", "😀x", "two words"]
    settings = write_corpus(lyre.folder, [{0: 1, 1: 2}, {}, {2: 1}], words)
    lyre("train", *settings, "model.topics=2", "train.iterations=1", "output=run")
    lyre("export", "run", "--format", "npz", "--output", "run.npz")
    assert np.load(lyre.folder / "run.npz")["vocab"].tolist() == words


def test_npz_has_no_two_empty_topics_alike(lyre):
    settings = write_corpus(lyre.folder, [{0: 1, 1: 2}, {2: 1}], ["a", "b", "c"])
    lyre("train", *settings, "model.topics=12", "train.iterations=1", "output=run")
    lyre("export", "run", "--format", "npz", "--output", "run.npz")
    topics = np.load(lyre.folder / "run.npz")["topic_term_dists"]
    np.testing.assert_allclose(topics.sum(axis=1), 1)
    assert len(np.unique(topics, axis=0)) >= 11


def make_newer(path):
    data = bytearray(path.read_bytes())
    data[16] += 1
    data[36:40] = zlib.crc32(data[:36]).to_bytes(4, "little")
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "cause"), [(truncate, "truncated"), (flip_bit, "damaged"), (make_newer, "newer version")]
)
def test_a_bad_model_is_named(lyre, articles, spoil, cause):
    shutil.copytree(articles / "run", lyre.folder / "run")
    spoil(lyre.folder / "run/model.lyre")
    for command in [
        ["infer", "run", articles / "new-articles.csv", "--output", "out"],
        ["evaluate", "run"],
        ["report", "run", "--output", "out"],
        ["export", "run", "--format", "npz", "--output", "out"],
    ]:
        said = lyre(*command, status=2).stderr
        assert "run/model.lyre" in said
        assert cause in said
        assert not (lyre.folder / "out").exists()


def test_ranks_infer_and_evaluate_as_one_does(lyre, tmp_path):
    """The table is long enough for each rank to write pages of its own, and the corpus has several parts."""
    settings = [*random_corpus(tmp_path, documents=1500), "model.topics=40", "corpus.held_out=0.2"]
    lyre("train", *settings, "train.iterations=2", "output=run", ranks=3)
    assert [row[0] for row in table(tmp_path / "run/doc-topics.tsv")[1:]] == [str(d + 1) for d in range(1500)]
    infer = ["infer", "run", "corpus.txt", "--output"]
    said = lyre(*infer, "one.tsv").stderr
    expected = (tmp_path / "one.tsv").read_bytes()
    assert len(expected) > 6 * 65536
    assert lyre(*infer, "three.tsv", ranks=3).stderr.splitlines()[-2:] == said.splitlines()[-2:]
    assert (tmp_path / "three.tsv").read_bytes() == expected
    lyre(*infer, "three.tsv.gz", ranks=3)
    assert gzip.decompress((tmp_path / "three.tsv.gz").read_bytes()) == expected
    assert lyre(*infer, "/dev/full", ranks=2, status=1).stderr.count("No space left") == 1
    assert not list(tmp_path.glob(".*"))
    for file in ([], ["corpus.txt", "--reference", "corpus.txt"]):
        one = evaluate(lyre, "run", *file, "train.threads=1")
        assert evaluate(lyre, "run", *file, "train.threads=2", ranks=2) == one
