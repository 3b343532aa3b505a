"""Runs clang-tidy once on each source of a build, and skips those that passed as they are now.

Usage: tidy.py BUILD_FOLDER [SOURCE ...]
"""

import hashlib
import itertools
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanewise-tidy"
# A kernel is checked for one instruction set.
OTHER_TARGETS = {"-DLANEWISE_TARGET=sse4", "-DLANEWISE_TARGET=avx512"}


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


def cuda_flags(nvcc: str) -> list[str]:
    toolkit = Path(nvcc).resolve().parent.parent
    return [
        *("-x", "cuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"),
        f"--cuda-path={toolkit}",
        f"-isystem{toolkit}/include/cccl",
    ]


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
    flags = clang_flags(command) + (cuda_flags(command[0]) if source.suffix == ".cu" else [])
    local_checks = b"".join(path.read_bytes() for path in configurations(source))
    stamp = PASSED / fingerprint(command, entry["directory"], flags, settings + local_checks)
    if stamp.exists():
        return True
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
