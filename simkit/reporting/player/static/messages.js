// The log of the latest events.

const MOST_MESSAGES = 60;

const messageLine = ({ time, message }, clock, now) =>
  html("li", {}, html("time", {}, clock.moment(time, now)), html("span", {}, message));

class Messages {
  constructor(replay, clock) {
    Object.assign(this, { replay, clock });
    this.element = byId("messages");
    this.lines = new Map();
  }

  update(now) {
    const { events, first, cursor } = this.replay;
    if (this.cursor === cursor) return;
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
    const line = messageLine(event, this.clock, now);
    if (event.entity >= 0) line.dataset.entity = event.entity;
    return line;
  }
}
