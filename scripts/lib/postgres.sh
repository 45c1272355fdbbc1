# shellcheck shell=bash
# A throwaway PostgreSQL with its default settings. Source it after install.sh, and `trap stop_postgres EXIT`.

# Never inherited: stop_postgres deletes it.
postgres_directory=''

# PostgreSQL refuses to run as root, and Debian keeps its programs off PATH.
postgres_program() {
    local as_nobody=() debian
    ((EUID != 0)) || as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)
    debian=$(compgen -G '/usr/lib/postgresql/*/bin' | sort -V | tail -n 1)
    (cd "$postgres_directory" && PATH=$PATH:$debian "${as_nobody[@]}" "$@" --pgdata data >/dev/null)
}

# Sets DATABASE_URL. The database listens only on a socket in a directory that nobody else may enter.
start_postgres() {
    postgres_directory=$(mktemp -d)
    ((EUID != 0)) || chown nobody "$postgres_directory"
    postgres_program initdb --username hot --auth trust --encoding UTF8 --no-locale --no-sync
    postgres_program pg_ctl start --wait --log log --options "-h '' -p 5432 -k $postgres_directory"
    export DATABASE_URL="postgresql:///postgres?user=hot&port=5432&host=$postgres_directory"
}

stop_postgres() {
    [[ -n $postgres_directory ]] || return 0
    postgres_program pg_ctl stop --wait --mode immediate || true
    rm -rf "$postgres_directory"
    postgres_directory=''
}
