# shellcheck shell=bash
# Builds the clients, with the drivers that their tests and benchmark use. Source it after install.sh.

# use_node_packages DIRECTORY: installs them when its lock file has changed.
use_node_packages() {
    local installed=$1/node_modules/.installed-lock
    cmp -s "$1/package-lock.json" "$installed" && return
    say "Installing the Node packages of $1/package.json into $1/node_modules"
    npm ci --prefix "$1" --no-audit --no-fund --loglevel error
    cp "$1/package-lock.json" "$installed"
}

build_clients() {
    use_venv requirements-dev.txt
    # The oldest that the client supports, beside the newest.
    [[ -d .venv/redis-py-5 ]] || pip install --quiet --disable-pip-version-check --target .venv/redis-py-5 redis==5.2.1
    use_node_packages clients/node
    say "Building the Node client"
    npm run --silent --prefix clients/node build
    say "Building and linting the Java client"
    mvn --batch-mode --quiet --file clients/java verify
}
