#!/usr/bin/env bash
#SBATCH --job-name=lyre
#SBATCH --exclusive
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch [--nodes=N --time=T ...] train.sbatch CONFIG.yaml [key=value ...]
#
# Trains with `lyre` from PATH: one rank on each node unless told otherwise, and a thread on each of its CPUs.
# Five minutes before the time limit the run writes a checkpoint, and the job goes back in the queue.
set -euo pipefail
: "${SLURM_JOB_ID:?submit this script with sbatch}"

# An array's own id would stand for all its tasks.
job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_JOB_ID:-} ]]; then job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; fi

nodes=$SLURM_JOB_NUM_NODES
ranks=${SLURM_NTASKS:-$((nodes * ${SLURM_NTASKS_PER_NODE:-1}))}
# The list reads like "72(x2),36". Ranks get equal shards, so the smallest node sets the pace.
fewest_cpus=$(tr , '\n' <<<"$SLURM_JOB_CPUS_PER_NODE" | sed 's/(.*//' | sort -n | sed -n 1p)
threads=${SLURM_CPUS_PER_TASK:-$((fewest_cpus / ((ranks + nodes - 1) / nodes)))}
export OMP_NUM_THREADS=$((threads > 0 ? threads : 1))

# A requeued job must not throw away its own checkpoint.
settings=()
for setting in "$@"; do
  if [[ $setting != --overwrite || ${SLURM_RESTART_COUNT:-0} == 0 ]]; then settings+=("$setting"); fi
done

# --wait ends the job soon after one rank has gone. --kill-on-bad-exit would take status 75 for a failure.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --ntasks="$ranks" --cpus-per-task="$OMP_NUM_THREADS" \
  --cpu-bind="${SLURM_CPU_BIND:-threads}" --kill-on-bad-exit=0 --wait=10 lyre train "${settings[@]}" &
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
  scontrol requeue "$job"
  scontrol update JobId="$job" StartTime=now+3 || true # Else Slurm holds it for two minutes.
fi
exit "$status"
