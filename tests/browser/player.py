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


def chain(*steps, times, duration=30, **options):
    model = sk.Model("Chain", duration=duration, **options)
    model.connect(sk.Arrivals("In", times=times), *steps, sk.Exit("Out"))
    return model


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

    def box(self, selector):
        return self.page.eval_on_selector(selector, "it => it.getBoundingClientRect().toJSON()")

    def middle(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def touch(self, points):
        """Puts a finger on the first point, and lifts it at the last."""
        if hasattr(self.page, "touch"):
            return self.page.touch(points)
        session = self.page.context.new_cdp_session(self.page)
        for at, (x, y) in enumerate(points):
            touch = {"type": "touchMove" if at else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", touch)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def why(self, name):
        """What the card of a box says of its state. The card stays open."""
        self.page.keyboard.press("Escape")
        self.page.click(f"#boxes [aria-label^='{name},'] .name")
        return self.page.inner_text(".why")

    def picture(self):
        """The clock, and where each dot is once all have come to rest."""
        return self.page.evaluate("""async () => {
            const read = () => JSON.stringify([
                document.getElementById("clock").textContent,
                [...document.querySelectorAll("#stage .dot")]
                    .map(it => [it.dataset.entity, it.dataset.state, it.getAttribute("transform")]).sort(),
            ]);
            for (let last; last !== (last = read()); ) await new Promise(done => setTimeout(done, 120));
            return read();
        }""")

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
        """The slot of each entity that is parked, in whichever Bag."""
        return {
            int(who): int(slot) for slot, who in self.each(".slot", "[it.dataset.slot, it.dataset.occupant]") if who
        }

    @property
    def messages(self):
        return self.each("#messages span", "it.textContent")[::-1]
