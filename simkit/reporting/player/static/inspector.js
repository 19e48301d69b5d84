// A card with the details of an entity or a component, and the mark on the entity that is followed.

const MOST_HISTORY = 200;
const NUDGES = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

class Inspector {
  constructor(scene, replay, coloring, clock, onChange) {
    Object.assign(this, { scene, replay, coloring, clock, onChange });
    this.element = byId("inspector");
    this.entity = this.panel = null;
    this.story = [];
    onPick(byId("stage"), (what, at) => this.pick(what, at) || this.close());
    for (const id of ["panels", "messages"]) onPick(byId(id), (what, at) => this.pick(what, at));
    onPick(byId("inspected"), (what) => this.pick(what, null));
    byId("close").addEventListener("click", () => this.close());
    byId("unfollow").addEventListener("click", () => this.follow(null));
    byId("followed").addEventListener("click", ({ target }) => {
      const { left, bottom } = target.getBoundingClientRect();
      this.pick({ entity: this.entity }, [left, bottom + 40]);
    });
    onDrag(
      byId("grip"),
      () => true,
      (x, y) => this.nudge(x, y),
    );
    byId("grip").addEventListener("keydown", (event) => {
      if (!NUDGES[event.key]) return;
      event.preventDefault();
      this.nudge(...NUDGES[event.key]);
    });
  }

  pick({ entity, part }, at) {
    if (entity === undefined && part === undefined) return false;
    this.shown = null;
    this.panel = part === undefined ? null : new Details(this.replay.boxes[part], this.scene, this.replay, this.clock);
    if (this.panel) byId("inspected").replaceChildren(this.panel.element);
    if (at) this.openAt(at);
    this.follow(this.panel ? this.entity : Number(entity));
    if (!this.floats) this.element.scrollIntoView({ block: "nearest" });
    return true;
  }

  follow(entity) {
    this.entity = entity;
    this.story = this.replay.events.flatMap((event, at) => (event.entity === entity ? [at] : []));
    if (entity === null && !this.panel) this.element.hidden = true;
    this.onChange();
  }

  // Where the followed entity is drawn: one stay for each of its copies, or the lead of its batch.
  get marked() {
    const stays = this.story.map((at) => this.replay.events[at].target).filter((stay) => stay?.inside);
    return [...new Set(stays.map((stay) => stay.lead ?? stay))];
  }

  // On a narrow screen the card lies under the drawing instead.
  get floats() {
    return getComputedStyle(this.element).position === "absolute";
  }

  openAt([clientX, clientY]) {
    this.element.hidden = false;
    const around = this.element.parentNode.getBoundingClientRect();
    const [x, width] = [clientX - around.left, this.element.offsetWidth];
    this.moveTo(x + 24 + width < around.width ? x + 24 : x - 24 - width, clientY - 30 - around.top);
  }

  moveTo(left, top) {
    const around = this.element.parentNode.getBoundingClientRect();
    const lowest = byId("player").getBoundingClientRect().bottom - 340 - around.top;
    this.element.style.left = `${clamp(left, 0, around.width - this.element.offsetWidth)}px`;
    this.element.style.top = `${clamp(top, 0, lowest)}px`;
  }

  nudge(x, y) {
    this.moveTo(this.element.offsetLeft + x, this.element.offsetTop + y);
  }

  // Goes to the far side when the followed dot comes under it.
  avoid(dot) {
    if (this.element.hidden || !this.floats) return;
    const [card, spot] = [this.element.getBoundingClientRect(), dot.getBoundingClientRect()];
    if (spot.right < card.left || spot.left > card.right || spot.bottom < card.top || spot.top > card.bottom) return;
    const around = this.element.parentNode.getBoundingClientRect();
    this.moveTo(spot.left - around.left < around.width / 2 ? Infinity : 0, this.element.offsetTop);
  }

  close() {
    this.element.hidden = true;
    this.panel = null;
    this.onChange();
  }

  // First the card, and then the mark.
  dismiss() {
    if (this.element.hidden) this.follow(null);
    else this.close();
  }

  update(now) {
    const { entity, replay, coloring, panel } = this;
    byId("following").hidden = entity === null;
    const where = this.marked.map(({ part }) => part.name).join(", ");
    setText(byId("followed"), entity === null ? "" : `Entity ${entity}: ${where ? `in ${where}` : "not inside"}`);
    panel?.update(now);
    if (panel || this.element.hidden || (this.shown?.cursor === replay.cursor && this.shown.by === coloring.chosen))
      return;
    this.shown = { cursor: replay.cursor, by: coloring.chosen };
    const past = this.story.filter(
      (at) => at < replay.cursor && replay.events[at].message && !replay.events[at].standing,
    );
    const lines = past.slice(-MOST_HISTORY).map((at) => messageLine(replay.events[at], this.clock, now));
    const earliest = replay.events[past.slice(-MOST_HISTORY)[0]];
    if (earliest?.kind !== "ENTER" || earliest.stay) {
      lines.unshift(
        html("li", { class: "empty" }, earliest ? "Earlier steps are not shown." : "No steps so far in this window."),
      );
    }
    const facts = coloring.describe(entity).flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]);
    byId("inspected").replaceChildren(
      html("h3", {}, swatch(coloring.colorOf(entity)), `Entity ${entity}`),
      html("dl", {}, facts),
      html("ol", { class: "lines" }, lines),
    );
    byId("inspected").lastChild.scrollTop = 1e6;
  }
}

// The card of a box: its panel, why it is closed, what its places are doing, and where its links lead.
class Details {
  constructor(box, scene, replay, clock) {
    Object.assign(this, { box, replay });
    this.panel = box instanceof Part ? new Panel(box, replay, clock) : null;
    this.why = html("p", { class: "why" });
    this.doing = html("p", { class: "doing" });
    const ways = scene.links
      .filter(({ source }) => source === box.index)
      .map(({ target, label }) => html("li", {}, `To ${replay.boxes[target].name}${label && `: ${label}`}`));
    const head = this.panel?.element ?? html("h3", {}, box.name);
    this.element = html("div", {}, head, this.why, this.doing, html("ul", { class: "ways" }, ways));
  }

  update(now) {
    const { box, panel } = this;
    if (!panel) return setText(this.why, `Stock · level ${formatAmount(box.level)}`);
    panel.update(now);
    setText(this.why, [box.kind, gateOf(box, this.replay, now)?.text].filter(Boolean).join(" · "));
    const steps = new Map();
    for (const stay of box.role === "wait" ? [] : box) {
      const name = stay.state === WORKING && stay.step?.name;
      if (name) steps.set(name, (steps.get(name) ?? 0) + 1);
    }
    const places = box.role === "work" && listPlaces(box);
    const named = [...steps].map(([name, count]) => `${name} (${count})`).join(", ");
    setText(this.doing, [places && `Places: ${places}`, named && `Steps: ${named}`].filter(Boolean).join(". "));
  }
}
