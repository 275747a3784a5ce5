"""How fast a GPU trains, how well, and how much. Run nothing else on the machine."""

import argparse
import itertools
import math
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import plsi
from bench.corpora import UciCorpus
from bench.lyre_runs import DEFAULT_PROGRAM, LyreRun, default_alpha
from bench.scaling import mpirun
from bench.scoring import Scorer
from bench.trial import run

ITERATIONS = 200
HEADLINE_TOPICS = 1024
TIME_LIMITS = (0.5, 0.7)
GIGA = 1e9


def perplexity(trained: LyreRun, held_out: Path | None) -> str:
    if held_out is None:
        return "-"
    scorer = Scorer(trained.corpus, UciCorpus.beside(held_out))
    return f"{scorer.perplexity(trained.counts(), trained.alpha, trained.beta):.0f}"


def bytes_for_token(trained: LyreRun) -> float:
    """What a draw moves if no cache helps: its document's 16-bit counts and place, in 32-byte sectors, and
    10 bytes of its own. A document's length follows from the share that its listed topics leave over."""
    tokens = moved = 0.0
    with (trained.folder / "doc-topics.tsv").open(encoding="utf-8") as file:
        for line in itertools.islice(file, 1, None, 20):
            shares = [float(pair.partition(":")[2]) for pair in line.partition("\t")[2].split()]
            absent = trained.topics - len(shares)
            length = trained.alpha * (absent / (1 - sum(shares)) - trained.topics) if absent else len(shares)
            tokens += length
            moved += length * (32 * math.ceil(len(shares) / 16) + 32 + 10)
    return moved / tokens


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.numbers = itertools.count()

    def generated(self, tokens: str, words: str) -> UciCorpus:
        folder = self.folder / f"corpus-{tokens}"
        if not folder.exists():
            run([self.arguments.lyre, "generate", "--output", folder, "--tokens", tokens, "--words", words])
        return UciCorpus(folder / "docword.txt", folder / "vocab.txt")

    def run(self, topics: int, *settings: str, ranks: int = 1, corpus: UciCorpus | None = None) -> LyreRun:
        given = self.arguments.corpus
        corpus = corpus or (UciCorpus.beside(given) if given else self.generated("4e7", "1e5"))
        return LyreRun(
            *(self.arguments.lyre, self.folder / f"run{next(self.numbers)}", corpus),
            *(topics, default_alpha(topics)),
            settings=("train.device=cuda", "train.threads=auto", "train.evaluate_every=0", *settings),
            launcher=mpirun(ranks) if ranks > 1 else (),
        )

    def report(self, runs: dict[str, LyreRun], held_out: Path | None) -> None:
        """Scores the runs once all are timed."""
        layout = "{:28}{:>11}{:>9}{:>12}{:>12}{:>12}"
        print(layout.format("", "iterations", "seconds", "G tokens/s", "device MiB", "perplexity"))
        with ProcessPoolExecutor() as pool:
            scores = pool.map(perplexity, runs.values(), itertools.repeat(held_out))
            for (name, trained), score in zip(runs.items(), scores, strict=True):
                record, seconds = trained.record(), trained.seconds()
                rate = record["tokens"] * record["iterations"] / seconds / GIGA
                figures = (f"{seconds:.3f}", f"{rate:.2f}", f"{record['peak_device_bytes'] / 2**20:.1f}")
                print(layout.format(name, record["iterations"], *figures, score), flush=True)

    def speed(self) -> None:
        whole = self.run(HEADLINE_TOPICS).train(ITERATIONS)
        runs = {f"K={HEADLINE_TOPICS}": whole}
        for limit in TIME_LIMITS:
            if iterations := sum(seconds <= limit for seconds in whole.column("train_seconds")):
                runs[f"  stopped at {limit} s"] = self.run(HEADLINE_TOPICS).train(iterations)
        runs["  in 128 MiB"] = self.run(HEADLINE_TOPICS, "train.device_memory=128MiB").train(ITERATIONS)
        runs["  2 ranks on the card, rtt"] = self.run(HEADLINE_TOPICS, ranks=2).train(ITERATIONS)
        runs |= {f"K={topics}": self.run(topics).train(ITERATIONS) for topics in (100, 10_000)}
        self.report(runs, self.arguments.held_out)

        rate = whole.column("tokens_per_second")[-1]
        bandwidth = float(run([self.arguments.lyre.parent / "bench" / "bench_gpu_bandwidth"]))
        each = bytes_for_token(whole)
        print(
            f"Last iteration at K={HEADLINE_TOPICS}: {rate / GIGA:.1f} G tokens/s, "
            f"{rate * each / bandwidth:.0%} of the memory limit "
            f"({each:.0f} bytes a token at {bandwidth / GIGA:.0f} GB/s)"
        )
        for threads, iterations in ((1, 1), (len(os.sched_getaffinity(0)), 4)):
            on_cpu = self.run(HEADLINE_TOPICS, "train.device=cpu", f"train.threads={threads}")
            shutil.copytree(whole.folder, on_cpu.folder)
            cpu_rate = on_cpu.train(ITERATIONS + iterations).column("tokens_per_second")[-1]
            print(f"The same run continued on {threads} CPU threads: {cpu_rate / GIGA:.3f} G tokens/s")

    def quality(self) -> None:
        topics = self.arguments.topics
        runs = {
            "GPU": self.run(topics),
            "CPU": self.run(topics, "train.device=cpu"),
            "2 ranks on the card, rtt": self.run(topics, ranks=2),
            "  lgs, 4 rounds": self.run(topics, "train.schedule=lgs", "train.rounds=4", ranks=2),
        }
        self.report({name: each.train(ITERATIONS) for name, each in runs.items()}, self.arguments.held_out)

    def scale(self) -> None:
        """Needs 20 GB each of disk and host memory."""
        large = self.run(10_000, "train.device_memory=8GiB", corpus=self.generated("1e9", "1e6"))
        self.report({"1e9 tokens, 1e6 words, K=1e4": large.train(20)}, None)

    def plsi(self) -> None:
        given = self.arguments.corpus
        corpus = UciCorpus.beside(given) if given else self.generated("4e7", "1e5")
        plsi.Bench(self.arguments.lyre, corpus, plsi.TOPICS, self.folder).gpu()


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        part.__name__: part for part in (Bench.speed, Bench.quality, Bench.scale, Bench.plsi)
    }
    parser = argparse.ArgumentParser(prog="python3 -m bench.gpu", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="+", choices=parts)
    add(
        "--corpus", type=Path, help="docword.NAME.txt, with vocab.NAME.txt beside it; or else a generated one"
    )
    add("--held-out", type=Path, help="likewise; adds perplexity")
    add("--topics", type=int, default=1000, help="for the part `quality`")
    add("--keep", type=Path, help="a new folder to leave the runs in")
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    arguments = parser.parse_args()
    print(run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).strip())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.keep:
            arguments.keep.mkdir(parents=True)
        bench = Bench(arguments, arguments.keep or Path(scratch))
        for name in arguments.parts:
            print(f"== {name}", flush=True)
            parts[name](bench)


if __name__ == "__main__":
    main()
