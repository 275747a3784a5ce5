#!/usr/bin/env python3
"""Kills training at random moments, and checks that each run resumes to the same bytes as an unbroken one."""

import argparse
import contextlib
import csv
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ITERATIONS = 60
SCHEDULES = [("rtt", 1), ("lgs", 4), ("allreduce", 1), ("lgs", 1)]


@dataclass
class Job:
    lyre: str
    ranks: int
    settings: list[str]
    run: Path

    def command(self) -> list[str]:
        launcher = ["mpirun", "-np", str(self.ranks), "--oversubscribe", "--bind-to", "none"]
        return [
            *(launcher if self.ranks > 1 else []),
            self.lyre,
            "train",
            *self.settings,
            f"output={self.run}",
        ]

    def finish(self) -> dict[str, object]:
        """Trains to the end, and returns all that must not depend on kills."""
        log = quietly(self.command())
        if "warning: " + str(self.run) in log:
            sys.exit(f"a kill damaged a file:\n{log}")
        state = self.run.with_name("state.txt")
        quietly([self.lyre, "export", str(self.run), "--format", "mallet-state", "--output", str(state)])
        files = [state, *(self.run / name for name in ["model.lyre", "topics.tsv", "doc-topics.tsv"])]
        with (self.run / "trace.csv").open() as trace:
            rows = [
                (row["iteration"], row["model_nonzeros"], row["loglik_per_token"])
                for row in csv.DictReader(trace)
            ]
        return {"trace.csv": rows, **{file.name: file.read_bytes() for file in files}}

    def writing_checkpoint(self) -> bool:
        folders = sorted(self.run.glob("checkpoint/state-*"))
        return bool(folders) and not (folders[-1] / "manifest").exists()

    def kill_after(self, seconds: float, inside_checkpoint: bool) -> str | None:
        """Returns when the kill fell, or None if the run had finished by then."""
        shutil.rmtree(self.run, ignore_errors=True)
        with subprocess.Popen(self.command(), stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not self.run.exists():
                time.sleep(0.001)
            members = [*children(process.pid), process.pid]
            time.sleep(seconds)
            while inside_checkpoint and process.poll() is None and not self.writing_checkpoint():
                time.sleep(0.0002)
            if process.poll() is not None:
                return None
            for member in members:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)
        if self.writing_checkpoint():
            return "inside a checkpoint write"
        if not any(self.run.glob("checkpoint/state-*")):
            return "before the first checkpoint"
        if '"finished"' in (self.run / "run.json").read_text():
            return None
        sampled = len((self.run / "trace.csv").read_text().splitlines()) > ITERATIONS
        return "while saving the results" if sampled else "between checkpoints"


def children(process: int) -> list[int]:
    return list(map(int, subprocess.run(["pgrep", "-P", str(process)], capture_output=True).stdout.split()))


def quietly(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with {result.returncode}:\n{result.stderr}")
    return result.stderr


def soak(job: Job, kills: int, draw: random.Random) -> Counter[str]:
    shutil.rmtree(job.run, ignore_errors=True)
    started = time.monotonic()
    unbroken = job.finish()
    longest = time.monotonic() - started
    moments: Counter[str] = Counter()
    while moments.total() < kills:
        delay = draw.uniform(0, longest)
        moment = job.kill_after(delay, inside_checkpoint=moments.total() % 3 == 0)
        if moment is None:
            longest = (longest + delay) / 2
            continue
        resumed = job.finish()
        if differing := [name for name in unbroken if resumed[name] != unbroken[name]]:
            sys.exit(f"after a kill {moment}, {' '.join(job.command())} gave other {', '.join(differing)}")
        moments[moment] += 1
    return moments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lyre", default=str(Path(__file__).resolve().parents[1] / "build/lyre"))
    parser.add_argument("--kills", type=int, default=100, help="shared among four schedules")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1, help="of the moments")
    options = parser.parse_args()

    draw = random.Random(options.seed)
    moments: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        # A killed mpirun leaves its own files behind.
        os.environ.update(TMPDIR=scratch, OMPI_MCA_btl_vader_backing_directory=scratch)
        quietly([options.lyre, "generate", "--output", scratch, "--tokens", str(options.tokens)])
        for number, (schedule, rounds) in enumerate(SCHEDULES[: options.kills]):
            settings = [
                f"corpus.path={scratch}/docword.txt",
                "model.topics=30",
                f"train.iterations={ITERATIONS}",
            ]
            settings += [f"train.schedule={schedule}", f"train.rounds={rounds}", "train.checkpoint_every=7"]
            settings += [f"train.threads={options.threads}", "train.device=cpu"]
            job = Job(options.lyre, options.ranks, settings, Path(scratch) / "run")
            moments += soak(job, len(range(number, options.kills, len(SCHEDULES))), draw)
    print(f"{moments.total()} killed runs resumed to the same bytes")
    for moment, count in moments.most_common():
        print(f"{count:5} {moment}")


if __name__ == "__main__":
    main()
