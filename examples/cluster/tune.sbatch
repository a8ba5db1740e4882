#!/usr/bin/env bash
# A tuning sweep on whichever card each task of a Slurm job array gets, written to tune/.
#
#   sbatch --array=0-7 tune.sbatch
#
# Arguments go to `kronwave tune`. When the tasks are done, `gather tune/*.csv` joins their tables.
#
#SBATCH --job-name=tune
#SBATCH --gres=gpu:1
#SBATCH --mem=8G
#SBATCH --time=30
#SBATCH --output=tune-%A-%a.log
set -euo pipefail

mkdir -p tune
exec kronwave tune "$@" --csv "tune/$SLURMD_NODENAME-$SLURM_JOB_ID.csv"
