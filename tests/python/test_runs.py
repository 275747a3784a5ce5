"""Models that pass between Python and the command, and the manual's examples."""

import csv
import json
import pickle
import re

import numpy as np
import pytest

import lyre
from tests.cli.conftest import ROOT


def column(path, name="text"):
    with path.open(newline="", encoding="utf-8") as file:
        return [row[name] for row in csv.DictReader(file)]


def shares_in(path):
    return np.array([row.split("\t")[1:] for row in path.read_text().splitlines()[1:]], dtype=float)


def test_fit_gives_the_commands_model_byte_for_byte(command, articles):
    settings = {"corpus.held_out": 0.1}
    model = lyre.LDA(8, max_iter=60, n_jobs=1, device="cpu", random_state=1, settings=settings)
    texts = column(articles / "articles.csv")
    model.fit(texts).save(command.folder / "saved.lyre")
    # As lines, since a table's model also names its text column.
    (command.folder / "texts").write_text("".join(" ".join(text.split()) + "\n" for text in texts))
    training = ["model.topics=8", "train.iterations=60", "train.threads=1", "train.device=cpu"]
    command(
        "train", "corpus.path=texts", "corpus.format=lines", "corpus.held_out=0.1", *training, "output=run"
    )
    assert (command.folder / "saved.lyre").read_bytes() == (command.folder / "run/model.lyre").read_bytes()
    assert model.top_words()[0][0] in command("topics", "saved.lyre").stdout.splitlines()[1]
    assert lyre.__version__ in command("--version").stdout


def test_a_loaded_run_infers_and_scores_as_the_command_does(command, articles):
    model = lyre.load(articles / "run")
    new = articles / "new-articles.csv"
    command("infer", articles / "run", new, "--output", "new.tsv")
    np.testing.assert_allclose(model.transform(column(new)), shares_in(command.folder / "new.tsv"), rtol=1e-3)
    perplexity = json.loads(command("evaluate", articles / "run", new).stdout)["perplexity"]
    assert model.perplexity(column(new)) == perplexity
    assert model.score(column(new)) == pytest.approx(-np.log(perplexity))


def test_a_run_of_plsi_loads_as_plsi_and_can_be_searched(command, articles):
    corpus = [f"corpus.path={articles / 'articles.csv'}", "corpus.metadata_columns=year"]
    settings = [
        "model.type=plsi",
        "model.topics=8",
        "train.iterations=15",
        "train.threads=1",
        "train.device=cpu",
    ]
    command("train", *corpus, *settings, "output=run")
    loaded = lyre.load(command.folder / "run")
    fitted = lyre.PLSI(8, max_iter=15, n_jobs=1, device="cpu", random_state=1)
    assert type(loaded) is lyre.PLSI
    np.testing.assert_array_equal(
        loaded.components_, fitted.fit(column(articles / "articles.csv")).components_
    )

    hits = lyre.search(command.folder / "run", "planet orbit", top=3)
    header, *rows = (
        row.split("\t") for row in command("search", "run", "planet orbit", "--top", 3).stdout.splitlines()
    )
    assert list(hits[0]) == header
    assert [(hit["rank"], hit["id"], hit["score"]) for hit in hits] == [
        (int(r[0]), r[1], float(r[2])) for r in rows
    ]
    assert len(lyre.search(command.folder / "run", like=hits[0]["id"], blend=1)) == 10
    for arguments, message in ({}, "query or like"), ({"query": "planet", "blend": 2}, "^blend must be"):
        with pytest.raises(lyre.InputError, match=message):
            lyre.search(command.folder / "run", **arguments)


def test_a_run_of_the_first_format_loads():
    model = lyre.load(ROOT / "tests/formats/run-v1")
    assert list(model.words_) == (ROOT / "tests/formats/run-v1/vocab.txt").read_text().splitlines()


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 wrote the pickle's arrays")
def test_a_pickle_of_the_first_release_loads():
    model = pickle.loads((ROOT / "tests/formats/estimator-v1.pickle").read_bytes())
    assert sorted(map(sorted, model.top_words(2))) == [["apple", "pear"], ["drill", "saw"]]
    assert model.fit_transform([["saw", "drill"]]).shape == (1, 2)


def test_a_matrix_without_words_is_matched_by_column(command):
    matrix = np.array([[9, 0, 0], [0, 0, 9]] * 10)
    model = lyre.LDA(2, max_iter=20, n_jobs=1, random_state=0).fit(matrix)
    model.save(command.folder / "saved.lyre")
    (command.folder / "docword.txt").write_text("2\n3\n2\n1 1 9\n2 3 9\n")
    command("infer", "saved.lyre", "docword.txt", "--output", "new.tsv")
    np.testing.assert_allclose(model.transform(matrix[:2]), shares_in(command.folder / "new.tsv"), rtol=1e-3)


def test_an_output_folder_is_a_run_that_continues(command, themed):
    run = command.folder / "run"
    model = lyre.LDA(3, max_iter=10, n_jobs=1, device="cpu").fit(themed[0], output=run)
    model.set_params(max_iter=25).fit(themed[0], output=run)
    assert model.trace_["iteration"][0] == 11
    unbroken = lyre.LDA(3, max_iter=25, n_jobs=1, device="cpu", random_state=1).fit(themed[0])
    np.testing.assert_array_equal(model.components_, unbroken.components_)
    assert len(shares_in(run / "doc-topics.tsv")) == 90
    command("report", run, "--output", "report.html")
    assert json.loads(command("evaluate", run).stdout)["npmi"] is not None

    with pytest.raises(lyre.InputError, match="overwrite=True"):
        model.set_params(n_components=2).fit(themed[0], output=run)
    model.fit(themed[0], output=run, overwrite=True)
    more = lyre.LDA(2, max_iter=5, settings={"model.continue_from": run}).fit([["apple", "quince"]] * 3)
    assert list(more.words_) == [*model.words_, "quince"]


def test_what_cannot_be_loaded_or_saved_is_named(tmp_path, articles):
    with pytest.raises(lyre.InputError, match="holds no run"):
        lyre.load(tmp_path)
    (tmp_path / "cut.lyre").write_bytes((articles / "run/model.lyre").read_bytes()[:500])
    with pytest.raises(lyre.InputError, match="cut.lyre"):
        lyre.load(tmp_path / "cut.lyre")
    with pytest.raises(FileNotFoundError, match="absent/model.lyre"):
        lyre.load(articles / "run").save(tmp_path / "absent/model.lyre")
    with pytest.raises(lyre.InputError, match="belongs to the run"):
        lyre.load(articles / "run").save(articles / "run/model.lyre")


def test_the_manuals_examples_run(script, articles, tmp_path):
    pytest.importorskip("mpi4py")
    (tmp_path / "articles.csv").symlink_to(articles / "articles.csv")
    *alone, on_ranks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert "Warning" not in script("\n".join(alone)).stderr
    # Here mpi4py starts MPI; in the other tests of ranks Lyre does.
    script(f"from mpi4py import MPI\n{on_ranks}", ranks=2)
    assert lyre.load(tmp_path / "together.lyre").n_components == 8
