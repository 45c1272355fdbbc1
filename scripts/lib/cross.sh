# shellcheck shell=bash
# Builds for a platform such as aarch64-musl, with Zig as the C compiler and linker. Source it after install.sh.

cross_rust=1.94.0
cross_directory=$(realpath -m "${CARGO_TARGET_DIR:-target}/package")

# Puts a Rust with both processors' standard libraries, and Zig, on PATH.
use_cross_tools() {
    local rust=$cross_directory/rust-$cross_rust
    need toolchain python cross-binutils
    use_venv scripts/lib/cross-requirements.txt
    [[ -x $rust/bin/cargo ]] ||
        conda_forge "$rust" "rust=$cross_rust" rust-src rust-std-{x86_64,aarch64}-unknown-linux-gnu
    PATH=$rust/bin:$PATH
}

rust_target() {
    local libc=${1#*-}
    echo "${1%-*}-unknown-linux-${libc/glibc/gnu}"
}

# Prints the directory that holds a platform's library and program.
cross_output() { echo "$cross_directory/build/$(rust_target "$1")/release"; }

# cross_build PLATFORM...: one cargo for each C library, so that its platforms link side by side.
cross_build() (
    cargo=(cargo zigbuild --release --locked --manifest-path "$PWD/Cargo.toml" --target-dir "$cross_directory/build")
    glibc=() musl=()
    for platform; do
        case $platform in
        *-glibc) glibc+=("--target=$(rust_target "$platform").2.17") ;;
        *-musl) musl+=("--target=$(rust_target "$platform")") ;;
        esac
    done
    say "Building for $* (a few minutes each, the first time)"
    # From a directory above Zig's own, it gives its headers relative paths, which bindgen can't follow.
    cd "$cross_directory" || exit
    # Zig's linker would take the function names along with the debug information.
    export CARGO_PROFILE_RELEASE_STRIP=none
    ((${#glibc[@]} == 0)) || "${cargo[@]}" "${glibc[@]}"
    # conda-forge has no standard library for musl, so it is compiled. A static musl can't make a shared library.
    ((${#musl[@]} == 0)) || RUSTC_BOOTSTRAP=1 RUSTFLAGS="${RUSTFLAGS:-} -Ctarget-feature=-crt-static" \
        "${cargo[@]}" -Zbuild-std=std,panic_unwind "${musl[@]}"
)
