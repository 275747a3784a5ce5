"""The batch scripts on a real Slurm, and a link that is cut. Both need root, for their private networks."""

import shutil
import subprocess

import pytest
from runs import ROOT, check_run, random_corpus, record, results

PRELUDE = """
set -eu
await() { until "$@"; do sleep 0.1; done; }
is() { [ "$(scontrol show job "$1" | grep -o 'JobState=[A-Z]*')" = "JobState=$2" ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }
"""


def require(*programs):
    if missing := [program for program in ["unshare", "ip", *programs] if not shutil.which(program)]:
        pytest.skip(f"not installed: {' '.join(missing)}")
    if subprocess.run(["unshare", "--net", "ip", "link", "add", "probe", "type", "bridge"]).returncode != 0:
        pytest.skip("this user cannot make a private network")


def run_briefly(lyre, *command):
    environment = {**lyre.environment, "PATH": f"{lyre.program.parent}:{lyre.environment['PATH']}"}
    command = ("timeout", "--signal=KILL", "240", *command)
    return subprocess.run(command, cwd=lyre.folder, env=environment, capture_output=True, text=True)


def on_slurm(lyre, script, *arguments):
    require("slurmctld", "slurmd", "sbatch", "munged")
    shell = ["bash", "-c", PRELUDE + script, ROOT / "scripts/slurm", *arguments]
    result = run_briefly(lyre, ROOT / "tests/support/with-slurm", "slurm", *shell)
    logs = "".join(path.read_text() for path in sorted(lyre.folder.glob("slurm-*.out")))
    assert result.returncode == 0, result.stdout + result.stderr + logs
    return logs


def test_a_batch_job_is_signalled_requeued_and_finished(lyre, tmp_path):
    """The run is endless until the config, which the requeued job reads afresh, gives it an end."""
    settings = [setting for setting in random_corpus(tmp_path) if "threads" not in setting]
    (tmp_path / "my config.yaml").write_text("train: {iterations: 100000000}\noutput: run\n")
    script = """
        job=$(sbatch --parsable --nodes=2 "$0/train.sbatch" "my config.yaml" "$@" --overwrite)
        await test -e run/run.json
        scancel --batch --signal=USR1 "$job"
        await grep -q stopped run/run.json
        printf 'train: {iterations: %d}\noutput: run\n' $(($(wc -l <run/trace.csv) + 4)) >"my config.yaml"
        await queue_is_empty
        is "$job" COMPLETED
    """
    log = on_slurm(lyre, script, *settings)
    facts = record(tmp_path / "run")
    assert (facts["status"], facts["ranks"], facts["threads"]) == ("finished", 2, 2)
    assert f"stopped with a checkpoint at iteration {facts['iterations'] - 5} " in log
    assert f"resuming from iteration {facts['iterations'] - 5}\n" in log
    check_run(lyre, "run")
    lyre("train", "my config.yaml", *settings, "train.threads=2", "output=unbroken", ranks=2)
    assert results(tmp_path / "run") == results(tmp_path / "unbroken")


def test_the_array_the_gpu_script_and_a_cancelled_job(lyre, tmp_path):
    script = """
        job=$(sbatch --parsable --ntasks=2 "$0/train.sbatch" "$@" train.iterations=100000000 output=cancelled)
        await test -e cancelled/run.json
        scancel "$job"
        await queue_is_empty
        is "$job" CANCELLED
        sbatch --array=2,7 "$0/compare.sbatch" "$@" train.iterations=3 output=runs
        sbatch --cpus-per-task=2 "$0/train-gpu.sbatch" "$@" train.iterations=3 output=gpu
        await queue_is_empty
    """
    log = on_slurm(lyre, script, *random_corpus(tmp_path))
    assert record(tmp_path / "cancelled")["status"] == "stopped"
    found = {run.name: record(run) for run in tmp_path.glob("runs/*")}
    assert {name: (run["schedule"], run["rounds"], run["seed"]) for name, run in found.items()} == {
        "lgs-4s-seed1": ("lgs", 4, 1),
        "allreduce-seed2": ("allreduce", 1, 2),
    }
    # This Slurm's GPUs are make-believe, so on most machines the script gets as far as asking for one.
    assert "train.device" in log or record(tmp_path / "gpu")["device"] == "cuda"


def test_a_cut_link_ends_the_job_and_is_named(lyre, tmp_path):
    """mpirun itself waits for a lost host, so the link is mended once all the ranks have gone."""
    require("tc")
    (tmp_path / "rank.sh").write_text("""
        echo $$ >"$(hostname).pid"
        [ "$(hostname)" != host3 ] || setsid sh -c '
          until [ -e run/run.json ]; do sleep 0.1; done
          ip link set eth0 down
          for rank in $(cat host*.pid); do while kill -0 "$rank"; do sleep 0.1; done; done
          ip link set eth0 up' >/dev/null 2>&1 &
        exec "$@"
    """)
    train = [
        lyre.program,
        "train",
        *random_corpus(tmp_path),
        "train.iterations=100000000",
        "train.timeout=1s",
    ]
    result = run_briefly(
        lyre, ROOT / "scripts/simulate-hosts", "3", "1gbit", "sh", "rank.sh", *train, "output=run"
    )
    assert result.returncode == 1, result.stderr
    assert result.stderr.count("waited 1 s for rank 2 on host3, which did not answer") == 1
