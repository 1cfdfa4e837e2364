#!/bin/bash
# Silicon's bands on two nodes of four GPUs. From the top of the source tree:
#   sbatch --account=YOURS --partition=YOURS examples/silicon_bands/gpu_nodes.slurm
#SBATCH --job-name=silicon_bands
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:05:00
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

# Every rank sees all the GPUs of its node, and batcheig gives each its own. Binding one GPU to each task works too, but
# may hide the others from NCCL, which then cannot use NVLink.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --gpu-bind=none build/bin/silicon_bands_mpi
