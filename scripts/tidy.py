"""Runs clang-tidy once on each source of a build, and skips those that passed as they are now.

Usage: tidy.py BUILD_FOLDER [SOURCE ...]
"""

import functools
import hashlib
import itertools
import json
import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY, CLANG = "clang-tidy-22", "clang++-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanewise-tidy"
# A kernel is checked for one instruction set.
OTHER_TARGETS = {"-DLANEWISE_TARGET=sse4", "-DLANEWISE_TARGET=avx512"}


STANDARD_HEADERS = [
    "algorithm",
    "array",
    "chrono",
    "cmath",
    "complex",
    "filesystem",
    "functional",
    "map",
    "memory",
    "mutex",
    "numeric",
    "optional",
    "random",
    "ranges",
    "span",
    "string",
    "variant",
    "vector",
]
PRECOMPILING = threading.Lock()


def clang_flags(command: list[str]) -> list[str]:
    """What clang needs of a g++ or nvcc command."""
    flags = []
    for previous, word in itertools.pairwise(command):
        if word.startswith(("-D", "-I", "-std=", "-march=", "-msse", "-fopenmp")):
            flags.append(word)
        elif word.startswith("-isystem="):
            flags.append(word.replace("=", "", 1))
        elif previous == "-isystem":
            flags.append(previous + word)
    return flags


@functools.cache
def library_flags(compiler: str) -> list[str]:
    """Left to itself clang takes the system's libstdc++, which may be older than the compiler's."""
    libgcc = subprocess.check_output([compiler, "-print-libgcc-file-name"], text=True)
    return [f"--gcc-install-dir={Path(libgcc.strip()).resolve().parent}"]


def cuda_flags(nvcc: str) -> list[str]:
    toolkit = Path(nvcc).resolve().parent.parent
    return [
        *("-x", "cuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"),
        f"--cuda-path={toolkit}",
        f"-isystem{toolkit}/include/cccl",
    ]


def precompiled(flags: list[str], folder: str) -> list[str]:
    """Flags that load the standard headers ready parsed, which halves the time of most sources."""
    language = tuple(flag for flag in flags if not flag.startswith(("-D", "-I", "-isystem")))
    with PRECOMPILING:
        return precompile(language, folder)


@functools.cache
def precompile(language: tuple[str, ...], folder: str) -> list[str]:
    header = Path(folder, f"standard{precompile.cache_info().currsize}.hpp")
    header.write_text("".join(f"#include <{name}>\n" for name in STANDARD_HEADERS))
    parsed = header.with_suffix(".pch")
    options = ["-x", "c++-header", "-fpch-instantiate-templates"]
    subprocess.run([CLANG, *language, *options, header, "-o", parsed], check=True)
    return ["-include-pch", str(parsed)]


def fingerprint(command: list[str], folder: str, flags: list[str], settings: bytes) -> str:
    """Covers the source, every header of the project that it includes, the flags and the checks."""
    output = command.index("-o")
    listing = [*command[:output], *command[output + 2 :], "-MM"]
    listing.remove("-c")
    rule = subprocess.run(listing, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    digest = hashlib.sha256(settings + " ".join(flags).replace(str(ROOT), "").encode())
    for name in shlex.split(rule.replace("\\\n", " ").partition(":")[2]):
        digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()


def passes(entry: dict[str, str], settings: bytes) -> bool:
    source, command = Path(entry["file"]), shlex.split(entry["command"])
    flags = clang_flags(command) + (cuda_flags if source.suffix == ".cu" else library_flags)(command[0])
    local_checks = b"".join(path.read_bytes() for path in configurations(source))
    stamp = PASSED / fingerprint(command, entry["directory"], flags, settings + local_checks)
    if stamp.exists():
        return True
    if source.suffix != ".cu":
        flags += precompiled(flags, entry["directory"])
    result = subprocess.run([TIDY, "--quiet", source, "--", *flags], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def configurations(source: Path) -> list[Path]:
    candidates = (folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT))
    return [path for path in candidates if path.exists()]


def main(build: str, *named: str) -> int:
    listed = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", *named], cwd=ROOT, text=True
    )
    wanted = {ROOT / name for name in listed.splitlines()}
    entries = {
        entry["file"]: entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if Path(entry["file"]).resolve() in wanted and OTHER_TARGETS.isdisjoint(entry["command"].split())
    }
    version = subprocess.check_output([TIDY, "--version"])
    PASSED.mkdir(parents=True, exist_ok=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda entry: passes(entry, version), entries.values()))
    print(f"{sum(results)} of {len(results)} sources are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
