#!/usr/bin/env bash
#SBATCH --job-name=lyre-gpu
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch [--nodes=N --gpus-per-node=G --ntasks-per-node=G ...] train-gpu.sbatch CONFIG.yaml [key=value ...]
#
# As train.sbatch, which must lie beside this script, with a GPU for each rank.
set -euo pipefail

# Slurm runs a copy of this script, and knows where the original is.
scripts=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
  sed -n 's|^ *Command=\(.*\)/[^/ ]*\.sbatch.*|\1|p')
exec bash "${scripts:-.}/train.sbatch" "$@" train.device=cuda
