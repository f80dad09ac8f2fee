#!/usr/bin/env bash
# Scaling under Slurm, with a rank for each GPU. Fit the numbers to the machine, and then:
#
#   sbatch tools/scaling.sbatch
#
#SBATCH --job-name=halograph-scaling
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail
cd "$SLURM_SUBMIT_DIR"

# Ranks see all of their node's GPUs and share them out. --gpus-per-task would hide each rank's GPU
# from the others, and the policy peer would then not be used.
srun build/bin/halograph info

tools/scaling.py --over ranks --counts 4,8,16 --lattice 8,8,8,16 --out "scaling-$SLURM_JOB_ID" \
  --launcher 'srun --cpu-bind=none --ntasks' -- --backend cuda
