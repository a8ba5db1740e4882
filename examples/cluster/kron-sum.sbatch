#!/usr/bin/env bash
# One shard of a Kronecker sum for each task of a Slurm job array, written to shards/.
#
#   sbatch --array=0-63 kron-sum.sbatch 64 a.npy b.npy --terms 512
#
# The first argument is the number of shards, and the rest go to `kronwave kron-sum`. After a failure, submit the same
# line again: a shard that is finished is not computed twice.
#
#SBATCH --job-name=kron-sum
#SBATCH --gres=gpu:1
#SBATCH --mem=2G
#SBATCH --time=30
#SBATCH --output=kron-sum-%A-%a.log
set -euo pipefail

shards=${1:?give the number of shards, and then the arguments of kronwave kron-sum}
index=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array}
shift
mkdir -p shards
exec kronwave kron-sum "$@" --shard "$index/$shards" -o "shards/$index.npy"
