#!/usr/bin/env bash
#SBATCH --job-name=lyre-gpu
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=4
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch [--nodes=N --ntasks-per-node=G ...] train-gpu.sbatch CONFIG.yaml [key=value ...]
#
# As train.sbatch, which must lie beside this script, with a GPU for each rank.
set -euo pipefail

# Slurm runs a copy of this script, and knows where the original is. An array's id lists all its tasks.
scripts=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
  sed -n 's|^ *Command=\(.*\)/[^/ ]*\.sbatch.*|\1|p' | uniq)
exec bash "${scripts:-.}/train.sbatch" "$@" train.device=cuda
