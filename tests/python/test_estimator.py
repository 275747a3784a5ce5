"""The estimators as scikit-learn sees them, and the input that they take."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import lyre
from tests.python.conftest import THEMES


def small(**parameters):
    defaults = {"n_components": 3, "max_iter": 30, "n_jobs": 1, "device": "cpu", "random_state": 0}
    return lyre.LDA(**defaults | parameters)


@pytest.fixture(scope="module")
def texts(themed):
    return [" ".join(tokens).capitalize() + ", and the rest." for tokens in themed[0]]


@pytest.fixture(scope="module")
def counted(themed):
    vectorizer = CountVectorizer(analyzer=list)
    return vectorizer.fit_transform(themed[0]), vectorizer


# The checks train on random fractions, which are rounded.
@pytest.mark.filterwarnings("ignore:X has fractions", "ignore:most of the tokens")
@parametrize_with_checks([lyre.LDA(max_iter=5, n_jobs=1), lyre.PLSI(max_iter=5, n_jobs=1)])
def test_scikit_learns_checks_pass(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or one of them is skipped.
    check(estimator)


def test_every_kind_of_input_finds_the_themes(themed, texts, counted):
    tokens, labels = themed
    matrix, vectorizer = counted
    words = vectorizer.get_feature_names_out()
    inputs = [
        (tokens, None),
        ((iter(row) for row in tokens), None),
        (np.array(tokens), None),
        (pd.Series(tokens), None),
        (texts, None),
        (iter(texts), None),
        (np.array(texts), None),
        (pd.Series(texts, index=range(len(texts), 0, -1)), None),
        ([text.encode() for text in texts], None),
        (matrix, words),
        (matrix.tocsc().astype(float), vectorizer.vocabulary_),
        (matrix.toarray().astype(np.uint8), dict(enumerate(words))),
        (matrix.toarray().tolist(), list(words)),
        (pd.DataFrame(matrix.toarray(), columns=words), None),
    ]
    for X, vocabulary in inputs:
        model = small(max_iter=60, settings={"corpus.max_document_share": 0.9})
        shares = model.fit_transform(X, vocabulary=vocabulary)
        assert sorted(map(sorted, model.top_words(6))) == sorted(map(sorted, THEMES))
        assert len(set(zip(shares.argmax(axis=1), labels, strict=True))) == 3
        np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_new_documents_of_any_kind_get_the_same_shares(themed, texts, counted):
    matrix, vectorizer = counted
    words = vectorizer.get_feature_names_out()
    model = small().fit(themed[0])
    expected = model.transform(themed[0])
    by_words = CountVectorizer(analyzer=list, vocabulary=model.words_).transform(themed[0])
    np.testing.assert_array_equal(model.transform(texts), expected)
    np.testing.assert_array_equal(model.transform(by_words), expected)
    np.testing.assert_array_equal(model.transform(matrix, vocabulary=words), expected)
    np.testing.assert_array_equal(model.transform(pd.DataFrame(matrix.toarray(), columns=words)), expected)
    assert model.transform([]).shape == (0, 3)
    with pytest.warns(UserWarning, match="unknown to the model"):
        model.transform(["zebra yak"])


def test_long_input_keeps_its_order(themed):
    model = small().fit(themed[0])
    shares = model.transform(themed[0] * 400)
    np.testing.assert_array_equal(shares, np.tile(model.transform(themed[0]), (400, 1)))


def test_components_are_the_counts_plus_beta(counted):
    matrix, _ = counted
    model = small(doc_topic_prior=[0.1, 0.2, 0.3], topic_word_prior=0.5).fit(matrix)
    np.testing.assert_allclose(model.components_.sum(axis=0), matrix.sum(axis=0).A1 + 3 * 0.5)
    assert list(model.doc_topic_prior_) == [0.1, 0.2, 0.3]
    assert list(model.get_feature_names_out()) == ["lda0", "lda1", "lda2"]
    assert list(model.trace_["iteration"]) == list(range(1, 31))
    assert np.isfinite(model.trace_["loglik_per_token"]).sum() == 3
    assert model.set_params(n_components=2, doc_topic_prior=None).fit(matrix).components_.shape == (2, 18)
    assert not hasattr(small(), "components_")


def test_a_pruned_matrix_keeps_its_columns_for_transform(counted):
    matrix, _ = counted
    model = small(settings={"corpus": {"max_words": 5}}).fit(matrix)
    assert (model.components_.shape, model.n_features_in_) == ((3, 5), 18)
    kept = matrix[:, [int(word.removeprefix("x")) for word in model.words_]]
    with pytest.warns(UserWarning, match="unknown"):
        np.testing.assert_array_equal(model.transform(matrix), model.transform(kept, vocabulary=model.words_))


def test_plsi_finds_the_themes_and_keeps_every_token(counted):
    matrix, vectorizer = counted
    model = lyre.PLSI(3, max_iter=60, n_jobs=1, random_state=0, settings={"model.beta": 1e-9})
    model.fit(matrix, vocabulary=vectorizer.vocabulary_)
    assert sorted(map(sorted, model.top_words(6))) == sorted(map(sorted, THEMES))
    np.testing.assert_allclose(model.components_.sum(axis=0), matrix.sum(axis=0).A1, rtol=1e-4)
    with pytest.raises(lyre.InputError, match="^tempering must be"):
        model.set_params(tempering=2).fit(matrix)


def test_missing_and_damaged_texts_keep_their_rows(texts):
    model = small().fit([*texts, None, float("nan"), pd.NA, ""])
    shares = model.transform([None, pd.NA, "", "apple \ud83d pear", b"apple \x96 pear", "apple pear"])
    np.testing.assert_allclose(shares[:3], [model.doc_topic_prior_ / model.doc_topic_prior_.sum()] * 3)
    np.testing.assert_array_equal(shares[3:], [shares[5]] * 3)


def test_a_seed_repeats_a_model_and_a_pickle_keeps_it(texts):
    model = small().fit(texts)
    np.testing.assert_array_equal(clone(model).fit(texts).components_, model.components_)
    drawn = [small(max_iter=1, random_state=None).fit(texts).components_ for _ in range(2)]
    assert not np.array_equal(*drawn)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.transform(texts), model.transform(texts))
    np.testing.assert_array_equal(copy.components_, model.components_)


def test_it_works_in_a_pipeline_and_a_grid_search(themed, texts):
    pipeline = make_pipeline(CountVectorizer(), small(), LogisticRegression())
    search = GridSearchCV(pipeline, {"lda__n_components": [1, 4]}, cv=2, n_jobs=2).fit(texts, themed[1])
    assert search.best_params_ == {"lda__n_components": 4}
    assert search.best_score_ > 0.95
    by_score = GridSearchCV(small(), {"n_components": [1, 3]}, cv=2).fit(texts)
    assert by_score.best_params_ == {"n_components": 3}
    assert small().set_output(transform="pandas").fit_transform(texts).columns[0] == "lda0"


def test_settings_reach_the_config(texts):
    settings = {
        "model.seed_words": [["oboe", "tuba"], "saw"],
        "corpus.held_out": 0.2,
        "corpus.stopwords": None,
    }
    model = small(settings=settings).fit(texts)
    assert "harp" in model.top_words(10)[0]
    assert "the" in model.words_
    assert 1 < model.trace_["perplexity"][-1] < 22
    with pytest.warns(UserWarning, match="lacks: zebra"):
        small(settings={"model.seed_words": ["saw zebra"]}).fit(texts)


def test_a_guessed_language_is_used_and_named(texts):
    german = ["Der Bäcker ist schon in der Nacht wach, weil er den Teig knetet."] * 5
    with pytest.warns(UserWarning, match="detected as de"):
        model = lyre.LDA(2, max_iter=1).fit(german)
    assert (model.languages_, sorted(model.words_)) == (["de"], ["bäcker", "knetet", "nacht", "teig", "wach"])
    assert lyre.LDA(2, max_iter=1).fit(texts).languages_ == ["en"]


def test_fractions_are_rounded_with_a_warning_but_tf_idf_is_refused(counted):
    matrix, _ = counted
    with pytest.warns(DataConversionWarning):
        rounded = small().fit(matrix * 1.01)
    np.testing.assert_array_equal(rounded.components_, small().fit(matrix).components_)
    with pytest.raises(lyre.InputError, match="tf-idf"):
        small().fit(TfidfTransformer().fit_transform(np.ones((5, 30))))
    with pytest.raises(lyre.InputError, match="fractions"):
        small(settings={"corpus.round_counts": False}).fit(matrix * 1.01)


@pytest.mark.parametrize(
    ("X", "arguments", "message"),
    [
        ("one text", {}, "not a single str"),
        ([], {}, "no tokens in its 0 documents"),
        (["too rare", "to keep"], {}, "corpus.min_documents"),
        (["text", 3], {}, "index 1 has a value of type int"),
        ([["a"], "b c"], {}, "index 1 has a value of type str"),
        ([["a", 1]], {}, "a token's string"),
        ([["a", ""]], {}, "empty string"),
        ([[(0, 2)]], {}, "gensim"),
        (pd.DataFrame({"id": [1], "text": ["a"]}), {}, "only the column of text"),
        (sparse.csr_array([[2**31]]), {}, "past the limit"),
        (np.ones((2, 2)), {"vocabulary": ["a"]}, "2 columns, but the vocabulary has 1"),
        (np.ones((2, 2)), {"vocabulary": {"a", "b"}}, "in order"),
        (["text"], {"vocabulary": ["a"]}, "words of its own"),
    ],
)
def test_bad_documents_are_named(X, arguments, message):
    with pytest.raises(lyre.InputError, match=re.escape(message)):
        small().fit(X, **arguments)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_components": 0}, "^n_components must be a whole number from 1"),
        ({"doc_topic_prior": [1, 2]}, "doc_topic_prior must be .* one for each of n_components"),
        ({"device": "gpu"}, "^device must be"),
        ({"random_state": -1}, "^random_state must be"),
        ({"n_jobs": 0}, "^n_jobs must be"),
        ({"settings": {"corpus.stopword": "de"}}, "did you mean corpus.stopwords"),
        ({"settings": {"model.topics": 5}}, "chosen by n_components"),
        ({"settings": {"corpus.path": "x"}}, "describes a file"),
    ],
)
def test_bad_parameters_are_value_errors_in_pythons_terms(texts, parameters, message):
    model = small(**parameters)
    with pytest.raises(ValueError, match=message):
        model.fit(texts)
    with pytest.raises(NotFittedError):
        model.transform(texts)


def test_a_failed_fit_leaves_the_earlier_model(counted):
    matrix, _ = counted
    model = small().fit(matrix)
    before = model.transform(matrix)
    with pytest.raises(lyre.InputError):
        model.fit(np.zeros((3, 4)))
    np.testing.assert_array_equal(model.transform(matrix), before)
