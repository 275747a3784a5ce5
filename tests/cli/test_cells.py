"""Single-cell files, as anndata and 10x write them, and corpus.binarize."""

import gzip
import warnings

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from runs import export_state, read_model, record, snapshot, table, write_corpus
from scipy import sparse

QUICK = ["model.topics=2", "train.iterations=2", "train.threads=1", "train.device=cpu", "--overwrite"]
COUNTS = np.random.default_rng(1).poisson(0.7, (9, 6)) * (np.arange(9) != 4)[:, None]
CELLS = [f"célula{cell}" for cell in range(9)]
GENES = [f"g{gene}" for gene in range(6)]


def train(lyre, path, *settings, **options):
    return lyre("train", f"corpus.path={path}", *QUICK, *settings, "output=run", **options)


def trained_on(lyre):
    """The run's counts, documents and words."""
    run = lyre.folder / "run"
    state = export_state(lyre, "run", "--keep-word-ids")
    counts = np.zeros((record(run)["documents"], record(run)["words"]), dtype=int)
    np.add.at(counts, (state.documents, state.words), 1)
    ids = [row[0] for row in table(run / "doc-topics.tsv")[1:]]
    return counts.tolist(), ids, list(read_model(run / "model.lyre")[0])


def cells(matrix, **parts):
    return anndata.AnnData(matrix, obs=pd.DataFrame(index=CELLS), var=pd.DataFrame(index=GENES), **parts)


def write(adata, path, **options):
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(path, **options)


def add_sparse(group, matrix):
    for part in "data", "indices", "indptr":
        group[part] = getattr(matrix, part)
    return group


@pytest.mark.parametrize(
    ("layout", "compression", "ranks"),
    [
        (np.float32, None, 1),
        (np.uint8, "lzf", 3),
        (sparse.csr_matrix, "lzf", 1),
        (sparse.csr_matrix, "gzip", 3),
        (sparse.csc_matrix, "gzip", 1),
        (sparse.csc_matrix, "lzf", 3),
    ],
)
def test_each_layout_gives_its_counts_and_columns(lyre, tmp_path, layout, compression, ranks):
    adata = cells(layout(COUNTS))
    adata.obs["Cell type"] = pd.Categorical(["B", "T", None] * 3)
    adata.obs["share"] = np.float32([0.1, np.nan, 2] * 3)
    adata.obs["age"] = pd.array([30, None, 7] * 3, dtype="Int64")
    adata.obs["doublet"] = [True, False, False] * 3
    write(adata, tmp_path / "c.h5ad", compression=compression)
    train(lyre, "c.h5ad", "corpus.metadata_columns=cell_type,share,age,doublet", ranks=ranks)
    assert trained_on(lyre) == (COUNTS.tolist(), CELLS, GENES)
    assert [row[1:] for row in table(tmp_path / "run/doc-metadata.tsv")[1:]] == [
        ["B", "0.1", "30", "True"],
        ["T", "", "", "False"],
        ["", "2", "7", "False"],
    ] * 3


def test_layouts_agree_across_many_blocks_and_threads(lyre, tmp_path):
    counts = np.random.default_rng(2).poisson(0.6, (700, 1000)).astype(np.float32)
    for layout in np.array, sparse.csr_matrix, sparse.csc_matrix:
        write(anndata.AnnData(layout(counts)), tmp_path / "c.h5ad", compression="lzf")
        said = lyre("import", "corpus.path=c.h5ad", "train.threads=2", "--output", layout.__name__).stderr
        assert f"{counts.sum():.0f} tokens" in said
    assert len({(tmp_path / name).read_bytes() for name in ("array", "csr_matrix", "csc_matrix")}) == 1


@pytest.mark.parametrize("release", ["0.6", "0.7"])
def test_older_encodings_are_read(lyre, tmp_path, release):
    with h5py.File(tmp_path / "c.h5ad", "w") as file:
        codes = np.int8([1, 0, -1] * 3)
        if release == "0.6":
            file["X"] = np.log1p(COUNTS[:, :2])
            matrix = add_sparse(file.create_group("raw.X"), sparse.csc_matrix(COUNTS))
            matrix.attrs.update(h5sparse_format="csc", h5sparse_shape=COUNTS.shape)
            file["obs"] = np.rec.fromarrays([np.char.encode(CELLS), codes], names="index,kind")
            file["var"] = np.rec.fromarrays([np.char.encode(GENES[:2])], names="index")
            file["raw.var"] = np.rec.fromarrays([np.char.encode(GENES)], names="index")
            file["uns/kind_categories"] = np.char.encode(["B", "T"])
        else:
            file["raw/X"] = COUNTS
            file.update({"obs/barcode": CELLS, "obs/kind": codes, "obs/__categories/kind": ["B", "T"]})
            file["raw/var/_index"] = GENES
            file["obs/kind"].attrs["categories"] = file["obs/__categories/kind"].ref
            file["obs"].attrs["_index"] = "barcode"
    train(lyre, "c.h5ad", "corpus.layer=raw", "corpus.metadata_columns=kind")
    assert trained_on(lyre) == (COUNTS.tolist(), CELLS, GENES)
    assert [row[1] for row in table(tmp_path / "run/doc-metadata.tsv")[1:4]] == ["T", "B", ""]


def test_counts_are_found_among_layers(lyre, tmp_path):
    adata = cells(sparse.csr_matrix(COUNTS))
    adata.var["symbol"] = ["a", "b", "a", "c", "d", "e"]
    adata.raw = adata
    adata = adata[:, :4].copy()
    adata.layers["counts"] = adata.X.copy()
    adata.X = adata.X.log1p()
    write(adata, tmp_path / "c.h5ad")
    said = train(lyre, "c.h5ad", status=2, ranks=3).stderr
    assert "corpus.layer" in said and "the layers are 'X', 'counts', 'raw'" in said
    assert "the layers are 'X', 'counts'" in train(lyre, "c.h5ad", "corpus.layer=count", status=2).stderr
    train(lyre, "c.h5ad", "corpus.layer=raw")
    assert trained_on(lyre) == (COUNTS.tolist(), CELLS, GENES)
    train(lyre, "c.h5ad", "corpus.layer=counts", "corpus.word_column=symbol")
    assert trained_on(lyre) == (COUNTS[:, :4].tolist(), CELLS, ["a", "b", "a_3", "c"])
    lyre("infer", "run", "c.h5ad", "--output", "new.tsv")
    assert [row[0] for row in table(tmp_path / "new.tsv")[1:]] == CELLS


def test_genomes_and_feature_types_are_chosen_among(lyre, tmp_path):
    def add_10x(group, counts):
        add_sparse(group, sparse.csr_matrix(counts)).update(shape=counts.shape[::-1], barcodes=CELLS)
        return group

    with h5py.File(tmp_path / "v2.h5", "w") as file:
        for genome, counts in ("hg19", COUNTS[:, :2]), ("mm10", COUNTS[:, 2:4]):
            add_10x(file.create_group(genome), counts).update(genes=["e1", "e2"], gene_names=[genome] * 2)
    assert "set corpus.genome to one of 'hg19', 'mm10'" in train(lyre, "v2.h5", status=2).stderr
    train(lyre, "v2.h5", "corpus.genome=mm10")
    assert trained_on(lyre) == (COUNTS[:, 2:4].tolist(), CELLS, ["mm10", "mm10_e2"])

    with h5py.File(tmp_path / "v3.h5", "w") as file:
        features = add_10x(file.create_group("matrix"), COUNTS).create_group("features")
        types = ["Gene Expression"] * 4 + ["Peaks"] * 2
        features.update(id=GENES, name=GENES, feature_type=types, genome=["hg19", "mm10"] * 3)
    assert "Left out 2 features of 'Peaks'" in train(lyre, "v3.h5").stderr
    assert trained_on(lyre) == (COUNTS[:, :4].tolist(), CELLS, GENES[:4])
    train(lyre, "v3.h5", "corpus.feature_types=Peaks,Gene Expression", "corpus.genome=mm10")
    assert trained_on(lyre) == (COUNTS[:, 1::2].tolist(), CELLS, GENES[1::2])
    assert "'Gene Expression', 'Peaks'" in train(lyre, "v3.h5", "corpus.feature_types=ATAC", status=2).stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_public_files_give_their_stated_counts(lyre, data, tmp_path, ranks):
    for name, sizes in {
        "pbmc/pbmc.h5ad": "3774 documents, 16791 words and 7500459 tokens",
        "formats/hdf5/10x-v1.h5": "12 documents, 343 words and 12 tokens",
        "formats/hdf5/10x-v3.h5": "1107 documents, 507 words and 41549 tokens",
    }.items():
        assert (
            sizes
            in lyre(
                "import", f"corpus.path={data / name}", "--output", "h5", "--overwrite", ranks=ranks
            ).stderr
        )
    lyre("import", f"corpus.path={data}/formats/10x", "--output", "folder", ranks=ranks)
    assert (tmp_path / "h5").read_bytes() == (tmp_path / "folder").read_bytes()


def test_a_bad_file_is_named_with_its_fault(lyre, tmp_path):
    write(cells(sparse.csr_matrix(COUNTS)), tmp_path / "c.h5ad")
    good = (tmp_path / "c.h5ad").read_bytes()

    def refusal(*settings, **options):
        said = train(lyre, "c.h5ad", *settings, status=2, **options).stderr
        assert "c.h5ad: " in said and "HDF5-DIAG" not in said
        return said

    assert "no column 'age'" in refusal("corpus.metadata_columns=age")
    for content, cause in (good[:-100], "cut off"), (b"", "no HDF5"), (gzip.compress(good), "unpack it"):
        (tmp_path / "c.h5ad").write_bytes(content)
        assert cause in refusal()
    for name, value, cause in [
        ("X/indices", 6, "the index 6"),
        ("X/data", -1, "cell 9 has -1"),
        ("X/indptr", 3, "do not agree"),
    ]:
        (tmp_path / "c.h5ad").write_bytes(good)
        with h5py.File(tmp_path / "c.h5ad", "r+") as file:
            file[name][-1] = value
        assert cause in refusal(ranks=3 if name == "X/data" else 1)
    with h5py.File(tmp_path / "c.h5ad", "r+") as file:
        del file["X"]
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(10, 10))
    assert "the limit" in refusal()
    with h5py.File(tmp_path / "c.h5ad", "w") as file:
        file["weights"] = COUNTS
    assert "neither AnnData nor a matrix from 10x; it holds 'weights'" in refusal()
    settings = write_corpus(tmp_path, [{0: 1}], ["a"])
    assert ".h5ad" in lyre("train", *settings, "corpus.layer=raw", "output=run", status=2).stderr


def test_anndata_opens_the_export(lyre, tmp_path):
    adata = cells(COUNTS)
    columns = {
        "kind": ["B", None, "T"],
        "age": [1, -2, 3],
        "share": [0.5, np.nan, 1],
        "well": ["07", "08", "9"],
    }
    for name, values in columns.items():
        adata.obs[name] = values * 3
    write(adata, tmp_path / "c.h5ad")
    train(lyre, "c.h5ad", "corpus.metadata_columns=kind,age,share,well")
    lyre("export", "run", "--format", "h5ad", "--output", "out.h5ad")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = anndata.read_h5ad(tmp_path / "out.h5ad")
    assert (list(result.obs_names), list(result.var_names)) == (CELLS, GENES)
    assert result.obs.to_csv() == adata.obs.to_csv()
    assert [dtype.kind for dtype in result.obs.dtypes] == ["O", "i", "f", "O"]
    shares = np.array([row[1:] for row in table(tmp_path / "run/doc-topics.tsv")[1:]], dtype=float)
    np.testing.assert_allclose(result.obsm["X_topics"], shares, rtol=1e-5)
    np.testing.assert_allclose(result.varm["topics"], read_model(tmp_path / "run/model.lyre")[1].T)
    before = snapshot(tmp_path)
    assert "input" in lyre("export", "run", "--format", "h5ad", "--output", "c.h5ad", status=2).stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("ranks", [1, 3])
def test_binarize_counts_a_word_once(lyre, tmp_path, ranks):
    # The first document's word comes again after another's entries.
    (tmp_path / "docword.txt").write_text("2\n2\n4\n1 1 5\n1 2 1\n2 2 3\n1 1 2\n")
    train(lyre, "docword.txt", "corpus.binarize=true", ranks=ranks)
    assert trained_on(lyre)[0] == [[1, 1], [0, 1]]
    assert record(tmp_path / "run")["tokens"] == 3

    (tmp_path / "texts.txt").write_text("fig pear fig fig\npear fig\nplum plum plum pear\n")
    text = ["corpus.format=lines", "corpus.pretokenized=true"]
    train(lyre, "texts.txt", *text, "corpus.binarize=true", "corpus.min_count=2", ranks=ranks)
    assert trained_on(lyre)[::2] == ([[1, 1], [1, 1], [1, 0]], ["pear", "fig"])
    lyre("infer", "run/model.lyre", "texts.txt", "corpus.format=lines", "--output", "new.tsv", ranks=ranks)
    _, repeated, plain, _ = table(tmp_path / "new.tsv")
    assert repeated[1:] == plain[1:]
