// The box of each component: its name, count and gate, and where in it each entity stands.

const MOST_SORTED = 2000;
const PASSED = { source: "arrived", step: "passed", exit: "left" };

class Station {
  constructor(part, card, box, replay) {
    this.replay = replay;
    this.part = part;
    this.card = card;
    this.box = box;
    this.spots = []; // pairs of a stay and a point in the box

    const { width, height } = card;
    this.foot = svg("text", { class: "foot", x: width / 2, y: height - 7 });
    this.more = svg(
      "g",
      { class: "more", transform: `translate(6,${height - 3})` },
      svg("rect", { height: 15, rx: 7.5 }),
      svg("text", { y: 11.5 }),
    );
    this.element = svg(
      "g",
      {
        class: `station ${part.role ?? "stock"}`,
        ...LIST_ITEM,
        "data-part": part.index,
        transform: `translate(${box.x},${box.y})`,
      },
      svg("title", {}, `${part.name} (${part.kind ?? "Stock"})`),
      svg("rect", { class: "card", width, height, rx: 8 }),
      card.title.map((line, at) => svg("text", { class: "name", x: width / 2, y: 18 + 15 * at }, line)),
      this.furniture(),
      this.foot,
      this.more,
      gateBadge(width - 2, 2),
    );
  }

  furniture() {
    return [];
  }

  arrange() {
    const line = this.part[Symbol.iterator]();
    return this.card.places.slice(0, this.part.dots).map((place) => [line.next().value, place]);
  }

  caption() {
    const { count, capacity, taken, destination } = this.part;
    if (capacity === null || destination !== null) return `${formatCount(count)} inside`;
    return `${formatCount(taken)} of ${formatCount(capacity)}`;
  }

  update(time, marked) {
    const gate = gateOf(this.part, this.replay, time);
    setAttribute(this.element, "data-gate", gate ? (gate.open ? "open" : "closed") : "");
    const followed = marked.filter(({ part }) => part === this.part);
    const state = `${this.part.version} ${gate?.text} ${followed.map(({ token }) => token)}`;
    if (this.state === state && !this.isMoving) return;
    this.state = state;
    this.spots = this.arrange(time);
    setText(this.foot, gate?.brief || this.caption());
    setAttribute(this.element, "aria-label", [this.part.name, this.caption(), gate?.text].filter(Boolean).join(", "));
    const hidden = this.part.dots - this.spots.length;
    // A followed entity that is one of the "+N" stands beside it.
    for (const stay of followed) {
      if (!this.spots.some(([drawn]) => drawn === stay)) this.spots.push([stay, [-3, this.card.height + 3]]);
    }
    const text = hidden ? `+${formatCount(hidden)}` : "";
    const [pill, label] = this.more.children;
    setText(label, text);
    setAttribute(pill, "width", hidden ? 10 + 7 * text.length : 0);
    setAttribute(label, "x", 5 + 3.5 * text.length);
  }
}

// Arrivals, Exits and the steps that take no time show how many have passed.
class Counter extends Station {
  furniture() {
    return (this.tally = svg("text", { class: "tally", x: this.card.width / 2, y: this.card.places[0][1] + 6 }));
  }

  arrange() {
    setText(this.tally, this.part.count ? "" : formatCount(this.part.total));
    return super.arrange();
  }

  caption() {
    const { count, role, lost, regroups } = this.part;
    return count ? `${formatCount(count)} waiting` : lost ? "lost" : regroups === "fork" ? "copies" : PASSED[role];
  }
}

class Line extends Station {
  furniture() {
    return this.card.places.map(([cx, cy]) => svg("circle", { class: "spot", cx, cy, r: 1.5 }));
  }

  // In the order in which they will go on, which shows priorities. Those who will leave out of turn keep their places.
  arrange() {
    if (this.part.dots > MOST_SORTED) return super.arrange();
    const line = [...this.part];
    const served = line.filter(({ turn }) => turn !== null).sort((a, b) => (a.turn > b.turn) - (a.turn < b.turn));
    let next = 0;
    return this.card.places
      .slice(0, line.length)
      .map((place, at) => [line[at].turn === null ? line[at] : served[next++], place]);
  }

  caption() {
    const { capacity, count, consumed } = this.part;
    return capacity === null ? `${formatCount(count)} ${consumed ? "in store" : "waiting"}` : super.caption();
  }
}

class Workplace extends Station {
  furniture() {
    return (this.seats = this.card.places.map(([cx, cy]) => svg("circle", { class: "seat", cx, cy, r: 7 })));
  }

  // Each keeps its seat while it is there. Work that is set aside moves to the far end.
  arrange() {
    const { places } = this.card;
    const seated = places.map(() => null);
    const [unseated, aside] = [[], []];
    for (const stay of this.part) {
      if (seated[stay.seat] === null) seated[stay.seat] = stay;
      else if ((isSetAside(stay) ? aside : unseated).push(stay) === MOST_SORTED) break;
    }
    for (let at = 0; at < places.length; at++) seated[at] ??= unseated.shift() ?? null;
    for (let at = places.length - 1; at >= 0; at--) seated[at] ??= aside.shift() ?? null;

    const idle = Object.entries(this.part.idle).flatMap(([use, count]) =>
      Array(clamp(count, 0, places.length)).fill(use),
    );
    let free = (this.part.capacity ?? 0) - this.part.taken - idle.length;
    // One who waits to leave a place that has gone on to something else is drawn over that place.
    const order = [...places.keys()].sort((a, b) => (seated[b]?.state === VACATED) - (seated[a]?.state === VACATED));
    for (const at of order) {
      const use = seated[at] && seated[at].state !== VACATED ? "" : (idle.shift() ?? (free-- > 0 ? "free" : ""));
      setAttribute(this.seats[at], "data-use", use);
    }
    return seated.map((stay, at) => [stay, places[at]]).filter(([stay]) => stay);
  }

  // A single place tells which step it is at.
  caption() {
    const { state, step } = this.part.line.next;
    const fits = step?.name && step.name.length <= this.card.width / 7.5;
    return this.part.dots === 1 && this.part.capacity === 1 && state === WORKING && fits ? step.name : super.caption();
  }
}

class Road extends Station {
  furniture() {
    const [[from, y], [to]] = this.card.places;
    const arrows = [0.25, 0.5, 0.75].map((share) => `M${from + (to - from) * share - 2},${y - 3.5}l4,3.5l-4,3.5`);
    return [
      svg("rect", { class: "road", x: from - 9, y: y - 9, width: to - from + 18, height: 18, rx: 9 }),
      svg("path", { class: "road-arrows", d: arrows.join("") }),
      svg("path", { class: "barrier", d: `M${from - 3},${y - 8}v16` }),
    ];
  }

  get isMoving() {
    return this.part.dots > 0;
  }

  // Each traveller, with how much of the way it has come.
  *progress(time) {
    for (const stay of this.part) {
      // A journey that the run did not see out is taken to be like the one before.
      const guess = Math.max(this.part.journey ?? 0, (time - stay.entered) * 1.2);
      const length = stay.ready === null ? guess : stay.ready - stay.entered;
      yield [stay, stay.state === READY || !length ? 1 : (time - stay.entered) / length];
    }
  }

  // Nobody is drawn on top of the one ahead.
  arrange(time) {
    const [[from, y], [to]] = this.card.places;
    const travellers = [];
    for (const [stay, share] of this.progress(time)) {
      if (travellers.push([stay, from + (to - from) * clamp(share, 0, 1)]) > (to - from) / 8) break;
    }
    let limit = to;
    return travellers
      .sort((a, b) => b[1] - a[1])
      .map(([stay, x], at) => {
        x = clamp(x, from + 8 * (travellers.length - 1 - at), limit);
        limit = x - 8;
        return [stay, [x, y]];
      });
  }
}

class CarPark extends Station {
  furniture() {
    const { slots, places } = this.card;
    this.slots = slots.map(([x, y], number) =>
      svg(
        "g",
        { class: "slot", "data-slot": number, transform: `translate(${x},${y})` },
        svg("rect", { x: -11, y: -16, width: 22, height: 32, rx: 3 }),
        svg("text", { y: -6 }, String(number)),
      ),
    );
    const [[x, top], [lastX, bottom]] = [places[0], places.at(-1)];
    const isColumn = x === lastX && top < bottom && slots.every(([slotX]) => slotX < x - 20);
    const exitQueue = isColumn
      ? [
          svg("rect", { class: "exit-queue", x: x - 11, y: top - 22, width: 22, height: bottom - top + 33, rx: 3 }),
          svg("text", { class: "exit-name", x, y: top - 12 }, "exit"),
        ]
      : places.map(([cx, cy]) => svg("circle", { class: "exit-queue", cx, cy, r: 10 }));
    return [...this.slots, ...exitQueue];
  }

  arrange() {
    const { slots, places } = this.card;
    const spots = [];
    slots.forEach(([x, y], number) => {
      const stay = this.part.slots.get(number);
      setAttribute(this.slots[number], "data-occupant", stay?.entity ?? "");
      if (stay) spots.push([stay, [x, y + 6]]);
    });
    const leaving = this.part.dots > this.part.slots.size ? [...this.part].filter(({ look }) => look === READY) : [];
    leaving.sort((a, b) => a.ready - b.ready);
    return [...spots, ...leaving.slice(0, places.length).map((stay, at) => [stay, places[at]])];
  }
}

class Belt extends Road {
  // Loads close up behind one that cannot leave, or else they all stand still with it.
  *progress(time) {
    const [length, speed, spacing] = this.part.belt;
    const stops = this.replay.stream.beltStops[this.part.index] ?? [];
    const gone = this.part.exits.at(-1);
    const running = (since) => {
      let moved = time - since;
      for (let at = firstWhere(stops.length, (each) => stops[each][1] > since); stops[at]?.[0] < time; at++) {
        moved -= Math.min(time, stops[at][1]) - Math.max(since, stops[at][0]);
      }
      return moved;
    };
    let ahead = gone ? length + speed * running(gone.left) : Infinity;
    for (const stay of this.part) {
      ahead = Math.min(speed * running(stay.entered), ahead - spacing, length);
      yield [stay, ahead / length];
    }
  }
}

// A Stock shows its level, in figures and against its capacity or the most that it holds in the window.
class Store extends Station {
  furniture() {
    const { width, places } = this.card;
    const y = places[0][1];
    const levels = this.replay.stream.changes.filter(
      ({ of, index }) => of === "stocks" && this.replay.stocks[index] === this.part,
    );
    this.most = this.part.capacity ?? levels.reduce((most, { value }) => Math.max(most, value), 0);
    this.tally = svg("text", { class: "tally", x: width / 2, y: y + 5 });
    this.bar = svg("rect", { class: "level", x: 10, y: y + 13, height: 7, rx: 2 });
    return [
      this.tally,
      svg("rect", { class: "exit-queue", x: 10, y: y + 13, width: width - 20, height: 7, rx: 2 }),
      this.bar,
    ];
  }

  update() {
    const { name, level } = this.part;
    setText(this.tally, formatAmount(level));
    setAttribute(this.bar, "width", ((this.card.width - 20) * level) / (this.most || 1));
    setAttribute(this.element, "aria-label", `${name}, level ${formatAmount(level)}`);
  }
}

function makeStation(part, ...rest) {
  const byRole = { source: Counter, step: Counter, exit: Counter, wait: Line, work: Workplace, travel: Road };
  return new (part.has_slots ? CarPark : part.belt ? Belt : (byRole[part.role] ?? Store))(part, ...rest);
}
