"""Runs the Java client's test programs on the libraries that a release of Spring Boot pins."""

import os
import re
from pathlib import Path

from build_tools import run
from redis_servers import ROOT

PACKAGE = ROOT / "clients/java"
MAVEN = ("mvn", "--batch-mode", "--quiet")
BOOTS = {"3.3": "3.3.13", "3.4": "3.4.13", "3.5": "3.5.16", "4.0": "4.0.10", "4.1": "4.1.3"}
# The newest is the one in pom.xml, whose class path the build has written.
OLDEST, NEWEST = "3.3", "newest"
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")


def libraries(boot):
    """After an older release may come a profile of the pom, as in 3.3+jpa."""
    release, *profiles = boot.split("+")
    version, pom = BOOTS.get(release, release), PACKAGE / "test-libraries/pom.xml"
    file = PACKAGE / f"target/{'+'.join([version, *profiles])}.classpath"
    if boot != NEWEST and (not file.exists() or file.stat().st_mtime < pom.stat().st_mtime):
        # Another test process may be doing the same.
        own = file.with_suffix(f".{os.getpid()}")
        settings = f"-Dspring-boot.version={version}", f"-Dclasspath-file={own}"
        chosen = (f"--activate-profiles={it}" for it in profiles)
        run(*MAVEN, "--file", pom, *settings, *chosen, "dependency:build-classpath")
        own.replace(file)
    return file.read_text().split(":")


def java(main, boot=NEWEST, *, first=(), without=None, properties=None):
    """`first` are further jars, and `without` is a pattern for the names of those to leave out."""
    jars = [it for it in libraries(boot) if not (without and re.search(without, Path(it).name))]
    path = [*first, *map(str, PACKAGE.glob("*/target/classes")), *jars]
    settings = (f"-D{name}={value}" for name, value in (properties or {}).items())
    return ["java", *QUICK_START, *settings, "-cp", ":".join(path), main]
