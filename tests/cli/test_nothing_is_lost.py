"""Slips of the hand: an output that names an input, a copied run, a closed terminal."""

import os
import shutil
import signal
import subprocess
import time
from itertools import product
from pathlib import Path

import pytest
from conftest import Lyre
from runs import messages, record, snapshot

SMALL = ["corpus.min_documents=1", "model.topics=2", "train.threads=1", "train.device=cpu"]
TRAIN = ["train", *SMALL, "train.iterations=2"]
KEYS = ["export", "run", "--format", "mallet-topic-keys", "--output"]
TABLE = "id,label,text\n" + "".join(
    f"a{row},food,bakers knead dough\nb{row},sky,comets pass planets\n" for row in range(10)
)
FILES = {
    "posts.csv": TABLE,
    "held.csv": TABLE,
    "stop.txt": "pass\n",
    "new/a.csv": TABLE,
    "new/b.csv": TABLE,
    "letters/a.txt": "bakers knead dough",
    "letters/b.txt": "comets pass planets",
    "docword.a.txt": "2\n2\n2\n1 1 2\n2 2 1\n",
    "vocab.a.txt": "dough\ncomets\n",
    "study/topics.tsv": TABLE.replace(",", "\t"),
    "study/sweep.tsv": TABLE.replace(",", "\t"),
    "own/config.yaml": "corpus: {path: ../posts.csv}\noutput: .\n",
    "study/checkpoint/state-000001/posts.csv": TABLE,
    "sweep.tsv": "topics\n",
    "results.tsv": "earlier\n",
}


@pytest.fixture(scope="module")
def original(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    inputs = ["corpus.path=posts.csv", "corpus.held_out=held.csv", "corpus.stopwords=stop.txt"]
    Lyre(program, folder)(*TRAIN, *inputs, "output=run")
    shutil.copytree(folder / "run", folder / "other")
    (folder / "latest.tsv").symlink_to("results.tsv")
    (folder / "corpus-link").symlink_to("posts.csv")
    (folder / "model-link").symlink_to("other/model.lyre")
    return folder


@pytest.fixture
def project(original, tmp_path):
    """A copy, whose runs still name the original's files."""
    shutil.copytree(original, tmp_path, symlinks=True, dirs_exist_ok=True)
    return tmp_path


SLIPS = {
    "infer run new/*.csv --output new/b.csv": "input of this command",
    "infer run letters --output letters/b.txt": "input of this command",
    "infer run docword.a.txt --output vocab.a.txt": "input of this command",
    "infer run/model.lyre new/a.csv --output posts.csv": "input of the run",
    "report run --output corpus-link": "input of the run",
    "report run --output missing/../posts.csv": "input of the run",
    "report run --output stop.txt": "input of the run",
    "report run --output own/config.yaml": "may be the config of a run",
    "report run --output sweep.tsv": "belongs to the run's sweep",
    "export run --format npz --output held.csv": "input of the run",
    "export run --format npz --output model-link": "belongs to the run",
    "export run --format npz --output other/topic-names.tsv": "belongs to the run",
    "export run --format npz --output other/checkpoint/identity": "belongs to the run",
    "import corpus.path=docword.a.txt --output vocab.a.txt --overwrite": "input of this command",
    "import own/config.yaml --output own/config.yaml --overwrite": "input of this command",
    "generate --sample --output other --overwrite": "belongs to the run",
    "train own/config.yaml --overwrite": "input of this command",
    "train corpus.path=posts.csv output=other/checkpoint/state-000009": "belongs to the run",
    "sweep corpus.path=study/sweep.tsv output=study": "input of this command",
}
SLIPS_ON_RANKS = {
    "train corpus.path=study/checkpoint/state-000001/posts.csv output=study --overwrite": "input of this",
    "train corpus.path=study/topics.tsv output=study --overwrite": "input of this command",
    "predict fit run posts.csv --target label --output other/model.lyre": "belongs to the run",
}


@pytest.mark.parametrize(("ranks", "slips"), [(1, SLIPS | SLIPS_ON_RANKS), (3, SLIPS_ON_RANKS)])
def test_no_input_and_no_part_of_a_run_is_replaced(lyre, project, ranks, slips):
    before = snapshot(project)
    for command, cause in slips.items():
        (message,) = messages(lyre(*command.split(), ranks=ranks, status=2))
        assert cause in message, command
    assert snapshot(project) == before


def test_standard_input_may_be_the_output(lyre, project):
    with (project / "new/a.csv").open() as table:
        command = lyre.command("infer", "run", "-", "--output", "new/a.csv")
        assert subprocess.run(command, cwd=project, stdin=table, check=False).returncode == 2
    assert (project / "new/a.csv").read_text() == TABLE


def test_earlier_results_are_replaced_whole_or_not_at_all(lyre, project):
    results = project / "results.tsv"
    results.chmod(0o600)
    (project / "broken.csv").write_text(TABLE + 'x,food,"never closed\n')
    names = sorted(project.iterdir())
    lyre("infer", "run", "broken.csv", "--output", "latest.tsv", status=2)
    assert results.read_text() == "earlier\n"
    lyre("infer", "run", "new/a.csv", "--output", "latest.tsv")
    assert (project / "latest.tsv").is_symlink() and results.read_text().count("\n") == 21
    assert results.stat().st_mode & 0o777 == 0o600
    assert sorted(project.iterdir()) == names
    for _ in range(2):
        lyre(*KEYS, "run/keys.txt")


def test_of_two_commands_that_write_one_name_the_later_wins_whole(lyre, project):
    command = lyre.command("infer", "run", "-", "corpus.format=csv", "--output", "latest.tsv")
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, text=True) as slow:
        # More than a pipe holds, so it is at work by the end of this.
        slow.stdin.write(TABLE + "c,food,bakers knead dough\n" * 100_000)
        slow.stdin.flush()
        lyre("infer", "run", "new/a.csv", "--output", "results.tsv")
        assert (project / "results.tsv").read_text().count("\n") == 21
    assert slow.returncode == 0
    assert (project / "results.tsv").read_text().count("\n") == 100_021


def test_standard_output_is_not_truncated(lyre, project):
    keys = lyre(*KEYS, "/dev/stdout").stdout
    script = '{ echo first; "$@" /dev/stdout; echo last; } >all.txt; "$@" /dev/fd/3 3>>all.txt'
    subprocess.run(["bash", "-ec", script, "bash", *lyre.command(*KEYS)], cwd=project, check=True)
    assert (project / "all.txt").read_text() == f"first\n{keys}last\n{keys}"


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_runs_config_means_its_own_folder(lyre, original, project, ranks):
    before = snapshot(original)
    (project / "run").rename(project / "moved")
    assert (
        "resuming from iteration 2"
        in lyre("train", "moved/config.yaml", "train.iterations=4", ranks=ranks).stderr
    )
    assert record(project / "moved")["iterations"] == 4
    assert snapshot(original) == before and not (project / "run").exists()


def test_inputs_that_moved_with_a_run_are_found(lyre, project):
    lyre(*TRAIN, "corpus.path=new/*.csv", "output=new/run")
    (project / "new").rename(project / "old")
    assert "resuming from iteration 2" in lyre("train", "old/run/config.yaml", "train.iterations=3").stderr


@pytest.mark.parametrize(
    ("corpus", "output", "ranks"),
    [("letters", "letters/run", 3), ("letters/*", "letters/run", 1), ("letters", "letters", 1)],
)
def test_a_run_inside_its_corpus_goes_on(lyre, project, corpus, output, ranks):
    command = [*TRAIN, f"corpus.path={corpus}", f"output={output}"]
    lyre(*command)
    (message,) = messages(lyre("report", output, "--output", "letters/report.html", status=2))
    assert "would join the run's corpus" in message
    if output != corpus:
        lyre("report", output, "--output", f"{output}/report.html")
    assert "resuming from iteration 2" in lyre(*command, "train.iterations=3", ranks=ranks).stderr
    assert record(project / output)["documents"] == 2


@pytest.mark.parametrize(
    ("mishap", "nohup", "ranks"),
    [*product(["hang-up", "broken pipe"], [False, True], [1]), ("hang-up", False, 3)],
)
def test_a_lost_terminal_leaves_a_checkpoint_or_is_outlived(lyre, project, mishap, nohup, ranks):
    command = lyre.command(
        *TRAIN, "train.iterations=100000000", "corpus.path=posts.csv", "output=long", ranks=ranks
    )
    trace, deadline = project / "long/trace.csv", time.monotonic() + 120
    with subprocess.Popen(
        command,
        cwd=project,
        env=lyre.environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL),
    ) as job:

        def await_iterations():
            size = trace.stat().st_size if trace.exists() else 0
            while not trace.exists() or trace.stat().st_size < size + 2000:
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)

        try:
            if mishap == "broken pipe":
                job.stderr.close()
            else:
                await_iterations()
                children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
                os.kill(int(children[-1]) if ranks > 1 else job.pid, signal.SIGHUP)
            if nohup:
                await_iterations()
                job.terminate()
            assert job.wait(120) == 75
        finally:
            job.kill()
    assert record(project / "long")["status"] == "stopped"
