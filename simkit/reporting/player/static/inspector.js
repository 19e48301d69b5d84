// A card that opens where the user clicks, with the details of an entity or a component.

const MOST_HISTORY = 200;

class Inspector {
  constructor(replay, coloring, clock, onChange) {
    Object.assign(this, { replay, coloring, clock, onChange });
    this.element = byId("inspector");
    this.entity = this.panel = null;
    // On the way down, as a moving dot may be gone by the time the button is let go.
    byId("stage").addEventListener("pointerdown", (event) => this.pick(event) || this.close());
    for (const id of ["panels", "messages", "inspected"])
      byId(id).addEventListener("click", (event) => this.pick(event));
    byId("close").addEventListener("click", () => this.close());
  }

  pick(event) {
    const { entity, part } = event.target.closest("[data-entity], [data-part]")?.dataset ?? {};
    if (entity === undefined && part === undefined) return false;
    if (!this.element.contains(event.target)) this.openAt(event);
    this.cursor = null;
    this.entity = entity === undefined ? null : Number(entity);
    this.panel = part === undefined ? null : new Panel(this.replay.parts[part], this.replay, this.clock);
    if (this.panel) byId("inspected").replaceChildren(this.panel.element, html("p", { class: "why" }));
    else
      this.story = this.replay.events.flatMap((each, at) => (each.entity === this.entity && each.message ? [at] : []));
    this.onChange();
    return true;
  }

  openAt({ clientX, clientY }) {
    this.element.hidden = false;
    const around = this.element.offsetParent.getBoundingClientRect();
    const [x, width] = [clientX - around.left, this.element.offsetWidth];
    const beside = x + 24 + width < around.width ? x + 24 : x - 24 - width;
    this.element.style.left = `${clamp(beside, 0, around.width - width)}px`;
    const lowest = byId("player").getBoundingClientRect().bottom - 340;
    this.element.style.top = `${Math.max(0, Math.min(clientY + (beside < 0 ? 18 : -30), lowest) - around.top)}px`;
  }

  close() {
    this.element.hidden = true;
    this.entity = this.panel = null;
    this.onChange();
  }

  update(now) {
    const { entity, replay, coloring, panel } = this;
    if (panel) {
      panel.update(now);
      setText(panel.element.nextSibling, [panel.part.kind, replay.gate(panel.part)?.text].filter(Boolean).join(" · "));
    }
    if (entity === null || this.cursor === replay.cursor) return;
    this.cursor = replay.cursor;
    const past = this.story.filter((at) => at < replay.cursor).slice(-MOST_HISTORY);
    const lines = past.map((at) => messageLine(replay.events[at], this.clock, now));
    const earliest = replay.events[past[0]];
    const isWhole =
      earliest && !earliest.stay && (earliest.row >= replay.reel.first || earliest.target?.part.role === "source");
    if (!isWhole)
      lines.unshift(
        html("li", { class: "empty" }, earliest ? "Earlier steps are not shown." : "No steps so far in this window."),
      );
    byId("inspected").replaceChildren(
      html("h3", {}, swatch(coloring.colorOf(entity)), `Entity ${entity}`),
      html(
        "dl",
        {},
        coloring.describe(entity).flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]),
      ),
      html("ol", { class: "lines" }, lines),
    );
    byId("inspected").lastChild.scrollTop = 1e6;
  }
}
