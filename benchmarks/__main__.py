"""Time winnowkit beside its peers, one thread on both sides, and print Markdown tables."""

import argparse
import importlib

from threadpoolctl import threadpool_limits

from benchmarks import data
from benchmarks.machine import describe_machine
from benchmarks.matrix import cells
from benchmarks.sections import SECTIONS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="section", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=data.NAMES,
        default=data.NAMES,
        metavar="DATA",
        help=f"the data sets to use, of {', '.join(data.NAMES)} (default: all)",
    )
    parser.add_argument(
        "--match",
        default="",
        metavar="REGEX",
        help='the cells of the matrix to run, such as "linear predict: CSR, 20 classes"',
    )
    arguments = parser.parse_args()
    cells.choose(arguments.match)
    data.choose(arguments.only)
    names = arguments.sections or SECTIONS
    for name in names:
        if name not in SECTIONS:
            parser.error(f"unknown section {name!r}; choose from {', '.join(SECTIONS)}")

    # Import first: threadpoolctl limits only the libraries that are already loaded.
    sections = [importlib.import_module(f"benchmarks.sections.{name}") for name in names]
    with threadpool_limits(limits=1):
        print(describe_machine())
        for name, section in zip(names, sections, strict=True):
            print(f"\n## {name.capitalize()}\n\n{(section.__doc__ or '').strip()}")
            for table in section.run():
                print(f"\n{table}", flush=True)


if __name__ == "__main__":
    main()
