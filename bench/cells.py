"""Seconds for some iterations from a uniform start on one core, beside tomotopy, on a matrix of cells.

python3 -m bench.cells pbmc.h5ad --topics 30 500

Both draw from the same distribution, so equal iterations are equal work; the last column shows it.
"""

import argparse
import csv
import importlib
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.lyre_runs import DEFAULT_PROGRAM
from bench.trial import run

ALPHA_SUM = 50
BETA = 0.1

Result = tuple[float, float, float]  # Seconds of training and in all, and the log-likelihood a token.


def time_lyre(program: Path, path: Path, topics: int, iterations: int) -> Result:
    settings = f"""model.topics={topics} model.alpha_sum={ALPHA_SUM} model.beta={BETA} train.init=uniform
        train.iterations={iterations} train.threads=1 train.device=cpu""".split()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run([program, "train", f"corpus.path={path}", *settings, f"output={folder}"])
        whole = time.perf_counter() - start
        with Path(folder, "trace.csv").open(encoding="utf-8") as file:
            *_, last = csv.DictReader(file)
    return float(last["train_seconds"]), whole, float(last["loglik_per_token"])


def time_tomotopy(path: Path, topics: int, iterations: int) -> Result:
    anndata, tomotopy = map(importlib.import_module, ("anndata", "tomotopy"))
    start = time.perf_counter()
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA_SUM / topics, eta=BETA, seed=1)
    model.optim_interval = 0
    for cell in sparse.csr_matrix(anndata.read_h5ad(path).X):
        model.add_doc(np.repeat(cell.indices, cell.data.astype(int)).astype(str).tolist())
    model.train(0, workers=1)
    loaded = time.perf_counter()
    model.train(iterations, workers=1)
    end = time.perf_counter()
    return end - loaded, end - start, model.ll_per_word


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.cells", description=__doc__)
    parser.add_argument("h5ad", type=Path)
    parser.add_argument("--topics", type=int, nargs="+", default=[30, 500])
    parser.add_argument("--iterations", type=int, default=20)
    parser.add_argument("--lyre", type=Path, default=DEFAULT_PROGRAM)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("topics\ttrainer\tseconds\tover Lyre\twhole\tlog-likelihood a token")
    for topics in options.topics:
        ours = time_lyre(options.lyre, options.h5ad, topics, options.iterations)
        theirs = time_tomotopy(options.h5ad, topics, options.iterations)
        for name, (seconds, whole, likelihood) in ("Lyre", ours), ("tomotopy", theirs):
            row = f"{topics}\t{name}\t{seconds:.1f}\t{seconds / ours[0]:.2f}\t{whole:.1f}\t{likelihood:.3f}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
