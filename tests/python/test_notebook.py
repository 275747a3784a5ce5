"""Tables in and out, figures and the report."""

import gc
import html
import io
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import lyre
from tests.cli.conftest import ROOT
from tests.python.conftest import THEMES

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def small(**parameters):
    return lyre.LDA(
        **{"n_components": 3, "max_iter": 40, "n_jobs": 1, "device": "cpu", "random_state": 1} | parameters
    )


def drawn_texts(figure):
    file = io.BytesIO()
    with pytest.importorskip("matplotlib").rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    return [
        node.text for node in ElementTree.fromstring(file.getvalue()).iter() if node.tag.endswith("}text")
    ]


@pytest.fixture(scope="module")
def posts(themed):
    tokens, labels = themed
    columns = {
        "key": range(100, 190),
        "body": [f"The {', '.join(words)}.\n" + "=1\t\\n" for words in tokens],
        "shop": np.array(["grocer", "smith", "luthier"])[labels],
        "year": [np.nan, *(2000 + np.arange(89) % 10)],
        "sent": pd.date_range("2020-01-01", periods=90, freq="5D"),
    }
    return pd.DataFrame(columns, index=range(90, 0, -1))


@pytest.fixture(scope="module")
def model(posts):
    return small().fit(posts, text="body", id="key", metadata=["shop", "year", "sent"])


def test_a_table_gives_what_the_command_gives_for_its_csv(command, posts, model):
    posts.to_csv(command.folder / "posts.csv", index=False)
    corpus = [
        "corpus.path=posts.csv",
        "corpus.text_column=body",
        "corpus.id_column=key",
        "corpus.metadata_columns=shop",
    ]
    command(
        "train",
        *corpus,
        "model.topics=3",
        "train.iterations=40",
        "train.threads=1",
        "train.device=cpu",
        "output=run",
    )
    model.save(command.folder / "saved.lyre")
    assert (command.folder / "saved.lyre").read_bytes() == (command.folder / "run/model.lyre").read_bytes()

    def read(source):
        return pd.read_csv(source, sep="\t", index_col=0)

    shares = read(command.folder / "run/doc-topics.tsv").rename_axis("key")
    pd.testing.assert_frame_equal(model.shares(), shares, rtol=1e-5)
    printed = read(io.StringIO(command("effects", "run", "--by", "shop").stdout))
    pd.testing.assert_frame_equal(model.effects("shop").set_index("topic")[printed.columns], printed)
    topics = read(io.StringIO(command("topics", "run", "--rank", "frex").stdout))
    assert list(model.topics(rank="frex")["words"]) == [words.replace(" ", ", ") for words in topics["words"]]
    assert list(model.topics()["weight"]) == pytest.approx(list(topics["weight"]), rel=1e-5)
    assert model.coherence()["npmi"].mean() == pytest.approx(
        pd.read_json(io.StringIO(command("evaluate", "run").stdout), typ="series")["npmi"]
    )

    loaded = lyre.load(command.folder / "run")
    np.testing.assert_array_equal(loaded.transform(posts), model.transform(posts["body"]))
    for each in model, loaded:
        documents = each.documents(1, top=4).astype({"id": int}).merge(posts, left_on="id", right_on="key")
        assert list(documents["text"]) == list(documents["body"])
        assert list(documents["rank"]) == [1, 2, 3, 4]
    (command.folder / "posts.csv").unlink()
    with pytest.warns(UserWarning, match="has moved or is gone; the argument corpus names") as caught:
        loaded.documents(0)
    assert caught[0].filename == __file__


def test_shares_join_the_table_and_effects_follow_its_types(posts, model):
    by_index = small().fit(posts, text=["shop", "body"])
    assert posts.join(by_index.shares()).notna()["topic_0"].all()
    assert "luthier" in by_index.words_
    fruit = next(topic for topic, words in enumerate(model.top_words(3)) if words[0] in THEMES[0])
    effects = model.effects(["shop", "sent"], baseline={"shop": "smith"}).set_index(["topic", "term"])
    assert effects.loc[(fruit, "shop=grocer"), "low"] > 0.9
    with pytest.warns(UserWarning, match="year"):
        assert list(model.shares_by("factor(year)")["value"].unique()) == list(range(2000, 2010))


def test_counts_take_metadata_beside_them_and_keep_a_vectorizers_words(posts):
    counter = CountVectorizer(stop_words="english")
    named = make_pipeline(counter, small()).fit(
        posts["body"], lda__vocabulary=counter, lda__metadata=posts[["shop"]]
    )[-1]
    assert sorted(map(sorted, named.top_words(6))) == sorted(map(sorted, THEMES))
    assert list(named.shares().index) == list(posts.index)
    assert named.shares_by("shop")["documents"].eq(30).all()
    bare = make_pipeline(counter, small()).fit(posts["body"])[-1]
    pd.testing.assert_frame_equal(bare.topics(vocabulary=counter), named.topics())


def test_names_reach_tables_figures_and_the_report_as_text(posts, tmp_path):
    model = small().fit(posts, text="body", metadata=["shop", "sent"], output=tmp_path / "run")
    (tmp_path / "run/topic-names.tsv").write_text("topic\tname\n0\tSaved\n1\tReplaced\n")
    name = '$\\x$ "></iframe>'
    model.name_topics({1: name})
    assert model.topic_names_ == ["Saved", name, ""]
    assert list(model.shares()) == ["Saved", name, "topic_2"]
    assert set(model.documents(name)["topic"]) == {1}
    figures = [
        lyre.plot.words(model.words()),
        lyre.plot.effects(model.effects("shop")),
        lyre.plot.shares_by(model.shares_by("shop")),
        lyre.plot.shares_by(model.shares_by(["shop", "s(sent)"]), "sent"),
    ]
    for figure in figures:
        assert f"1 {name}" in drawn_texts(figure)
    assert "grocer (n = 30)" in drawn_texts(figures[2])

    report = pickle.loads(pickle.dumps(model)).report(corpus=write_csv(posts, tmp_path))
    (page,) = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', report._repr_html_()).groups()
    assert html.unescape(page) == report.html
    assert '"names":["Saved","$' in report.html
    with pytest.raises(lyre.InputError, match="belongs to the run"):
        report.save(tmp_path / "run/topic-names.tsv")
    small(n_components=2).fit(posts, text="body", output=tmp_path / "run", overwrite=True)
    with pytest.raises(lyre.InputError, match="no longer holds this model"):
        model.shares()


def write_csv(posts, folder):
    posts.rename_axis("id").to_csv(folder / "posts.csv")
    return folder / "posts.csv"


def test_a_table_brings_the_covariates_of_a_prior(posts):
    model = small(max_iter=100, settings={"model.covariates": "shop"}).fit(posts, text="body")
    blank = pd.DataFrame({"body": "", "shop": posts["shop"][:3]})
    np.testing.assert_array_equal(
        model.transform(blank).argmax(axis=1), model.transform(posts[:3]).argmax(axis=1)
    )
    np.testing.assert_array_equal(model.transform(blank["body"], metadata=blank), model.transform(blank))
    with pytest.warns(UserWarning, match="mean prior"):
        model.transform(posts["body"])


def test_a_temporary_run_goes_with_its_estimator(posts, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    model = small().fit(posts, text="body")
    copy = pickle.loads(pickle.dumps(model))
    assert len(list(tmp_path.iterdir())) == 1
    del model
    gc.collect()
    assert not list(tmp_path.iterdir())
    assert copy.transform(posts).shape == (90, 3)
    with pytest.raises(lyre.InputError, match="output folder"):
        copy.shares()


def test_stop_words_go_beside_the_languages(posts, themed):
    model = small(stop_words={"Apple", "pear"}).fit(posts["body"])
    assert set(model.words_) == {word for theme in THEMES for word in theme} - {"apple", "pear"}
    assert "saw" not in small(stop_words=["saw"]).fit(themed[0]).words_


def test_partial_fit_adds_documents_and_keeps_the_topics(themed):
    tokens, _ = themed
    model = small(topic_word_prior=0.5).partial_fit(tokens[:45])
    model.name_topics(["first"])
    before = [set(words) for words in model.top_words(6)]
    model.partial_fit(tokens[45:]).partial_fit([["apple", "pear", "quince"]] * 5)
    assert [set(words) for words in model.top_words(6)] == before
    assert (model.components_ - 0.5).sum() == pytest.approx(90 * 15 + 15)
    assert {"quince", "apple"} <= set(model.top_words(7)[model.transform([["plum"]]).argmax()])
    assert model.topic_names_[0] == "first"


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_it_works_in_a_column_transformer(posts, column):
    both = ColumnTransformer([("text", small(), column), ("key", "passthrough", ["key"])])
    table = both.set_output(transform="pandas").fit_transform(posts)
    assert (
        list(table)
        == list(both.get_feature_names_out())
        == ["text__lda0", "text__lda1", "text__lda2", "key__key"]
    )
    pd.testing.assert_frame_equal(both.transform(posts), table)


def test_the_commands_warnings_are_pythons(posts, model, tmp_path, capfd):
    with pytest.warns(UserWarning, match="ids are not unique"):
        small().fit(posts, text="body", id="shop", output=tmp_path)
    with pytest.warns(UserWarning, match="lacks: zebra"):
        lyre.search(tmp_path, "plum zebra")
    with pytest.warns(UserWarning, match="unknown to the model"):
        model.perplexity(["plum pear zebra yak gnu"])
    assert capfd.readouterr() == ("", "")


class Token:
    text = "plum"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda posts, _: small().fit(posts), "text='text'"),
        (lambda posts, _: small().fit(posts, text="Body"), "no column 'Body'; the columns are 'key', 'body'"),
        (lambda posts, _: small().fit(posts["body"], metadata=["shop"]), "not a table"),
        (lambda posts, _: small().fit(posts["body"], metadata=posts[1:]), "89 values, but X has 90"),
        (lambda posts, _: small().fit(posts, text="body").effects("shop"), "has no metadata"),
        (lambda posts, _: small(stop_words="english").fit(posts["body"]), "must be a list of words"),
        (lambda posts, _: small().fit([[Token()]]), "token.lemma_"),
        (lambda _, model: model.effects("shp"), "shop"),
        (lambda _, model: model.topics(rank="lift"), "frequency, relevance, frex"),
        (lambda _, model: model.documents(3), "^topic must be a number from 0 to 2"),
        (lambda _, model: model.name_topics({3: "Fourth"}), "topics from 0 to 2"),
    ],
)
def test_mistakes_are_named(posts, model, call, message):
    with pytest.raises(lyre.InputError, match=message):
        call(posts, model)


def test_ranks_fit_their_own_rows_and_go_on_without_pandas(script):
    source = """
import sys
sys.modules["pandas"] = sys.modules["matplotlib"] = None
import lyre

rank, _ = lyre.world()
table = {"text": ["plum pear", "saw drill axe"] * 5, "rank": [rank] * 10}
model = lyre.LDA(2, max_iter=5, device="cpu", stop_words=["axe"])
model.fit(table, text="text", metadata="rank", output="run").partial_fit(table)
assert sorted(model.words_) == ["drill", "pear", "plum", "saw"]
assert open("run/doc-metadata.tsv").read().split()[3::2] == ["0"] * 10 + ["1"] * 10
try:
    model.topics()
except ImportError as error:
    print(error)
"""
    assert script(source, ranks=2).stdout.count("pip install pandas") == 2


def test_the_tutorial_goes_from_a_csv_to_a_figure(articles, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lyre._settings.threads_for", lambda _: 1)
    (tmp_path / "articles.csv").symlink_to(articles / "articles.csv")
    names = {}
    for cell in re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        exec(cell, names)
    assert list(names["scores"]["topics"]) == [4, 8, 16]
    assert names["scores"]["suggested"].sum() == 1
    assert "Perplexity ↓" in drawn_texts(lyre.plot.sweep(names["scores"]))
    assert ElementTree.parse(tmp_path / "trends.svg").getroot().tag.endswith("svg")
    assert sum(text.endswith((" Astronomy", " Finance")) for text in drawn_texts(names["figure"])) == 2
