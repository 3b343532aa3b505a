# Sourced by the other scripts, which then work from the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

preset=${LANEWISE_PRESET:-dev}
build=build/$preset
settings=()
venv=$PWD/.venv
# Lets build folders and clones share compiled objects.
export CCACHE_BASEDIR=$PWD

say() {
  echo "== $*" >&2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Announces and runs one step. A failure sets `status`, so that the later steps still report.
status=0
check() {
  say "$1"
  "${@:2}" || status=1
}

# Moves to a build that runs without this compiler's libstdc++. With ccache it is only linked again.
make_portable() {
  build=build/$preset-portable
  settings=(-DLANEWISE_PORTABLE=ON)
}

# Builds the named targets, or all of them.
build_targets() {
  cmake --preset "$preset" -B "$build" "${settings[@]}" > /dev/null
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1:+--target "$@"}
}

# Prints a variable of the build's CMake cache.
cached() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

# Sets `work` to a folder outside the checkout, which goes when the script ends.
make_work_folder() {
  work=$(mktemp -d)
  trap 'rm -rf --one-file-system "$work"' EXIT
}
