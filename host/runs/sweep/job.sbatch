#!/bin/bash
# A job array for one evs_cuda sweep. Give your cluster's options to sbatch, or add them here:
#   sbatch --partition=NAME --time=1:00:00 job.sbatch
# Submitting it again continues whatever is unfinished. Each task gathers the results when it ends.
#SBATCH --job-name=evs_cuda
#SBATCH --array=0-{last_shard}
#SBATCH --cpus-per-task={threads}{gpu_request}
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60

{program} sweep --resume --out {out} \
  --shard "$SLURM_ARRAY_TASK_ID/{shards}" --threads "$SLURM_CPUS_PER_TASK" {options} &
task=$!

# Pre-emption sends TERM, and Slurm requeues the task. USR1 warns of the time limit.
stop() {{ kill -TERM "$task" 2>/dev/null; wait "$task"; }}
trap 'stop; exit' TERM
# One task's own job number is the whole array's, so the task is named in full.
trap 'stop || scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"; exit' USR1
wait "$task"
