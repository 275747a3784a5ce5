"""How often the intervals of `lyre effects` cover a planted effect, and find one that is not there."""

import argparse
import io
import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from bench.lyre_runs import DEFAULT_PROGRAM
from bench.trial import run

Floats = NDArray[np.float64]

WORDS = 500
CLUSTERS = 30
UNTREATED = np.array([0.15, 0.25, 0.3, 0.2, 0.1])
EFFECT = np.array([0.1, -0.1, 0, 0, 0])
TERMS = ("treated", "placebo")


@dataclass
class Study:
    """Half the documents, or half the clusters, are treated. A placebo is dealt in the same way."""

    shares: Floats
    columns: Floats
    clusters: NDArray[np.int64]
    csv: str

    @classmethod
    def draw(cls, seed: int, documents: int, length: int, clustered: bool) -> "Study":
        random = np.random.default_rng(seed)
        units = CLUSTERS if clustered else documents
        columns = np.column_stack([random.permutation(units) % 2 for _ in TERMS]).astype(float)
        means = UNTREATED + np.outer(columns[:, 0], EFFECT)
        clusters = np.arange(documents)
        if clustered:
            means = np.array([random.dirichlet(30 * mean) for mean in means])
            clusters = random.choice(units, documents, p=random.dirichlet(np.full(units, 5.0)))
        shares = np.array([random.dirichlet(2 * means[cluster]) for cluster in clusters])
        # As in real text, a third of the tokens are of common words that all topics use.
        common = 1 / np.arange(1, WORDS + 1)
        topics = random.dirichlet(np.full(WORDS, 0.05), len(EFFECT)) * 2 / 3 + common / common.sum() / 3
        lines = ["cluster,treated,placebo,text"]
        for cluster, words in zip(clusters, shares @ topics, strict=True):
            text = " ".join(
                f"w{word}" for word in random.choice(WORDS, 1 + random.poisson(length - 1), p=words)
            )
            lines.append(f"{cluster},{columns[cluster, 0]:g},{columns[cluster, 1]:g},{text}")
        return cls(shares, columns[clusters], clusters, "\n".join(lines) + "\n")

    def least_squares(self, fitted: Floats) -> Floats:
        """What one would do without `lyre effects`, with the textbook's robust errors. As from `estimate`."""
        design = np.column_stack([np.ones(len(fitted)), self.columns])
        weights = np.linalg.pinv(design)
        values = weights @ fitted
        sums = np.zeros((self.clusters.max() + 1, *values.shape))
        np.add.at(sums, self.clusters, weights.T[:, :, None] * (fitted - design @ values)[:, None, :])
        units, (rows, terms) = len(set(self.clusters)), design.shape
        variances = (sums**2).sum(axis=0) * units / (units - 1) * (rows - 1) / (rows - terms)
        reach = stats.t.ppf(0.975, units - 1) * np.sqrt(variances)
        return np.stack([values, values - reach, values + reach]).transpose(2, 1, 0)[:, 1:]


def estimate(program: Path, study: Study, clustered: bool, in_prior: bool) -> tuple[Floats, Floats]:
    """By `lyre effects` and by least squares: for each planted topic and term, a value and its interval."""
    with tempfile.TemporaryDirectory() as name:
        corpus, output = Path(name, "study.csv"), Path(name, "run")
        corpus.write_text(study.csv, encoding="utf-8")
        reading = [
            f"corpus.path={corpus}",
            "corpus.pretokenized=true",
            "corpus.metadata_columns=cluster,treated,placebo",
        ]
        model = [f"model.topics={len(EFFECT)}", f"model.covariates={','.join(TERMS) if in_prior else 'none'}"]
        training = ["train.threads=1", "train.device=cpu", "train.evaluate_every=0", f"output={output}"]
        run([program, "train", *reading, *model, *training])
        table = run(
            [
                program,
                "effects",
                output,
                "--by",
                ",".join(TERMS),
                *(["--cluster", "cluster"] if clustered else []),
            ]
        )
        fitted = np.loadtxt(output / "doc-topics.tsv", skiprows=1)[:, 1:]
    _, order = optimize.linear_sum_assignment(
        stats.zscore(study.shares).T @ stats.zscore(fitted), maximize=True
    )
    rows = np.loadtxt(io.StringIO(table), skiprows=1, usecols=(2, 4, 5), delimiter="\t")
    return rows.reshape(len(EFFECT), 1 + len(TERMS), 3)[order, 1:], study.least_squares(fitted)[order]


def summary(studies: Floats) -> str:
    planted = EFFECT != 0
    values, low, high = np.moveaxis(studies, -1, 0)
    covered = ((low[..., 0] <= EFFECT) & (high[..., 0] >= EFFECT))[:, planted].mean()
    found = (low > 0) | (high < 0)
    recovered = (values[:, planted, 0] / EFFECT[planted]).mean()
    figures = (
        recovered,
        covered,
        found[:, planted, 0].mean(),
        found[..., 1].mean(),
        found[:, ~planted, 0].mean(),
    )
    return " | ".join(f"{figure:.1%}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--studies", type=int, default=100, help="for each row")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--documents", type=int, default=400)
    parser.add_argument("--lengths", type=int, nargs="+", default=[50, 10])
    options = parser.parse_args()
    print("| words | clusters | in prior | method | recovered | covered | found | placebo | untouched |")
    for length, clustered, in_prior in itertools.product(options.lengths, (False, True), (False, True)):
        seeds = range(options.first_seed, options.first_seed + options.studies)
        studies = (Study.draw(seed, options.documents, length, clustered) for seed in seeds)
        results = np.array([estimate(options.program, study, clustered, in_prior) for study in studies])
        for at, method in enumerate(("lyre effects", "least squares")):
            print(
                f"| {length} | {clustered} | {in_prior} | {method} | {summary(results[:, at])} |", flush=True
            )


if __name__ == "__main__":
    main()
