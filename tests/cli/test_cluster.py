"""Real launchers, and a link that is cut. Slurm and the link need root, for their private networks."""

import os
import re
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


def require_programs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not installed: {' '.join(missing)}")


def require(*programs):
    require_programs("unshare", "ip", *programs)
    if subprocess.run(["unshare", "--net", "ip", "link", "add", "probe", "type", "bridge"]).returncode != 0:
        pytest.skip("this user cannot make a private network")


def run_briefly(lyre, *command):
    environment = {**lyre.environment, "PATH": f"{lyre.program.parent}:{lyre.environment['PATH']}"}
    environment.pop("LYRE", None)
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
        SCHEDULES="async nomad rtt+timer lgs-2s-unstaggered lgs" \\
          sbatch --array=1,7,13 "$0/compare.sbatch" "$@" train.iterations=3 output=runs
        sbatch --cpus-per-task=2 "$0/train-gpu.sbatch" "$@" train.iterations=3 output=gpu
        await queue_is_empty
    """
    log = on_slurm(lyre, script, *random_corpus(tmp_path))
    assert record(tmp_path / "cancelled")["status"] == "stopped"
    found = {run.name: record(run) for run in tmp_path.glob("runs/*")}
    assert {name: (run["schedule"], run["rounds"], run["seed"]) for name, run in found.items()} == {
        "lgs-4s-seed1": ("lgs", 4, 1),
        "allreduce-seed2": ("allreduce", 1, 2),
        "nomad-seed1": ("nomad", 1, 1),
        "rtt+timer-seed2": ("rtt", 1, 2),
        "lgs-2s-unstaggered-seed3": ("lgs", 2, 3),
    }
    assert "timer: auto" in (tmp_path / "runs/rtt+timer-seed2/config.yaml").read_text()
    assert "stagger: false" in (tmp_path / "runs/lgs-2s-unstaggered-seed3/config.yaml").read_text()
    # This Slurm's GPUs are make-believe, so on most machines the script gets as far as asking for one.
    assert "train.device" in log or record(tmp_path / "gpu")["device"] == "cuda"


def install_a_probe(lyre):
    """An installed tree whose `lyre` is on no PATH, and only says what its rank was given."""
    shutil.copytree(ROOT / "scripts/slurm", lyre.folder / "my tree/share/lyre/slurm")
    probe = lyre.folder / "my tree/bin/lyre"
    probe.parent.mkdir()
    probe.write_text("""#!/bin/bash
        threads=$OMP_NUM_THREADS
        unset OMP_NUM_THREADS
        echo "RANK ranks=$SLURM_STEP_NUM_TASKS threads=$threads cpus=$(nproc) mpi=$SLURM_MPI_TYPE" \\
          "gpus=$CUDA_VISIBLE_DEVICES alone=$LYRE_ALONE pmi=$PMI_SIZE" \\
          "$(scontrol show job "$SLURM_JOB_ID" | grep -o 'mem=[0-9]*' | head -1)"
    """)
    probe.chmod(0o755)
    return 'PATH=${PATH#*:} scripts="$PWD/my tree/share/lyre/slurm"\n'


def ranks_of(path):
    log = path.read_text()
    found = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in log.splitlines() if line.startswith("RANK")]
    assert found and all(rank["ranks"] == str(len(found)) for rank in found), log
    return found


def given(path, *names):
    return [tuple(rank[name] for name in names) for rank in ranks_of(path)]


def test_a_job_gets_what_it_asked_for_wherever_it_was_submitted(lyre, tmp_path):
    script = """
        srun -n1 -c1 --mem-per-cpu=50 --mpi=pmi2 env -u SLURM_MPI_TYPE LYRE_ALONE=1 \\
          sbatch -o nested --nodes=2 "$scripts/train.sbatch"
        sbatch -o bare --export=NONE "$scripts/train.sbatch"
        sbatch -o split --nodes=2 --ntasks-per-node=2 "$scripts/train.sbatch"
        sbatch -o narrow --cpus-per-task=1 --mem=300 "$scripts/train.sbatch"
        sbatch -o gpus -c1 --nodes=2 --ntasks-per-node=2 --gpus-per-task=1 "$scripts/train-gpu.sbatch"
        sbatch -o gpus-by-node -c1 --ntasks-per-node=2 --gpus-per-node=2 "$scripts/train-gpu.sbatch"
        sbatch -o gpu-array-%a -c2 --array=0-1 "$scripts/train-gpu.sbatch"
        sbatch -o compare-%a --array=0-1 --ntasks=2 --gpus-per-task=1 "$scripts/compare.sbatch"
        await queue_is_empty
    """
    on_slurm(lyre, install_a_probe(lyre) + script)
    cpus = str(min(2, len(os.sched_getaffinity(0))))
    whole_node = ("2", cpus, "pmix", "", "")
    assert given(tmp_path / "nested", "threads", "cpus", "mpi", "alone", "pmi") == [whole_node] * 2
    assert given(tmp_path / "bare", "threads", "mem") == [("2", "4000")]
    assert given(tmp_path / "split", "threads", "mem") == [("1", "8000")] * 4
    assert given(tmp_path / "narrow", "threads", "mem") == [("1", "300")]
    for log, ranks in ("gpus", 4), ("gpus-by-node", 2), ("compare-0", 2), ("compare-1", 2):
        gpus = [rank["gpus"] for rank in ranks_of(tmp_path / log)]
        assert len(gpus) == ranks and all(gpus) and set(",".join(gpus).split(",")) == {"0", "1"}, log
    assert given(tmp_path / "compare-1", "mem") == [("4000",)] * 2
    assert given(tmp_path / "gpu-array-0", "gpus") == given(tmp_path / "gpu-array-1", "gpus") == [("0",)]


def test_the_site_chooses_the_mpi_unless_the_user_has(lyre, tmp_path):
    script = """
        sbatch -o site "$scripts/train.sbatch"
        SLURM_MPI_TYPE=pmix sbatch -o user "$scripts/train.sbatch"
        await queue_is_empty
    """
    lyre.environment["MPI_DEFAULT"] = "pmi2"
    on_slurm(lyre, install_a_probe(lyre) + script)
    assert given(tmp_path / "site", "mpi") == [("pmi2",)]
    assert given(tmp_path / "user", "mpi") == [("pmix",)]


def test_an_interactive_shell_whose_other_task_never_comes(lyre, tmp_path):
    """As under `srun -n2 --pty bash`, the second task runs no lyre."""
    (tmp_path / "shell.sh").write_text(f"""{PRELUDE}
        [ "$SLURM_PROCID" = 0 ] || exec sleep 200
        lyre --help >help
        lyre train --help >train-help
        lyre plan --documents 10 --words 10 --tokens 100 >plan
        LYRE_ALONE=1 lyre train "$@" train.iterations=2 output=alone
        lyre topics alone >topics
        lyre train "$@" output=never 2>waiting &
        await grep -q LYRE_ALONE=1 waiting
        scancel "$SLURM_JOB_ID"
    """)
    script = """
        srun -n2 --mpi=pmix --kill-on-bad-exit bash shell.sh "$@" || true
        ! srun -n2 lyre train "$@" output=never 2>refused
    """
    on_slurm(lyre, script, *random_corpus(tmp_path))
    assert "topics" in (tmp_path / "help").read_text() and "SETTINGS" in (tmp_path / "train-help").read_text()
    assert (tmp_path / "plan").read_text().startswith("schedule\t")
    assert record(tmp_path / "alone")["ranks"] == 1
    assert (tmp_path / "topics").read_text().startswith("topic\t")
    assert "still waiting for the job's other ranks" in (tmp_path / "waiting").read_text()
    assert "srun --mpi=pmix" in (tmp_path / "refused").read_text()
    assert not (tmp_path / "never").exists()


@pytest.mark.parametrize("options", [[], ["-pmi-port"]])
def test_hydras_ranks_are_refused_by_open_mpi_and_joined_by_mpich(lyre, tmp_path, options):
    require_programs("mpiexec.hydra", "mpicxx.mpich")
    if "Open MPI" not in lyre("--version").stdout:
        pytest.skip("this build does not use Open MPI")
    train = ["train", *random_corpus(tmp_path), "train.iterations=2", "output=run"]
    hydra = ["mpiexec.hydra", "-launcher", "fork", "-hosts", "localhost", *options, "-n", "2", "lyre", *train]
    refused = run_briefly(lyre, *hydra)
    assert refused.returncode != 0 and "cannot find each other" in refused.stderr, refused.stderr
    assert not (tmp_path / "run").exists()

    if "LYRE_SANITIZE:BOOL=ON" in (lyre.program.parent / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized program takes only the plug-in beside it")
    plugin = ["-std=c++20", "-shared", "-fPIC", f"-I{ROOT}", ROOT / "comm/plugin/mpi.cpp"]
    subprocess.run(["mpicxx.mpich", *plugin, "-o", tmp_path / "liblyre_mpi.so"], check=True)
    lyre.environment["LD_LIBRARY_PATH"] = str(tmp_path)
    joined = run_briefly(lyre, *hydra)
    assert joined.returncode == 0, joined.stderr
    assert record(tmp_path / "run")["ranks"] == 2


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
