"""A real server for each platform, on that platform's own C library. aarch64 is emulated."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from build_tools import run
from packaging_tools import conda_forge, debian, needed_libraries, write_script
from server_clock import build_clock_library


@dataclass
class Machine:
    target: str  # as Zig names it
    loader: Path
    libraries: list[Path]
    server: Path

    def launcher(self, program, directory):
        """A script that runs the program there. A preloaded test clock gives way to its own."""
        clock = build_clock_library(directory, *compiler(self.target))
        with_variable = "qemu-aarch64 -E" if self.target.startswith("aarch64") else "env"
        command = [self.loader, "--library-path", ":".join(map(str, self.libraries)), program]
        if not needed_libraries(program):
            command = [program]
        return write_script(
            directory / program.name,
            f"clock=${{LD_PRELOAD:+{shlex.quote(str(clock))}}}\n"
            "unset LD_PRELOAD\n"
            f'exec {with_variable} "LD_PRELOAD=$clock" {shlex.join(map(str, command))} "$@"',
        )


def compiler(target):
    zig = [sys.executable, "-m", "ziglang", "cc"]
    return [*zig, "-target", target, "-dynamic", "-fno-sanitize=all"]


def oldest_glibc(directory):
    """conda-forge's Redis, on the glibc of CentOS 7."""
    prefix = conda_forge(directory / "root", "redis-server=7.2", "sysroot_linux-64=2.17")
    glibc = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    return Machine(
        "x86_64-linux-gnu.2.17", glibc / "ld-2.17.so", [glibc], prefix / "bin/redis-server"
    )


def debian_on_arm(directory):
    options = ("--variant=extract", "--architectures=arm64", "--include=redis-server")
    root = debian(directory / "root", *options)
    libraries = [root / "lib/aarch64-linux-gnu", root / "usr/lib/aarch64-linux-gnu"]
    loader = libraries[0] / "ld-linux-aarch64.so.1"
    return Machine("aarch64-linux-gnu", loader, libraries, root / "usr/bin/redis-server")


def musl(directory, processor, architecture):
    """Debian's musl, and Debian's source of Redis compiled for it."""
    root = debian(
        directory / "root",
        *("--variant=extract", f"--architectures={architecture}", "--include=musl"),
        '--setup-hook=sed -i "p; s/^deb /deb-src /" "$1/etc/apt/sources.list"',
        '--extract-hook=cd "$1" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG'
        " apt-get source -qq --download-only redis",
    )
    [archive] = root.glob("redis_*.orig.tar.*")
    run("tar", "-xf", archive, "--strip-components=1", cwd=directory)
    target = f"{processor}-linux-musl"
    settings = (f"CC={shlex.join(compiler(target))}", "MALLOC=libc", "USE_SYSTEMD=no")
    quickly = ("-j2", "OPTIMIZATION=-O0", "LUA_DEBUG=yes", "CFLAGS=-w")
    run("make", "--silent", *settings, *quickly, "redis-server", cwd=directory / "src")
    loader = root / f"lib/ld-musl-{processor}.so.1"
    return Machine(target, loader, [root / "lib" / target], directory / "src/redis-server")


MACHINES = {
    "x86_64-glibc2.17": oldest_glibc,
    "aarch64-glibc2.17": debian_on_arm,
    "x86_64-musl": lambda directory: musl(directory, "x86_64", "amd64"),
    "aarch64-musl": lambda directory: musl(directory, "aarch64", "arm64"),
}
