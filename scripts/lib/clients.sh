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

build_node_client() {
    use_node_packages clients/node
    say "Building the Node client"
    npm run --silent --prefix clients/node build
}

build_java_client() {
    say "Building and linting the Java client and the Spring shop"
    # The quick compiler alone suits a JVM that runs for under a minute.
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" \
        mvn --batch-mode --quiet --file clients/java --activate-profiles with-example verify
}

# Installs the oldest redis-py that the client supports, beside the newest.
use_oldest_redis_py() {
    [[ -d .venv/redis-py-5 ]] || pip install --quiet --disable-pip-version-check --target .venv/redis-py-5 redis==5.2.1
}
