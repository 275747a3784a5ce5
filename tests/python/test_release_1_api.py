"""Python that was written against release 1 keeps working, and what it pickled still loads."""

import csv
import inspect
import json
import operator
import pickle

import numpy as np
import pytest

import lyre
from tests.cli.conftest import ROOT

STORED = ROOT / "tests/formats/release-1"
INTERFACE = json.loads((STORED / "interface.json").read_text())


def texts(name):
    with (STORED / name).open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


def spelled(parameter):
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return ("*" if parameter.kind is parameter.KEYWORD_ONLY else "") + parameter.name + default


def test_every_name_and_parameter_remains(themed):
    assert set(dir(lyre)) >= set(INTERFACE["python_names"])
    for name, old in INTERFACE["python_calls"].items():
        parameters = inspect.signature(operator.attrgetter(name)(lyre)).parameters.values()
        new = [spelled(parameter) for parameter in parameters if parameter.name != "self"]
        by_place = [parameter for parameter in old if not parameter.startswith("*")]
        assert new[: len(by_place)] == by_place, name
        assert set(new) >= set(old), name
        assert all("=" in parameter for parameter in set(new) - set(old)), name
    model = lyre.LDA(2, max_iter=2, n_jobs=1).fit(themed[0])
    assert [name for name in INTERFACE["python_attributes"] if not hasattr(model, name)] == []


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 wrote the pickle's arrays")
def test_a_pickle_prepares_text_and_transforms_as_it_did():
    model = pickle.loads((STORED / "estimator.pickle").read_bytes())
    old = json.loads((STORED / "printed/estimator.json").read_text(encoding="utf-8"))
    assert model.top_words(5) == old["top_words"]
    np.testing.assert_allclose(model.transform(texts("new.csv")), old["transform"], atol=0.01)
    assert model.fit_transform(texts("posts.csv")).shape == (36, 3)


@pytest.mark.parametrize("model", ["lda", "plsi"])
def test_a_run_loads(model):
    old = np.loadtxt(STORED / f"printed/{model}-infer.tsv", skiprows=1, usecols=(1, 2, 3))
    np.testing.assert_allclose(
        lyre.load(STORED / f"{model}-finished").transform(texts("new.csv")), old, atol=0.01
    )
