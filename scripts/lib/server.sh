# shellcheck shell=bash
# Throwaway servers, run by `redis-hot serve`. Source it after install.sh, and `trap stop_servers EXIT`.

# Never inherited: stop_servers kills them.
server_pids=()

# start_server [SERVER OPTION]...: needs HOT_PROGRAM and HOT_MODULE, and sets REDIS_URL and SERVER_PORT.
start_server() {
    # In a session of its own, so that Ctrl-C stops the server's clients first.
    read -r REDIS_URL < <(exec setsid "$HOT_PROGRAM" serve -- "$@" </dev/null) || die "the server did not start"
    server_pids+=($!)
    export REDIS_URL REDIS_SENTINELS=''
    SERVER_PORT=${REDIS_URL##*:}
}

# all_running PID...
all_running() {
    local pid
    for pid; do kill -0 "$pid" 2>/dev/null || return 1; done
}

# Succeeds if any had stopped. Their ids may pass to other processes, which stop_servers must not kill.
forget_stopped_servers() {
    local pid known=("${server_pids[@]}")
    server_pids=()
    for pid in "${known[@]}"; do
        if all_running "$pid"; then server_pids+=("$pid"); fi
    done
    ((${#server_pids[@]} < ${#known[@]}))
}

stop_servers() {
    ((${#server_pids[@]})) || return 0
    kill "${server_pids[@]}" 2>/dev/null || true
    # Bash can't wait for a process substitution that is not its last.
    while kill -0 "${server_pids[@]}" 2>/dev/null; do sleep 0.02; done
    server_pids=()
}

server_cli() { redis-cli -h 127.0.0.1 -p "$SERVER_PORT" "$@"; }
