#!/usr/bin/env bash
# Runs the examples against each package in build/packages, and against the last commit as a
# subproject and as a wheel. That takes two more builds of Taper, so it is not one of the tests.
# The arguments go to CMake for the subproject.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
commit=$(git -C "$root" rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root/tests/install/consumer/CMakeLists.txt" "$root"/examples/{embed.cpp,deploy.*,standardize.py} .

python3 -m venv venv
venv/bin/pip install -q --disable-pip-version-check "git+file://$root@$commit"
venv/bin/python - <<'END'
import numpy, taper
standardize = taper.load("standardize.py")
assert standardize(numpy.arange(3.0), 0.0).tolist() == [-1, 0, 1]
rows = lambda rows: [numpy.ones((rows, 3), "float32"), 1e-5]
taper.write_bundle("f.taper", taper.Calls(standardize, rows, {"rows": (1, 64)}))
END
echo "The wheel runs."

# Takes a build folder, and then flags for CMake.
run_examples() {
  cmake -S . -B "$@" -G Ninja --log-level=WARNING >/dev/null
  cmake --build "$1" --parallel "$(nproc)" >/dev/null
  rm -rf "$1/_deps/taper-src"
  [[ $("$1/embed") == '-1.000  0.000  1.000'* ]]
  [[ $("$1/deploy" f.taper) == 'tensor([[-1.,  0.,  1.]'* ]]
  [[ $("$1/deploy-c" f.taper) == '-1.000  0.000  1.000'* ]]
  echo "The examples run from $1."
}

dpkg-deb --extract "$root"/build/packages/taper_*.deb unpacked
run_examples deb -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"

tar --extract --file "$root"/build/packages/taper-*.tar.gz
run_examples tarball -DCMAKE_PREFIX_PATH="$(echo "$scratch"/taper-*)"

run_examples subproject -DREPOSITORY="file://$root" -DCOMMIT="$commit" \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 "$@"
