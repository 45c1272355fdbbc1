# shellcheck shell=bash
# Installs what a script lacks, saying so first. Source it; run from the repository's root.

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the Debian packages that one need lacks on this machine.
missing_packages() {
    case $1 in
    toolchain)
        have cc && [[ -e /usr/include/stdio.h ]] || echo gcc libc6-dev
        [[ -n ${LIBCLANG_PATH:-} ]] || compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null ||
            compgen -G '/usr/lib*/libclang.so' >/dev/null || echo libclang-dev
        ;;
    server)
        [[ -n ${REDIS_SERVER:-} ]] || have redis-server || echo redis-server
        have redis-cli || echo redis-tools
        ;;
    python) python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv ;;
    node)
        have node || echo nodejs
        have npm || echo npm
        ;;
    java)
        have javac || echo default-jdk-headless
        have mvn || echo maven
        ;;
    php)
        have php || echo php-cli
        php --ri redis &>/dev/null || echo php-redis
        ;;
    phpcs) have phpcs || echo php-codesniffer ;;
    postgresql) have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || echo postgresql ;;
    mariadb) have mariadb-install-db || echo mariadb-server ;;
    promtool) have promtool || echo prometheus ;;
    luacheck) have luacheck || echo lua-check ;;
    objdump) have objdump || echo binutils ;;
    cross-binutils)
        have x86_64-linux-gnu-strip || echo binutils-x86-64-linux-gnu
        have aarch64-linux-gnu-strip || echo binutils-aarch64-linux-gnu
        ;;
    qemu) have qemu-aarch64 || echo qemu-user ;;
    dpkg-deb) have dpkg-deb || echo dpkg ;;
    *) have "$1" || echo "$1" ;;
    esac
}

# need NEED...: each is a case of missing_packages, or a program named like its Debian package.
need() {
    local packages
    read -ra packages <<<"$(for one; do missing_packages "$one"; done | xargs -n1 | sort -u | xargs)"
    ((${#packages[@]})) || return 0
    have apt-get || die "install your system's equivalents of these Debian packages: ${packages[*]}"

    local install=(apt-get install -y --no-install-recommends "${packages[@]}") as_root=()
    local by_hand="sudo apt-get update && sudo ${install[*]}"
    say "Missing, and about to be installed with apt-get: ${packages[*]}"
    local package
    for package in "${packages[@]}"; do
        case $package in
        redis-server | postgresql | mariadb-server | prometheus*) say "$package also starts a system service, which these scripts never use." ;;
        esac
    done
    if ((EUID != 0)); then
        as_root=(sudo)
        sudo -n true 2>/dev/null || { [[ -t 0 ]] && have sudo && sudo -v; } ||
            die "installing needs root. Run this, then try again:"$'\n\n'"    $by_hand"$'\n'
    fi
    # One unreachable source fails the update, yet the install may not need it.
    "${as_root[@]}" apt-get -qq update >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -qq -o DPkg::Lock::Timeout=600 >/dev/null ||
        die "the install failed. To see why, run: $by_hand"
}

need_cargo() { have cargo || die "cargo is not on PATH. Install Rust from https://rustup.rs"; }

# conda_forge DIRECTORY PACKAGE...
conda_forge() {
    have micromamba || die "micromamba is not on PATH: https://mamba.readthedocs.io explains how to install it"
    say "Installing ${*:2} from conda-forge into $1"
    micromamba create --yes --quiet --prefix "$(realpath -m "$1")" --override-channels --channel conda-forge "${@:2}"
}

# build VARIABLE FILE CARGO_OPTION PROFILE: builds a file and exports its path, unless the variable names one already.
build() {
    local path=${!1:-}
    if [[ -z $path ]]; then
        need_cargo
        need toolchain
        say "Building $2 (a minute or two the first time)"
        cargo build --locked --profile "$4" "$3"
        path=${CARGO_TARGET_DIR:-target}/${4/dev/debug}/$2
    fi
    [[ -f $path ]] || die "$1 names no file: $path"
    export "$1=$(realpath "$path")"
}

# Each takes Cargo's profile: `release`, or `dev`, which is quicker to build and slower to run.
build_module() { build HOT_MODULE libredis_hot.so --lib "$1"; }

build_program() { build HOT_PROGRAM redis-hot --bins "$1"; }

# use_venv REQUIREMENTS: installs them into .venv when they have changed, and puts .venv on PATH.
use_venv() {
    local installed=.venv/installed-${1//\//-}
    if ! cmp -s "$1" "$installed"; then
        say "Installing the Python packages of $1 into .venv"
        python3 -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check -r "$1"
        cp "$1" "$installed"
    fi
    PATH=$PWD/.venv/bin:$PATH
}
