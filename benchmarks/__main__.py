"""Prints each figure beside its target. Exits with 1 if any is missed."""

import argparse
import sys

from simkit.compilation import why_interpreted

from . import cores, inputs, interfaces, limits, reports, scale, speed
from .measure import Sheet

SECTIONS = {
    "speed": speed,
    "interfaces": interfaces,
    "inputs": inputs,
    "scale": scale,
    "limits": limits,
    "reports": reports,
    "cores": cores,
}
"""Each has the NAMES of its cases, and a `main(sheet)` that measures those that the sheet wants."""


def main() -> int:
    listing = [f"{name}: {' '.join(section.NAMES)}." for name, section in SECTIONS.items() if section.NAMES]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog=" ".join(listing))
    parser.add_argument("names", nargs="*", help=f"sections ({', '.join(SECTIONS)}) or cases; all by default")
    parser.add_argument("--quick", action="store_true", help="small sizes and one round: a rough look")
    parser.add_argument("--markdown", action="store_true", help="print the tables of docs/performance.md")
    options = parser.parse_args()
    asked = set(options.names)
    if unknown := asked.difference(SECTIONS, *(section.NAMES for section in SECTIONS.values())):
        parser.error(f"there is no section or case named {', '.join(sorted(unknown))}. See --help for the names.")
    if reason := why_interpreted():
        print(f"The targets are for the compiled kernel, and this one is not: {reason}.", file=sys.stderr)

    missed = 0
    for name, section in SECTIONS.items():
        sheet = Sheet([case for case in section.NAMES if case in asked], options.quick, options.markdown)
        if not asked or name in asked or sheet.names:
            sheet.say(f"\n{name.title()}")
            section.main(sheet)
            missed += sheet.missed
            if options.markdown and sheet.cells:
                print(f"## {name.title()}\n\n{sheet.tables()}\n", flush=True)
    sheet.say(f"\nTargets missed: {missed}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
