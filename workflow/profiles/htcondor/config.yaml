executor: htcondor
jobs: 100
# A file that one node has written may take so many seconds to show on another.
latency-wait: 60
default-resources:
  htcondor_request_mem_mb: 4000
  htcondor_request_disk_mb: 1000
  # The jobs find gainsmith by the PATH of the shell that starts Snakemake.
  getenv: "'PATH,HOME,LD_LIBRARY_PATH'"
  # At CERN:
  # classad_JobFlavour: "'longlunch'"
# With `--device cuda` among the flags of `reconstruct`:
# set-resources:
#   reconstruct:
#     request_gpus: 1
