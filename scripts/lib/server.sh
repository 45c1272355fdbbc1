# shellcheck shell=bash
# One throwaway server on a free loopback port. Source it after install.sh, and `trap stop_server EXIT`.

# Never inherited: stop_server kills the one and deletes the other.
SERVER_PID='' SERVER_DIR=''

# start_server [SERVER OPTION]...: loads HOT_MODULE into REDIS_SERVER, and sets SERVER_PORT, SERVER_PID and SERVER_DIR.
start_server() {
    local server=${REDIS_SERVER:-redis-server}
    have "$server" || die "REDIS_SERVER is not a program: $server"
    SERVER_DIR=$(mktemp -d)
    local log=$SERVER_DIR/server.log
    for _ in {1..20}; do
        # Above the ports of the tests, and below the kernel's range for outgoing connections.
        SERVER_PORT=$((30000 + RANDOM % 2000))
        : >"$log"
        # In a session of its own, so that Ctrl-C stops the server's clients first.
        setsid "$server" --bind 127.0.0.1 --port "$SERVER_PORT" --dir "$SERVER_DIR" --save '' \
            --loadmodule "$HOT_MODULE" "$@" </dev/null >>"$log" 2>&1 &
        SERVER_PID=$!
        # The log, unlike a PING, can't be answered by another server that holds the port.
        while kill -0 "$SERVER_PID" 2>/dev/null; do
            grep -q 'Ready to accept connections' "$log" && return
            sleep 0.05
        done
        SERVER_PID=
        grep -q 'Address already in use' "$log" || break
    done
    cat "$log" >&2
    die "$server did not start"
}

stop_server() {
    if [[ -n ${SERVER_PID:-} ]]; then
        kill -KILL "$SERVER_PID" 2>/dev/null || true
        wait "$SERVER_PID" 2>/dev/null || true
    fi
    [[ -z ${SERVER_DIR:-} ]] || rm -rf "$SERVER_DIR"
    SERVER_PID='' SERVER_DIR=''
}

server_cli() { redis-cli -h 127.0.0.1 -p "$SERVER_PORT" "$@"; }
