"""How fast PLSI's EM is: beside scikit-learn, and on a GPU beside its memory and its host's processors."""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.corpora import UciCorpus, open_text
from bench.lyre_runs import DEFAULT_PROGRAM, LyreRun
from bench.trial import run

TOPICS = 128
AGREEMENT = 1e-4
CELL_BYTES = 8


@dataclass
class Bench:
    lyre: Path
    corpus: UciCorpus
    topics: int
    folder: Path

    def train(self, iterations: int, device: str, threads: int) -> LyreRun:
        settings = ("model.type=plsi", f"train.device={device}", f"train.threads={threads}")
        output = Path(tempfile.mkdtemp(dir=self.folder))
        trained = LyreRun(self.lyre, output, self.corpus, self.topics, 0.1, settings=settings).train(
            iterations
        )
        print(f"Lyre, {device}, {threads} threads: {1000 * iteration_seconds(trained):.2f} ms", flush=True)
        return trained

    def nmf(self) -> None:
        """Multiplicative updates under Kullback-Leibler loss fit the same model."""
        from scipy.sparse import csr_matrix
        from sklearn import __version__
        from sklearn.decomposition import NMF
        from threadpoolctl import threadpool_limits

        own = iteration_seconds(self.train(10, "cpu", 1))
        with open_text(self.corpus.docword) as file:
            documents, words, counts = np.loadtxt(file, dtype=np.int32, skiprows=3).T
        matrix = csr_matrix((counts.astype(np.float32), (documents - 1, words - 1)))
        seconds = []
        for iterations in (1, 3):
            peer = NMF(self.topics, init="random", solver="mu", beta_loss=1, max_iter=iterations, tol=0)
            with threadpool_limits(1), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                start = time.perf_counter()
                peer.fit(matrix)
                seconds.append(time.perf_counter() - start)
        # The difference leaves out its start and its final loss.
        each = (seconds[1] - seconds[0]) / 2
        print(f"scikit-learn {__version__}: {1000 * each:.0f} ms, {each / own:.1f} times as long")

    def gpu(self) -> None:
        print(run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).strip())
        cores = len(os.sched_getaffinity(0))
        on_gpu = self.train(200, "cuda", cores)
        seconds = iteration_seconds(on_gpu)
        with open_text(self.corpus.docword) as file:
            cells = [int(file.readline()) for _ in range(3)][2]
        bandwidth = float(run([self.lyre.parent / "bench" / "bench_gpu_bandwidth"]))
        print(f"{cells} non-zeros, {bandwidth / 1e9:.0f} GB/s, {on_gpu.record()['peak_device_bytes']} bytes")
        for rows, reading in (2, "its word's row and its document's"), (1, "one row"):
            limit = rows * cells * (4 * self.topics + CELL_BYTES) / bandwidth
            print(f"  if a non-zero reads {reading}: {1000 * limit:.2f} ms, so {limit / seconds:.0%} of that")

        for threads, iterations in (1, 10), (cores, 50):
            on_cpu = self.train(iterations, "cpu", threads)
            likelihoods = zip(*(each.column("loglik_per_token") for each in (on_cpu, on_gpu)), strict=False)
            gap = max(abs(cpu - gpu) for cpu, gpu in likelihoods)
            print(f"  {iteration_seconds(on_cpu) / seconds:.0f} times as long; likelihoods within {gap:.1e}")
            if gap > AGREEMENT:
                raise SystemExit("the CPU and the GPU disagree")


def iteration_seconds(trained: LyreRun) -> float:
    return statistics.median(np.diff(trained.column("train_seconds")).tolist())


def main() -> None:
    parts = {part.__name__: part for part in (Bench.nmf, Bench.gpu)}
    parser = argparse.ArgumentParser(prog="python3 -m bench.plsi", description=__doc__)
    add = parser.add_argument
    add("part", choices=parts)
    add("corpus", type=Path, help="docword.NAME.txt, with vocab.NAME.txt beside it")
    add("--topics", type=int, default=TOPICS)
    add("--lyre", type=Path, default=DEFAULT_PROGRAM)
    arguments = parser.parse_args()
    corpus = UciCorpus.beside(arguments.corpus)
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](Bench(arguments.lyre, corpus, arguments.topics, Path(scratch)))


if __name__ == "__main__":
    main()
