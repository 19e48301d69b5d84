"""Prints the table in docs/validation.md: python -m tests.validation.figures"""

from tests.validation.cases import CASES

if __name__ == "__main__":
    print("| Case | Figure | Known | simkit | Standard error | Errors apart |\n|---|---|--:|--:|--:|--:|")
    for case, comparisons in CASES.items():
        for n, each in enumerate(comparisons()):
            places = 2 if each.expected > 10 else 4
            numbers = " | ".join(f"{number:.{places}f}" for number in (each.expected, each.measured, each.error))
            print(f"| {'' if n else case} | {each.figure} | {numbers} | {each.errors_apart:+.1f} |")
