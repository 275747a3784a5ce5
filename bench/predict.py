"""`lyre predict` beside scikit-learn on public corpora, and its linear algebra beside BLAS and LAPACK."""

import argparse
import csv
import itertools
import re
import statistics
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import get_lapack_funcs
from sklearn.linear_model import ARDRegression

from bench import predict_peers as peers
from bench.lyre_runs import DEFAULT_PROGRAM
from bench.scaling import mpirun
from bench.trial import run

BLOCK = 256
LARGEST_FACTOR = 4096
NINETY_PERCENT = 1.645


def speed(arguments: argparse.Namespace, _: Path) -> None:
    subprocess.run([arguments.lyre.parent / "bench" / "bench_predict"], check=True)
    draw = np.random.default_rng(1)
    print("\n{:>24}{:>8}{:>9}{:>9}  (ms)".format("BLAS, dense", "vectors", "Xw", "X'g"))
    for side, vectors in itertools.product((1024, 5120), (1, 20)):
        matrix = draw.random((side, side), dtype=np.float32)
        factors = draw.random((side, vectors), dtype=np.float32)
        plain, transposed = (
            1e3 * statistics.median(timeit.repeat(partial(np.dot, left, factors), number=1, repeat=21))
            for left in (matrix, matrix.T)
        )
        print(f"{f'{side} x {side}':>24}{vectors:8}{plain:9.3f}{transposed:9.3f}")

    time.sleep(1)  # NumPy's threads spin for a while, and SciPy has its own.
    print(f"\n{'LAPACK refactors':>16}{'single':>14}{'double':>14}  (ms so far)")
    whole = draw.random((LARGEST_FACTOR, LARGEST_FACTOR)) - 0.5
    np.fill_diagonal(whole, 50)
    totals = np.zeros(2)
    for size in range(BLOCK, LARGEST_FACTOR + 1, BLOCK):
        for at, precision in enumerate((np.float32, np.float64)):
            copies = [np.array(whole[:size, :size].T, precision, order="F") for _ in range(3)]
            potrf = partial(get_lapack_funcs("potrf", copies[:1]), lower=True, overwrite_a=True, clean=False)
            totals[at] += 1e3 * statistics.median(timeit.timeit(partial(potrf, c), number=1) for c in copies)
        if size.bit_count() == 1:
            print(f"{size:16}{totals[0]:14.2f}{totals[1]:14.2f}")


def train(arguments: argparse.Namespace, table: Path, folder: Path) -> Path:
    settings = ["model.topics=100", "train.iterations=200", f"output={folder / 'run'}"]
    run([arguments.lyre, "train", f"corpus.path={table}", *settings])
    return folder / "run"


def labels(arguments: argparse.Namespace, folder: Path) -> None:
    table, test = (arguments.data / "20news" / name for name in ("train.csv.gz", "test.csv.gz"))
    trained = train(arguments, table, folder)
    matrices = peers.label_features(arguments.lyre, trained, table, folder)
    signs = peers.signs_of(peers.column(table, "label"))
    predictor, output = folder / "predictor", folder / "predicted.tsv"
    layout = "{:9}{:10}{:>7}{:>6}{:>9}{:>9}{:>9}{:>11}{:>12}"
    scores = ["folds", "test", "confidence", "objective"]
    print(layout.format("features", "loss", "device", "ranks", "seconds", *scores))
    for features, loss in itertools.product(matrices, ("hinge", "logistic")):
        fit = [arguments.lyre, "predict", "fit", trained, table, "--target", "label", "--output", predictor]
        fit += ["--features", features, "--loss", loss]
        least: dict[float, float] = {}
        for device, ranks in itertools.product(arguments.devices, arguments.ranks):
            command = [*(mpirun(ranks) if ranks > 1 else ()), *fit, f"train.device={device}"]
            start = time.perf_counter()
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
            seconds = time.perf_counter() - start
            penalty, reached = map(float, re.findall(r"lambda (\S+): objective (\S+)", done.stderr)[0])
            if penalty not in least:
                least[penalty] = peers.peer_objective(matrices[features], signs, loss, penalty)
            run([arguments.lyre, "predict", "apply", predictor, test, "--output", output])
            right = np.array(peers.column(output, "prediction")) == peers.column(test, "label")
            confidence = np.array(peers.column(output, "confidence"), dtype=float)
            figures = [f"{seconds:.1f}", done.stdout.split()[1], f"{right.mean():.4f}"]
            figures += [f"{confidence.mean():.4f}", f"{reached / least[penalty] - 1:+.3%}"]
            print(layout.format(features, loss, device, ranks, *figures), flush=True)


def split_reviews(data: Path, folder: Path) -> tuple[Path, Path]:
    """Every fifth review is held out."""
    names = ["id", "rating", "text"]
    rows = list(zip(*(peers.column(data / "reviews" / "reviews.csv.gz", n) for n in names), strict=True))
    tables = folder / "reviews.csv", folder / "held-out.csv"
    for held_out, table in enumerate(tables):
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [names, *(r for at, r in enumerate(rows) if (at % 5 == 4) == held_out)]
            )
    return tables


def numbers(arguments: argparse.Namespace, folder: Path) -> None:
    table, test = split_reviews(arguments.data, folder)
    trained = train(arguments, table, folder)
    known, truth = (np.array(peers.column(path, "rating"), dtype=float) for path in (table, test))
    seen, unseen = (peers.proportions(arguments.lyre, trained, path, folder) for path in (table, test))
    peer = ARDRegression().fit(seen, known)
    guesses = {
        "the mean": (known.mean(), known.std()),
        f"ARDRegression, {np.count_nonzero(peer.coef_)} topics": peer.predict(unseen, return_std=True),
    }
    predictor, output = folder / "predictor", folder / "predicted.tsv"
    for device in arguments.devices:
        fit = ["fit", trained, table, f"train.device={device}", "--target", "rating", "--output", predictor]
        kept = run([arguments.lyre, "predict", *fit]).splitlines()[2].split()[0]
        run([arguments.lyre, "predict", "apply", predictor, test, "--output", output])
        columns = (np.array(peers.column(output, name), dtype=float) for name in ("prediction", "error_bar"))
        guesses[f"Lyre on {device}, {kept} topics"] = tuple(columns)
    for name, (values, deviations) in guesses.items():
        covered = np.mean(abs(values - truth) < NINETY_PERCENT * deviations)
        print(
            f"{name:32}error {np.sqrt(np.mean((values - truth) ** 2)):.4f}, 90% intervals cover {covered:.1%}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (speed, labels, numbers)}
    parser = argparse.ArgumentParser(prog="python3 -m bench.predict", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="+", choices=parts, help="speed needs a GPU, and the others --data")
    add("--data", type=Path, help="has 20news/{train,test}.csv.gz and reviews/reviews.csv.gz")
    add("--devices", nargs="+", default=["cpu"], choices=["auto", "cpu", "cuda"])
    add("--ranks", nargs="+", default=[1], type=int, help="for the part `labels`")
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    arguments = parser.parse_args()
    if arguments.data is None and set(arguments.parts) != {"speed"}:
        parser.error("labels and numbers need --data")
    for name in arguments.parts:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](arguments, Path(scratch))


if __name__ == "__main__":
    main()
