#!/usr/bin/env bash
# Run a command beside a private one-node Slurm on loopback, and stop it afterwards.
# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
export PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd sbatch; do
  command -v "$program" > /dev/null ||
    { echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge" >&2; exit 1; }
done
[[ $EUID == 0 ]] || { echo "starting Slurm needs root" >&2; exit 1; }
# The daemons listen on the address of the host's name, so that name becomes localhost, for them alone.
if [[ $(hostname) != localhost ]]; then
  exec unshare --uts bash -c 'hostname localhost && exec "$@"' - "$0" "$@"
fi

state=$(mktemp -d)
daemons=()
stop() {
  scancel --user root 2> /dev/null || true
  for _ in {1..15}; do [[ -z $(squeue --noheader 2> /dev/null) ]] && break; sleep 1; done
  kill "${daemons[@]}" 2> /dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

export SLURM_CONF=$state/slurm.conf
mkdir "$state/controller" "$state/node"
cat > "$SLURM_CONF" << CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=localhost Default=YES State=UP
CONF

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munged.seed" &> "$state/munged.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $state/munge.socket ]] && break; sleep 0.1; done
for daemon in slurmctld slurmd; do
  "$daemon" -D &> "$state/$daemon.log" &
  daemons+=($!)
done
is_ready() { [[ $(sinfo --noheader --format %T 2> /dev/null) == idle ]]; }
for _ in {1..30}; do is_ready && break; sleep 1; done
is_ready || { tail "$state"/*.log >&2; exit 1; }

HEADDIV_TEST_SLURM=1 "$@"
