#!/usr/bin/env bash
#SBATCH --job-name=lyre-compare
#SBATCH --array=0-11
#SBATCH --exclusive
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch --nodes=N [--array=0-11 ...] compare.sbatch CONFIG.yaml [key=value ...] [output=FOLDER]
#
# A task for each of four schedules and each seed, as train.sbatch, which must lie beside this script.
# Each writes FOLDER/SCHEDULE-seedN. Afterwards: lyre compare --median FOLDER/*/
set -euo pipefail

schedules=(rtt lgs lgs-4s allreduce)
name=${schedules[${SLURM_ARRAY_TASK_ID:?submit this script with sbatch} % 4]}
seed=$((SLURM_ARRAY_TASK_ID / 4 + 1))
rounds=1
if [[ $name == *-4s ]]; then rounds=4; fi

folder=runs/compare-$SLURM_ARRAY_JOB_ID
for setting in "$@"; do
  if [[ $setting == output=* ]]; then folder=${setting#output=}; fi
done

# Slurm runs a copy of this script, and knows where the original is.
scripts=$(scontrol show job "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" |
  sed -n 's|^ *Command=\(.*\)/[^/ ]*\.sbatch.*|\1|p')
exec bash "${scripts:-.}/train.sbatch" "$@" "train.schedule=${name%-4s}" "train.rounds=$rounds" \
  "train.seed=$seed" "output=$folder/$name-seed$seed"
