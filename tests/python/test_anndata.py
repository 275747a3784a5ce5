"""AnnData in and out."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lyre

COUNTS = np.random.default_rng(1).poisson(2.0, (30, 5)).astype(np.float32)


def small(**settings):
    return lyre.LDA(2, max_iter=5, n_jobs=1, device="cpu", random_state=1, settings={"corpus": settings})


def cells(matrix):
    return anndata.AnnData(matrix, var=pd.DataFrame({"symbol": list("vwxvz")}, index=list("abcde")))


def write(adata, path):
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(path, compression="lzf")


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_it_is_its_matrix_with_genes_for_words(layout, tmp_path):
    expected = small().fit(COUNTS, vocabulary=list("abcde"))
    write(cells(layout(COUNTS)), tmp_path / "c.h5ad")
    for adata in cells(layout(COUNTS)), anndata.read_h5ad(tmp_path / "c.h5ad", backed="r"):
        model = small().fit(adata)
        assert list(model.words_) == list("abcde")
        np.testing.assert_array_equal(model.components_, expected.components_)
    reordered = cells(layout(COUNTS))[:, ::-1]
    np.testing.assert_allclose(model.transform(reordered), expected.transform(COUNTS), rtol=1e-5)


def test_results_are_written_by_gene():
    adata = cells(COUNTS)
    adata.raw = adata
    adata = adata[:, [3, 0, 1]].copy()
    adata.X = np.log1p(adata.X)
    with pytest.raises(lyre.InputError, match="corpus.layer .* the layers are 'X', 'raw'"):
        small().fit(adata)
    model = small(layer="raw", stopwords="en").fit(adata)  # Which takes the gene "a".
    model.annotate(adata)
    np.testing.assert_array_equal(adata.obsm["X_topics"], model.transform(COUNTS))
    phi = dict(zip(model.words_, model.components_.T / model.components_.sum(axis=1), strict=True))
    np.testing.assert_allclose(adata.varm["topics"], [phi["d"], [0, 0], phi["b"]])


def test_genes_are_named_by_a_column_and_counted_once():
    model = small(word_column="symbol", binarize=True).fit(cells(COUNTS))
    assert list(model.words_) == ["v", "w", "x", "v_4", "z"]
    assert (model.components_ - model.topic_word_prior_).sum() == pytest.approx(np.count_nonzero(COUNTS))
    np.testing.assert_array_equal(model.transform(cells(COUNTS)), model.transform(cells(COUNTS * 3)))


def test_lyres_hdf5_and_h5pys_share_a_process(tmp_path):
    write(cells(np.tile(COUNTS, (9, 1))), tmp_path / "c.h5ad")
    model = small(held_out=tmp_path / "c.h5ad").fit(cells(COUNTS))
    assert 1 < model.trace_["perplexity"][-1] < 10
    write(cells(COUNTS), tmp_path / "c.h5ad")
    np.testing.assert_array_equal(anndata.read_h5ad(tmp_path / "c.h5ad").X, COUNTS)
