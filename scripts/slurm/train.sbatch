#!/usr/bin/env bash
#SBATCH --job-name=lyre
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch [--nodes=N --time=T ...] train.sbatch CONFIG.yaml [key=value ...]
#
# Trains with one rank on each node unless told otherwise, and a thread on each of its CPUs.
# Five minutes before the time limit the run writes a checkpoint, and the job goes back in the queue.
set -euo pipefail
: "${SLURM_JOB_ID:?submit this script with sbatch}"

# An array's own id would stand for all its tasks.
job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_JOB_ID:-} ]]; then job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; fi

record=$(scontrol show job "$job")

# Some sites give a job none of the submitter's environment. Then the program is found from this script.
scripts=$(sed -n 's|^ *Command=\(.*\)/[^/ ]*\.sbatch.*|\1|p' <<<"$record")
if ! lyre=$(PATH=$PATH:$scripts/../../../bin:$scripts/../../build command -v "${LYRE:-lyre}"); then
  echo "cannot find ${LYRE:-lyre}: submit with --export=ALL,LYRE=/path/to/lyre" >&2
  exit 2
fi

# A job that was submitted from inside another inherits the variables that describe that one, and srun would
# obey them. So the shape comes from this job's record.
asked() { sed -n "/^ *\(NumNodes\|Socks\/Node\)=/s|.* $1=\([0-9]*\).*|\1|p" <<<"$record"; }
nodes=$SLURM_JOB_NUM_NODES tasks=$(asked NumTasks) per_node=$(asked NtasksPerN:B:S:C) threads=$(asked CPUs/Task)
ranks=$((tasks >= nodes ? tasks : nodes * (per_node > 0 ? per_node : 1)))
# The record has 1 where nothing was asked.
if ((threads <= 1)) && [[ ${SLURM_CPUS_PER_TASK:-} != 1 || -n ${SLURM_STEP_ID:-} ]]; then
  # The list reads like "72(x2),36". Ranks get equal shards, so the smallest node sets the pace.
  fewest_cpus=$(tr , '\n' <<<"$SLURM_JOB_CPUS_PER_NODE" | sed 's/(.*//' | sort -n | sed -n 1p)
  threads=$((fewest_cpus / ((ranks + nodes - 1) / nodes)))
fi
export OMP_NUM_THREADS=$((threads > 0 ? threads : 1))

# Without these a step has all of the job's memory and GPUs.
unset "${!SLURM_NTASKS@}" SLURM_NPROCS "${!SLURM_CPUS_PER_@}" SLURM_TRES_PER_TASK "${!SLURM_MEM_PER_@}" \
  "${!SLURM_GPUS@}" SLURM_GRES LYRE_ALONE
if [[ -n ${SLURM_STEP_ID:-} ]]; then
  unset "${!SLURM_CPU_BIND@}" "${!SLURM_MEM_BIND@}" SLURM_GPU_BIND SLURM_TRES_BIND SLURM_DISTRIBUTION \
    PMI_{FD,JOBID,RANK,SIZE} PMIX_{NAMESPACE,RANK} "${!PMIX_SERVER_@}"
fi

# The user's choice, then the site's. Under "none", which is Slurm's own default, ranks cannot meet.
mpi=${SLURM_MPI_TYPE:-none}
if [[ $mpi == none ]]; then mpi=$(scontrol show config | sed -n 's/^MpiDefault *= *//p'); fi
if [[ $mpi != [a-z]* || $mpi == none ]]; then
  mpi=pmi2
  if [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then mpi=pmix; fi
fi

# A requeued job must not throw away its own checkpoint.
settings=()
for setting in "$@"; do
  if [[ $setting != --overwrite || ${SLURM_RESTART_COUNT:-0} == 0 ]]; then settings+=("$setting"); fi
done

# --wait ends the job soon after one rank has gone. --kill-on-bad-exit would take status 75 for a failure.
srun --mpi="$mpi" --export=ALL --ntasks="$ranks" --cpus-per-task="$OMP_NUM_THREADS" \
  --cpu-bind="${SLURM_CPU_BIND:-threads}" --kill-on-bad-exit=0 --wait=10 "$lyre" train "${settings[@]}" &
step=$! warned=0
trap 'interrupted=1 warned=1; kill -USR1 "$step" 2>/dev/null || true' USR1
trap 'interrupted=1' TERM # Slurm tells the ranks itself; stay until they have their checkpoint.

# A signal ends `wait` early.
interrupted=1
while ((interrupted)); do
  interrupted=0 status=0
  wait "$step" || status=$?
done

# A warning that comes before the ranks are ready for it kills them, and then nothing is lost.
if ((warned && status == 128 + $(kill -l USR1))); then status=75; fi

# A job that was cancelled or preempted is no longer RUNNING, and its fate is Slurm's to decide.
if ((status == 75)) && [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
  echo "requeueing job $job" >&2
  trap '' TERM # Requeueing sends it, and the next command must still run.
  scontrol requeue "$job"
  scontrol update JobId="$job" StartTime=now+3 || true # Else Slurm holds it for two minutes.
fi
exit "$status"
