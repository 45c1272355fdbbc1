# shellcheck shell=bash
# Runs the parts of a check, and reports how long each took. Source it after install.sh.
#
# A part called NAME is the function `part_NAME`. It runs in a process of its own, and fails if a
# command or a `check` in it fails. A part that fails does not stop the others.

part_logs=$(mktemp -d)
part_report=() failed_parts=()
declare -A running_parts=()

stop_parts() {
    local pid
    for pid in "${!running_parts[@]}"; do kill -INT -- "-$pid" 2>/dev/null || true; done
    wait
    rm -rf "$part_logs"
}
trap stop_parts EXIT

# check COMMAND...: if the command fails, the part goes on, and fails at its end.
check() {
    say "$*"
    "$@" || failed_checks+=("$*")
}

as_minutes() { printf '%d:%02d' $(($1 / 60)) $(($1 % 60)); }

run_part() {
    local failed_checks=()
    "part_$1"
    ((${#failed_checks[@]} == 0)) || die "these failed:$(printf '\n    %s' "${failed_checks[@]}")"
}

finish_a_part() {
    local pid status=0 outcome=passed name started
    wait -n -p pid "${!running_parts[@]}" || status=$?
    read -r name started <<<"${running_parts[$pid]}"
    unset "running_parts[$pid]"
    ((status == 0)) || { outcome=FAILED && failed_parts+=("$name"); }
    part_report+=("$(printf '%-16s %6s  %s' "$name" "$(as_minutes $((SECONDS - started)))" "$outcome")")
    [[ ! -f $part_logs/$name ]] || cat "$part_logs/$name"
    say "${part_report[-1]}"
}

# run_parts AT_ONCE NAME...: parts that run side by side print their output when they end.
run_parts() {
    local at_once=$1 name
    shift
    for name; do
        ((${#running_parts[@]} < at_once)) || finish_a_part
        say "Starting: $name"
        # Job control gives the part a process group, which stop_parts can end as a whole.
        set -m
        if ((at_once > 1 && $# > 1)); then
            run_part "$name" </dev/null &>"$part_logs/$name" &
        else
            run_part "$name" </dev/null &
        fi
        set +m
        running_parts[$!]="$name $SECONDS"
    done
    while ((${#running_parts[@]})); do finish_a_part; done
}

# Prints each part's time, and exits if a part has failed.
conclude() {
    printf '\n'
    printf '%s\n' "${part_report[@]}"
    printf '%-16s %6s\n' "in all" "$(as_minutes "$SECONDS")"
    ((${#failed_parts[@]} == 0)) || die "these parts failed: ${failed_parts[*]}"
}
