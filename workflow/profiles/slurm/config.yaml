executor: slurm
jobs: 100
# A file that one node has written may take so many seconds to show on another.
latency-wait: 60
default-resources:
  mem_mb: 4000
  runtime: 120 # minutes
  # slurm_partition: short
  # slurm_account: tracking
# With `--device cuda` among the flags of `reconstruct`:
# set-resources:
#   reconstruct:
#     gpu: 1
