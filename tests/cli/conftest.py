"""Fixtures for tests of the command. LYRE names the program, and LYRE_DATA the public corpora."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMP_WAIT_POLICY": "passive",
    "ASAN_OPTIONS": "detect_leaks=0",
}


class Lyre:
    """Runs the program in one folder: lyre("train", "config.yaml", ranks=3, status=2)."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.environment = {**os.environ, **ENVIRONMENT}

    def command(self, *arguments, ranks=1):
        launcher = ["mpirun", "-np", str(ranks), "--oversubscribe", "--bind-to", "none"] if ranks > 1 else []
        return [*launcher, str(self.program), *map(str, arguments)]

    def __call__(self, *arguments, ranks=1, status=0, stdin="", timeout=300):
        command = self.command(*arguments, ranks=ranks)
        # Unlike Python's own timeout, this one lets mpirun end its ranks.
        result = subprocess.run(
            ["timeout", "--kill-after=10", str(timeout), *command],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        assert result.returncode == status, f"{' '.join(command)}\n{result.stdout}\n{result.stderr}"
        return result


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("LYRE", ROOT / "build" / "lyre")).resolve()
    assert path.is_file(), f"{path} is not built; run scripts/build"
    return path


@pytest.fixture
def lyre(program, tmp_path):
    """The program, working in the test's own tmp_path."""
    return Lyre(program, tmp_path)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("LYRE_DATA"):
        pytest.skip("LYRE_DATA does not name a folder of public corpora")
    return Path(os.environ["LYRE_DATA"]).resolve()


@pytest.fixture(scope="session")
def sample(program, tmp_path_factory):
    """The folder of `lyre generate --sample`. It is shared, so give each run an output of its own."""
    folder = tmp_path_factory.mktemp("sample")
    Lyre(program, folder)("generate", "--sample", "--output", folder)
    return folder


@pytest.fixture(scope="session")
def articles(program, sample, tmp_path_factory):
    """A shared folder with articles.csv, new-articles.csv, and a run on the first with a tenth held out."""
    folder = tmp_path_factory.mktemp("articles")
    subprocess.run([sys.executable, ROOT / "scripts/practice_articles.py", sample], cwd=folder, check=True)
    corpus = ["corpus.path=articles.csv", "corpus.metadata_columns=year,title", "corpus.held_out=0.1"]
    training = ["model.topics=8", "train.iterations=60", "train.threads=1", "train.device=cpu"]
    Lyre(program, folder)("train", *corpus, *training, "output=run")
    return folder
