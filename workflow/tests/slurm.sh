#!/usr/bin/env bash
# Runs check.py on a real Slurm of one node, which has its own network and /etc/slurm, and is gone afterwards.
# It needs root, `gainsmith` and `snakemake` on the PATH, and Debian's packages:
#   apt-get install --no-install-recommends slurmctld slurmd slurm-client munge iproute2
set -euo pipefail
[[ ${1:-} == isolated ]] || exec unshare --mount --net --uts "$0" isolated
hostname localhost
ip link set lo up
# With no address but 127.0.0.1, the C library resolves no name for Slurm.
ip address add 127.0.0.2/8 dev lo

workflow=$(cd "$(dirname "$0")/.." && pwd)
state=$(mktemp -d) daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT
chmod 755 "$state"
await() {
  for _ in {1..60}; do
    "$@" && return
    kill -0 "${daemons[-1]}" || break
    sleep 1
  done
  tail "$state"/*.log
  exit 1
}
is_idle() { [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]]; }

# Snakemake does not pass SLURM_CONF on to its jobs.
mount --bind "$state" /etc/slurm
cat >"$state/slurm.conf" <<END
ClusterName=gainsmith
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
# Without a database, this is how long squeue remembers a job that has ended.
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=64000
PartitionName=all Nodes=localhost Default=YES
END

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munge.seed" &>"$state/munged.log" &
daemons+=($!)
await test -S "$state/munge.socket"
slurmctld -D &>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost &>"$state/slurmd.log" &
daemons+=($!)
await is_idle

sinfo --version
python3 "$workflow/tests/check.py" --profile "$workflow/profiles/slurm" --slurm-no-account \
  --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
echo "Slurm's jobs ended so:"
squeue --noheader --states all --format %T | sort | uniq -c
