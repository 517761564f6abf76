#!/bin/sh
# Spreads `reach batch` over a Slurm job array, whose tasks must be numbered without gaps:
#
#   sbatch --array=1-8 tools/batch.sbatch MANIFEST MODEL FOLDER
#   reach eval FOLDER/*.csv
#
# A task that was killed or ran out of time resumes when it is submitted again. To submit only some,
# state the whole count: SHARDS=8 sbatch --array=3,5 ...
#
#SBATCH --job-name=reach
#SBATCH --cpus-per-task=2
#SBATCH --mem=3G
#SBATCH --time=4:00:00
#SBATCH --requeue
set -eu
manifest=${1:?give a manifest} model=${2:?give a model} folder=${3:?give a folder for the scores}
index=${SLURM_ARRAY_TASK_ID:?submit this with --array} count=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
first=${SLURM_ARRAY_TASK_MIN:-1} last=${SLURM_ARRAY_TASK_MAX:-$count}
if [ -z "${SHARDS:-}" ] && { [ "$first" -gt 1 ] || [ $((last - first + 1)) != "$count" ]; }; then
    echo "The tasks do not count from 0 or 1 without gaps, so state the whole count in SHARDS" >&2
    exit 2
fi
[ "$index" != 0 ] || index=$count
mkdir -p -- "$folder"
exec "${REACH:-reach}" batch --model "$model" --shard "$index/$count" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" -o "$folder/$index-of-$count.csv" -- "$manifest"
