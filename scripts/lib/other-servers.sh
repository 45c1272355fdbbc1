# shellcheck shell=bash
# The supported servers that Debian 12 lacks, from conda-forge. Source it after install.sh.

other_servers=(redis-7.2 redis-8.8 valkey-9.1)

# Prints the path of a server's program. tests/redis_servers.py knows this layout too.
other_server() { echo "$PWD/target/servers/$1/bin/${1%-*}-server"; }

install_other_servers() {
    local server
    for server in "${other_servers[@]}"; do
        [[ -x $(other_server "$server") ]] || conda_forge "target/servers/$server" "${server%-*}-server=${server##*-}"
    done
}
