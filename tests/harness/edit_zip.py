"""Copies a zip file, and changes the members whose names end in a given way."""

import argparse
import zipfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("member")
    parser.add_argument("old", nargs="?", help="left out, the member is; empty, it is all replaced")
    parser.add_argument("new", nargs="?", default="")
    options = parser.parse_args()

    with zipfile.ZipFile(options.source) as source:
        before = {name: source.read(name) for name in source.namelist()}
    after = {}
    for name, data in before.items():
        if not name.endswith(options.member):
            after[name] = data
        elif options.old is not None:
            after[name] = data.replace(options.old.encode() or data, options.new.encode())
    if after == before:
        parser.error("nothing would change")
    with zipfile.ZipFile(options.target, "w") as target:
        for name, data in after.items():
            target.writestr(name, data)


if __name__ == "__main__":
    main()
