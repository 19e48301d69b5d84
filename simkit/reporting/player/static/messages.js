// The log of the latest events.

const MOST_MESSAGES = 60;

const messageLine = ({ time, message }, clock, now) =>
  html("li", {}, html("time", {}, clock.moment(time, now)), html("span", {}, message));

class Messages {
  constructor(replay, clock) {
    Object.assign(this, { replay, clock });
    this.element = keyboardList(byId("messages"), "Messages");
    this.lines = new Map();
    this.element.addEventListener("pointerenter", ({ pointerType }) => (this.pointedAt = pointerType === "mouse"));
    this.element.addEventListener("pointerleave", () => (this.pointedAt = false));
  }

  // While the run plays, the lines hold still for someone who is choosing one.
  update(now, playing) {
    const { events, first, cursor } = this.replay;
    const held = playing && (this.pointedAt || this.element.matches(":focus-visible, :has(:focus-visible)"));
    byId("held").hidden = !held;
    if (held || this.cursor === cursor) return;
    this.cursor = cursor;
    if (this.day !== (this.day = this.clock.dayOf(now))) this.lines.clear();
    const lines = new Map();
    for (let at = cursor - 1; at >= first && lines.size < MOST_MESSAGES; at--) {
      if (events[at].message) lines.set(at, this.lines.get(at) ?? this.line(events[at], now));
    }
    this.lines = lines;
    const hint = html("li", { class: "empty" }, "Press Play, or step forward one event at a time.");
    this.element.replaceChildren(...(lines.size ? lines.values() : [hint]));
  }

  line(event, now) {
    const line = filled(messageLine(event, this.clock, now), LIST_ITEM, []);
    if (event.entity >= 0) line.dataset.entity = event.entity;
    return line;
  }
}
