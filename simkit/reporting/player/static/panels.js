// The figures for each component.

const ACTIVITIES = {
  READY: "is ready",
  PAUSE: "paused",
  DISPLACE: "displaced",
  FAIL: "broke down",
  RESUME: "resumed",
  MERGE: "merged",
  USE: "used up",
  VACATE: "is ready",
  BLOCK: "blocks it",
};
const PLACE_ACTIVITIES = { BREAK: "broke down", MEND: "repaired", MAINTAIN: "maintenance", RESTORE: "maintained" };
const DEPARTURES = { renege: "gave up", closed: "sent on", overflow: "overflowed", switch: "changed lane" };

class Panel {
  constructor(part, replay, clock) {
    Object.assign(this, { part, replay, clock });
    this.version = -1;
    this.happening = undefined;
    const field = (name, tag = "span") => (this[name] = html(tag, { "data-field": name }));
    const row = (label, name) => [html("dt", {}, label), field(name, "dd")];
    const leaves = part.role !== "exit";
    this.element = html(
      "article",
      { class: "panel", "data-name": part.name },
      html("header", {}, html("h3", { title: `${part.name} (${part.kind})` }, part.name), field("gate")),
      html("p", {}, html("span", {}, field("count", "b"), leaves ? " inside" : " so far"), field("activity")),
      html("dl", {}, row("Last in", "lastIn"), leaves ? [...row("Last out", "lastOut"), ...row("Stayed", "stay")] : []),
    );
  }

  update(now) {
    const { part, clock } = this;
    const gate = gateOf(part, this.replay, now);
    setText(this.gate, gate ? (gate.open ? "Open" : "Closed") : part.kind);
    setAttribute(this.gate, "title", gate?.text ?? "");
    setAttribute(this.gate, "data-gate", gate ? (gate.open ? "open" : "closed") : "");
    const day = clock.dayOf(now);
    if (this.version === part.version && this.day === day) return;
    [this.version, this.day] = [part.version, day];

    setText(this.count, formatCount(part.role === "exit" ? part.total : part.count));
    const [came, went] = [part.entries.at(-1), part.exits.at(-1)];
    const none = (any) => (any ? "long ago" : "–");
    this.write(
      this.lastIn,
      came,
      came ? `#${came.entity} ${came.entered < 0 ? "" : "at "}${clock.moment(came.entered, now)}` : none(part.total),
    );
    if (part.role !== "exit") {
      this.write(
        this.lastOut,
        went,
        went ? `#${went.entity} at ${clock.moment(went.left, now)}` : none(part.total > part.count),
      );
      setText(this.stay, went ? clock.length(went.left - went.entered) : "–");
    }
    if (this.happening !== part.happenings.at(-1)) this.announce(part.happenings.at(-1));
  }

  write(field, stay, text) {
    setText(field, text);
    if (stay) setAttribute(field, "data-entity", stay.entity);
    else field.removeAttribute("data-entity");
  }

  announce(event) {
    this.happening = event;
    setText(this.activity, event ? this.words(event) : "");
    this.fade ??= this.activity.animate({ opacity: [1, 1, 0] }, { duration: 2500, fill: "forwards" });
    this.fade.currentTime = 0;
    this.fade.play();
  }

  words({ kind, entity, stay, target, step }) {
    if (kind === "CAPACITY") return this.part.capacity === null ? "no limit" : `capacity ${this.part.capacity}`;
    if (kind in PLACE_ACTIVITIES) return PLACE_ACTIVITIES[kind];
    if (step) return kind === "END" ? `${step.name} ends` : `#${entity} ${step.name || "working"}`;
    if (kind !== "ENTER") return `#${entity} ${ACTIVITIES[kind]}`;
    return `#${entity} ${target.part === this.part ? "entered" : (DEPARTURES[stay.way] ?? "left")}`;
  }
}

// Returns everything that has an `update(time)`. Panels follow the drawing, from left to right.
function makePanels(scene, replay, clock) {
  const panels = scene.order.map((index) => new Panel(replay.parts[index], replay, clock));
  const meters = replay.resources.map((resource) => new ResourceMeter(resource));
  for (const { element } of panels) byId("panels").append(element);
  for (const { element } of meters) byId("resources").append(element);
  return [...panels, ...meters];
}
