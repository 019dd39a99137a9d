#!/usr/bin/env bash
# Stands in for gainsmith. It notes each job in the file `calls`. For each file under `doom/JOB`, one run of that job is
# killed as soon as it has begun to write: by Slurm where that runs it, and otherwise by SIGKILL.
set -euo pipefail
job=$1 out=
[[ $* =~ --out\ ([^ ]+) ]] && out=${BASH_REMATCH[1]} && job+=-${out##*/}
echo "$job" >>calls
doom=$(compgen -G "doom/$job/*" | head -n 1) || exec gainsmith "$@"
rm "$doom"
gainsmith "$@" &
until [[ -d $out && $(ls -A "$out") ]] || ! kill -0 $!; do sleep 0.01; done
if [[ ${SLURM_JOB_ID:-} ]]; then
  kill -STOP $!
  scancel "$SLURM_JOB_ID"
  sleep 60
fi
kill -KILL $!
wait $!
