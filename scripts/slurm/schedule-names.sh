# shellcheck shell=bash
# The names under which the comparisons run a schedule.

read -ra SCHEDULE_NAMES <<<"${SCHEDULES:-rtt lgs lgs-4s allreduce}"

# settings_of NAME: sets VARIANT to the settings that the name stands for.
settings_of() {
  if ! [[ $1 =~ ^([a-z]+)(-([0-9]+)s)?(\+timer)?(-unstaggered)?$ ]]; then
    echo "SCHEDULES: $1 is not of the form NAME[-Ns][+timer][-unstaggered]" >&2
    exit 2
  fi
  VARIANT=("train.schedule=${BASH_REMATCH[1]}" "train.rounds=${BASH_REMATCH[3]:-1}")
  if [[ -n ${BASH_REMATCH[4]} ]]; then VARIANT+=(train.timer=auto); fi
  if [[ -n ${BASH_REMATCH[5]} ]]; then VARIANT+=(train.stagger=false); fi
}

# A wrong name should not wait for the runs before it.
for name in "${SCHEDULE_NAMES[@]}"; do settings_of "$name"; done
