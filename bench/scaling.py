"""How training scales: with cores, over a slow network, and with the size of the corpus. Run nothing else."""

import argparse
import itertools
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.corpora import UciCorpus, open_text
from bench.lyre_runs import DEFAULT_PROGRAM, LyreRun, default_alpha
from bench.scoring import Scorer

SIMULATED_HOSTS = Path(__file__).resolve().parent.parent / "scripts" / "simulate-hosts"
MEGA = 1e6


def mpirun(ranks: int) -> list[object]:
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun", *as_root, "-np", ranks, "--oversubscribe", "--bind-to", "none"]


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.corpus = UciCorpus.beside(arguments.corpus)
        self.numbers = itertools.count()

    def run(
        self, *settings: str, launcher: Sequence[object] = (), corpus: UciCorpus | None = None
    ) -> LyreRun:
        topics = self.arguments.topics
        folder = self.folder / f"run{next(self.numbers)}"
        return LyreRun(
            *(self.arguments.lyre, folder, corpus or self.corpus, topics, default_alpha(topics)),
            settings=settings,
            launcher=launcher,
        )

    def cores(self) -> None:
        """The three go on in turns, so that a drift in the machine's speed falls on all alike."""
        cores = self.arguments.cores
        runs = {
            "1 thread": self.run(),
            f"{cores} threads": self.run(f"train.threads={cores}"),
            f"{cores} ranks, rtt": self.run(launcher=mpirun(cores)),
        }
        stages = [[0.0] * len(runs)]
        for stage in range(1, 6):
            stages.append(
                [run.train(self.arguments.iterations * stage // 5).seconds() for run in runs.values()]
            )
        scorer = Scorer(self.corpus, UciCorpus.beside(self.arguments.held_out))
        for index, (name, run) in enumerate(runs.items()):
            gains = [
                (after[0] - before[0]) / (after[index] - before[index])
                for before, after in itertools.pairwise(stages)
            ]
            print(
                f"{name:14}{run.seconds():7.1f} s, {statistics.median(gains):.2f} times as fast "
                f"(median of 5), perplexity {scorer.perplexity(run.counts(), run.alpha, run.beta):.0f}"
            )

    def network(self) -> None:
        """Needs root. Each of the two hosts sends half the bytes, over a link of its own."""
        megabits = self.arguments.megabits
        launcher = [SIMULATED_HOSTS, 2, f"{megabits}mbit"]
        layout = "{:24}{:>8}{:>9}{:>7}{:>17}{:>9}{:>12}"
        print(layout.format("", "seconds", "compute", "wire", "over the larger", "MB sent", "B/non-zero"))
        for settings in ("schedule=rtt", "schedule=rtt slices=1", "schedule=lgs", "schedule=allreduce"):
            run = self.run(*(f"train.{setting}" for setting in settings.split()), launcher=launcher).train(30)
            sent, compute = run.column("bytes_sent"), run.column("compute_seconds")
            wire = [count / 2 * 8 / (megabits * MEGA) for count in sent]
            excess = run.seconds() / sum(map(max, compute, wire)) - 1
            # Under rtt each non-zero moves once for each rank.
            each = f"{sum(sent) / (2 * sum(run.column('model_nonzeros'))):.2f}" if "rtt" in settings else ""
            times = (f"{seconds:.2f}" for seconds in (run.seconds(), sum(compute), sum(wire)))
            print(layout.format(settings, *times, f"{excess:.1%}", f"{sum(sent) / MEGA:.0f}", each))

    def size(self) -> None:
        for copies in (1, 10):
            corpus = self.corpus if copies == 1 else repeat_documents(self.corpus, copies, self.folder)
            run = self.run(corpus=corpus).train(self.arguments.iterations // 5)
            record = run.record()
            tokens, peak = record["tokens"], record["peak_rss_bytes"]
            print(
                f"{tokens:,} tokens: loaded in {record['load_seconds']:.2f} s, "
                f"{run.seconds() / record['iterations'] / tokens * 1e9:.1f} ns a token, "
                f"peak {peak / MEGA:.0f} MB or {peak / tokens:.1f} bytes a token"
            )
            shutil.rmtree(run.folder)

    def evaluation(self) -> None:
        """Compares the time outside training, since that of training varies by more than evaluating takes."""
        held_out = f"corpus.held_out={self.arguments.held_out}"
        outside = 0.0
        for settings in (["train.evaluate_every=0"], [], [held_out]):
            start = time.perf_counter()
            seconds = self.run(*settings).train(self.arguments.iterations).seconds()
            rest = time.perf_counter() - start - seconds
            outside = outside or rest
            name = ("likelihood and perplexity" if settings == [held_out] else "likelihood") + " every 10"
            added = f"{name} adds {(rest - outside) / seconds:.1%}" if rest != outside else "no evaluation"
            print(f"{seconds:.1f} s of training and {rest:.2f} s of the rest: {added}")


def repeat_documents(corpus: UciCorpus, copies: int, folder: Path) -> UciCorpus:
    with open_text(corpus.docword) as file:
        documents, words, entries = (int(file.readline()) for _ in range(3))
        lines = (line.partition(" ") for line in file if line.strip())
        bodies = [
            (int(d), [rest for _, _, rest in group]) for d, group in itertools.groupby(lines, lambda x: x[0])
        ]
    path = folder / "docword.repeated.txt"
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{documents * copies}\n{words}\n{entries * copies}\n")
        for copy, (document, rests) in itertools.product(range(copies), bodies):
            prefix = f"{copy * documents + document} "
            file.write(prefix + prefix.join(rests).rstrip() + "\n")
    return UciCorpus(path, corpus.vocab)


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        part.__name__: part for part in (Bench.cores, Bench.network, Bench.size, Bench.evaluation)
    }
    parser = argparse.ArgumentParser(prog="python3 -m bench.scaling", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="docword.NAME.txt, with vocab.NAME.txt beside it")
    add("held_out", type=Path, help="likewise")
    add("parts", nargs="+", choices=parts)
    add("--topics", type=int, default=1000)
    add("--iterations", type=int, default=50)
    add("--cores", type=int, default=2)
    add("--megabits", type=int, default=500, help="each simulated host's link, a second")
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        for name in arguments.parts:
            print(f"== {name}", flush=True)
            parts[name](bench)


if __name__ == "__main__":
    main()
