"""Drives the player, and reads what it shows."""

import runpy
from functools import cache
from pathlib import Path

import simkit as sk

MODELS = Path(__file__).parents[2] / "models"
SHIPPED = sorted(path.stem for path in MODELS.glob("*.py"))


@cache
def shipped(name):
    return sk.run(runpy.run_path(str(MODELS / f"{name}.py"))["build"](), seed=1)


class Player:
    def __init__(self, page):
        self.page = page
        page.wait_for_selector("#player:not([aria-busy])")

    def scrub(self, time):
        self.page.eval_on_selector(
            "#time", "(slider, time) => { slider.value = time; slider.dispatchEvent(new Event('input')) }", time
        )

    def each(self, selector, expression):
        return self.page.eval_on_selector_all(selector, f"all => all.map(it => {expression})")

    def field(self, name):
        """What each panel shows in a field."""
        return dict(self.each(f"#panels [data-field={name}]", "[it.closest('.panel').dataset.name, it.textContent]"))

    def dots(self, attribute="state"):
        return {
            int(entity): value
            for entity, value in self.each("#stage .dot", f"[it.dataset.entity, it.dataset.{attribute}]")
        }

    @property
    def time(self):
        return float(self.page.input_value("#time"))

    @property
    def counts(self):
        return {name: int(text.replace(",", "")) for name, text in self.field("count").items()}

    @property
    def slots(self):
        return {
            int(slot): int(who) for slot, who in self.each(".slot", "[it.dataset.slot, it.dataset.occupant]") if who
        }

    @property
    def messages(self):
        return self.each("#messages span", "it.textContent")[::-1]
