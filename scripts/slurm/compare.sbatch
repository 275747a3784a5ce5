#!/usr/bin/env bash
#SBATCH --job-name=lyre-compare
#SBATCH --array=0-11
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch --nodes=N [--array=0-11 ...] compare.sbatch CONFIG.yaml [key=value ...] [output=FOLDER]
#
# A task for each schedule and each seed, as train.sbatch, which must lie beside this script. Of S schedules,
# task T runs number T % S with the seed T / S + 1, and writes FOLDER/SCHEDULE-seedN.
# Afterwards: lyre compare --median FOLDER/*/
#
#   SCHEDULES "rtt lgs lgs-4s allreduce"; each is NAME[-Ns][+timer][-unstaggered], with N for train.rounds
set -euo pipefail
task=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}

# Slurm runs a copy of this script, and knows where the original is.
scripts=$(scontrol show job "${SLURM_ARRAY_JOB_ID}_$task" | sed -n 's|^ *Command=\(.*\)/[^/ ]*\.sbatch.*|\1|p')
# shellcheck source=scripts/slurm/schedule-names.sh
source "${scripts:=.}/schedule-names.sh"
name=${SCHEDULE_NAMES[task % ${#SCHEDULE_NAMES[@]}]}
seed=$((task / ${#SCHEDULE_NAMES[@]} + 1))
settings_of "$name"

folder=runs/compare-$SLURM_ARRAY_JOB_ID
for setting in "$@"; do
  if [[ $setting == output=* ]]; then folder=${setting#output=}; fi
done

exec bash "$scripts/train.sbatch" "$@" "${VARIANT[@]}" "train.seed=$seed" "output=$folder/$name-seed$seed"
