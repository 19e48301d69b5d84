"""Prints each figure beside its target. Exits with 1 if any is missed."""

import argparse
import sys

from . import cores, inputs, interfaces, scale, speed
from .measure import Sheet

SECTIONS = {"speed": speed, "interfaces": interfaces, "scale": scale}
WHOLE = {"inputs": inputs, "cores": cores}


def main() -> int:
    listing = [f"{name}: {' '.join(section.NAMES)}." for name, section in SECTIONS.items()]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog=" ".join(listing))
    parser.add_argument("names", nargs="*", help=f"sections ({', '.join(SECTIONS | WHOLE)}) or cases; all by default")
    parser.add_argument("--quick", action="store_true", help="small sizes and one round: a rough look")
    options = parser.parse_args()
    asked = set(options.names)
    if unknown := asked.difference(SECTIONS, WHOLE, *(section.NAMES for section in SECTIONS.values())):
        parser.error(f"there is no section or case named {', '.join(sorted(unknown))}. See --help for the names.")

    missed = 0
    for name, section in SECTIONS.items():
        sheet = Sheet([case for case in section.NAMES if case in asked], options.quick)
        if not asked or name in asked or sheet.names:
            print(f"\n{name.title()}")
            section.main(sheet)
            missed += sheet.missed
    for name, section in WHOLE.items():
        if name in asked or not (asked or options.quick):
            print(f"\n{name.title()}")
            missed += section.main()
    print(f"\nTargets missed: {missed}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
