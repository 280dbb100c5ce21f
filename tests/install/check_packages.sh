#!/usr/bin/env bash
# Runs the main example against each package in build/packages, and against the last commit as a
# subproject. That takes a second build of Taper, so it is not one of the tests.
# The arguments go to CMake for that build.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root/tests/install/consumer/CMakeLists.txt" "$root/examples/embed.cpp" .

# Takes a build folder, and then flags for CMake.
run_example() {
  cmake -S . -B "$@" -G Ninja --log-level=WARNING >/dev/null
  cmake --build "$1" --parallel "$(nproc)"
  rm -rf "$1/_deps/taper-src"
  [[ $("$1/embed") == '-1.000  0.000  1.000'* ]]
  echo "The example runs from $1."
}

dpkg-deb --extract "$root"/build/packages/taper_*.deb unpacked
run_example deb -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"

tar --extract --file "$root"/build/packages/taper-*.tar.gz
run_example tarball -DCMAKE_PREFIX_PATH="$(echo "$scratch"/taper-*)"

run_example subproject -DREPOSITORY="file://$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)" \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 "$@"
