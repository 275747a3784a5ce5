"""Seconds to a held-out perplexity on one core: Lyre beside the peers that are installed.

MALLET runs first, and its last perplexity is the level. Each other peer gets a multiple of Lyre's time; if
it has not arrived by then, its ratio is a bound. "whole" adds the loading of the corpus and the
handing over of the model. Run nothing else meanwhile.
"""

import argparse
import dataclasses
import json
import os
import statistics
import tempfile
from pathlib import Path

from bench.corpora import UciCorpus
from bench.lyre_runs import DEFAULT_PROGRAM, LyreRun, default_alpha
from bench.peers import mallet, rust_ports, tomotopy, warplda
from bench.scoring import Scorer
from bench.trial import Point, Trial, seconds_to_reach

Curves = dict[str, list[Point]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.convergence", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="docword.NAME.txt, with vocab.NAME.txt beside it")
    add("held_out", type=Path, help="likewise")
    add("--output", type=Path, required=True, help="writes OUTPUT.json and OUTPUT.png")
    add("--topics", type=int, default=1000)
    add("--alpha", type=float, help="for each topic; by default 0.1, 0.05 or 0.01 as the topics grow")
    add("--beta", type=float, default=0.01)
    add("--iterations", type=int, default=100, help="MALLET's; without MALLET, Lyre's from a uniform start")
    add("--learn-priors", action="store_true", help="Lyre's defaults beside MALLET's optimisation; no others")
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    add("--seeds", type=int, default=1, help="runs of Lyre; the median counts")
    add("--also", nargs="+", default=[], choices=["avx2", "portable"], help="older instruction sets for Lyre")
    add("--mallet", type=Path, help="the folder that holds MALLET's lib")
    add("--warplda", type=Path, nargs="+", default=[], help="folders with warplda and format, one to a build")
    add("--tomotopy-cap", type=float, default=6, help="in multiples of Lyre's time; 0 leaves it out")
    add("--warplda-cap", type=float, default=4, help="likewise")
    add("--ports-cap", type=float, default=20, help="likewise, for topica and pyrmallet")
    return parser.parse_args()


def lyre_curve(trial: Trial, run: LyreRun, level: float, iterations: int) -> list[Point]:
    """Stops and resumes, which gives the same chain as an unbroken run."""
    step = max(1, iterations // 20)
    points: list[Point] = []
    for iteration in [*range(1, step), *range(step, 3 * iterations + 1, step)]:
        seconds = run.train(iteration).seconds()
        outside = points[0].outside if points else run.command_seconds - seconds
        priors = run.priors() if trial.learns_priors else None
        points.append(trial.point(iteration, seconds, run.counts(), outside, priors))
        if points[-1].perplexity <= level:
            break
    return points


def race(trial: Trial, arguments: argparse.Namespace) -> tuple[float, Curves]:
    def lyre(name: str, *settings: str, instruction_set: str = "") -> LyreRun:
        print(name)
        if trial.learns_priors:
            settings += ("model.alpha=auto", "model.beta=auto")
        return LyreRun(
            *(
                arguments.lyre,
                trial.folder / name,
                trial.corpus,
                trial.topics,
                trial.alpha,
                trial.beta,
                settings,
            ),
            environment={"LYRE_INSTRUCTION_SET": instruction_set},
        )

    curves: Curves = {}
    if arguments.mallet:
        print("MALLET")
        curves["MALLET"] = mallet.curve(trial, arguments.mallet, arguments.iterations)
    else:
        plain = lyre("Lyre, uniform start", "train.init=uniform").train(arguments.iterations)
        outside = plain.command_seconds - plain.seconds()
        curves[plain.folder.name] = [
            trial.point(arguments.iterations, plain.seconds(), plain.counts(), outside, plain.priors())
        ]
    level = next(iter(curves.values()))[-1].perplexity

    def time_taken(curve: list[Point]) -> float:
        return seconds_to_reach(curve, level) or curve[-1].seconds

    by_seed = [
        lyre_curve(trial, lyre(f"Lyre, seed {seed}", f"train.seed={seed}"), level, arguments.iterations)
        for seed in range(1, arguments.seeds + 1)
    ]
    seconds = statistics.median_high(map(time_taken, by_seed))
    curves["Lyre"] = next(curve for curve in by_seed if time_taken(curve) == seconds)
    for name in arguments.also:
        older = lyre(f"Lyre, {name}", instruction_set=name)
        curves[older.folder.name] = lyre_curve(trial, older, level, arguments.iterations)
    if trial.learns_priors:
        return level, curves

    if arguments.tomotopy_cap > 0 and tomotopy.installed():
        print("tomotopy")
        curves["tomotopy"] = tomotopy.curve(trial, level, arguments.tomotopy_cap * seconds)
    else:
        print("tomotopy: skipped")
    for name in rust_ports.PORTS:
        if arguments.ports_cap > 0 and rust_ports.installed(name):
            print(name)
            curves[name] = rust_ports.curve(trial, name, arguments.iterations, arguments.ports_cap * seconds)
        else:
            print(f"{name}: skipped")
    for programs in arguments.warplda:
        name = f"WarpLDA, {programs.name}"
        print(name)
        curves[name] = warplda.curve(trial, programs, level, arguments.warplda_cap * seconds)
    return level, curves


def print_table(curves: Curves, level: float) -> None:
    ours = seconds_to_reach(curves["Lyre"], level)
    print(f"\nTo perplexity {level:.0f}:")
    print(f"{'trainer':24}{'seconds':>10}{'over Lyre':>11}{'whole':>10}   last point")
    for name, curve in curves.items():
        seconds, last = seconds_to_reach(curve, level), curve[-1]
        bound = "" if seconds else ">"
        taken = seconds or last.seconds
        ratio = f"{bound}{taken / ours:.1f}" if ours else "-"
        ending = f"{last.perplexity:.0f} at iteration {last.iteration}"
        whole = f"{bound}{taken + last.outside:.1f}"
        print(f"{name:24}{f'{bound}{taken:.1f}':>10}{ratio:>11}{whole:>10}   {ending}")


def draw(curves: Curves, level: float, title: str, path: Path) -> None:
    from matplotlib.figure import Figure  # Late, so that the figures are printed even without it.

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    lowest = min(point.perplexity for curve in curves.values() for point in curve)
    highest = level * 1.4
    for name, curve in curves.items():
        times, perplexities = [point.seconds for point in curve], [point.perplexity for point in curve]
        axes.plot(
            times,
            perplexities,
            marker="o",
            markersize=4,
            label=name if min(perplexities) < highest else f"{name}, above {highest:.0f}",
            linewidth=2.5 if name == "Lyre" else 1.2,
        )
    axes.axhline(level, color="grey", linestyle=":", label=f"level, {level:.0f}")
    axes.set(xlabel="seconds of training on one core", ylabel="held-out perplexity", title=title)
    axes.set(xlim=(0, None), ylim=(lowest * 0.96, highest))
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = parse_arguments()
    # Children inherit this, which also keeps Java's helper threads on the one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    corpus = UciCorpus.beside(arguments.corpus)
    scorer = Scorer(corpus, UciCorpus.beside(arguments.held_out))
    usual_alpha = 5 / arguments.topics if arguments.learn_priors else default_alpha(arguments.topics)
    alpha = arguments.alpha or usual_alpha
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus.write_lines(folder / "lines.txt")
        trial = Trial(
            corpus,
            folder / "lines.txt",
            scorer,
            arguments.topics,
            alpha,
            arguments.beta,
            folder,
            arguments.learn_priors,
        )
        level, curves = race(trial, arguments)

    print_table(curves, level)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    points = {name: [dataclasses.asdict(point) for point in curve] for name, curve in curves.items()}
    Path(f"{arguments.output}.json").write_text(json.dumps({"level": level, "curves": points}, indent=1))
    draw(
        curves, level, f"{corpus.docword.name}, {arguments.topics:,} topics", Path(f"{arguments.output}.png")
    )


if __name__ == "__main__":
    main()
