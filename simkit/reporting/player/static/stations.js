// The box of each component: its name, count and gate, and where in it each entity stands.

const MOST_SORTED = 2000;
const PASSED = { source: "arrived", step: "passed", exit: "left" };

class Station {
  constructor(part, card, box) {
    this.part = part;
    this.card = card;
    this.box = box;
    this.version = -1;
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
      { class: `station ${part.role}`, "data-part": part.index, transform: `translate(${box.x},${box.y})` },
      svg("title", {}, `${part.name} (${part.kind})`),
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
    const { count, capacity, taken, door, promised } = this.part;
    if (promised && !count && promised === capacity) return "reserved";
    if (capacity === null || door !== null) return `${formatCount(count)} inside`;
    return capacity || count ? `${formatCount(taken)} of ${formatCount(capacity)}` : "closed";
  }

  update(time, gate) {
    setAttribute(this.element, "data-gate", gate ? (gate.open ? "open" : "closed") : "");
    if (this.version === this.part.version && !this.isMoving) return;
    this.version = this.part.version;
    this.spots = this.arrange(time);
    setText(this.foot, this.caption());
    const hidden = this.part.dots - this.spots.length;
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
    const { count, role, lost, kind } = this.part;
    return count ? `${formatCount(count)} waiting` : lost ? "lost" : kind === "Fork" ? "copies" : PASSED[role];
  }
}

class Line extends Station {
  furniture() {
    return this.card.places.map(([cx, cy]) => svg("circle", { class: "spot", cx, cy, r: 1.5 }));
  }

  // In the order in which they will go on, which shows priorities. Those who will give up keep their places.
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
    return this.part.capacity === null ? `${formatCount(this.part.count)} waiting` : super.caption();
  }
}

class Workplace extends Station {
  furniture() {
    this.seated = [];
    return (this.seats = this.card.places.map(([cx, cy]) => svg("circle", { class: "seat", cx, cy, r: 7 })));
  }

  // Each keeps its seat while it is there. Work that is set aside moves to the far end.
  arrange() {
    const { places } = this.card;
    const inside = new Set();
    for (const stay of this.part) if (inside.add(stay).size === MOST_SORTED) break;
    const seated = places
      .map((_, at) => this.seated[at])
      .map((stay) => (inside.has(stay) && !isSetAside(stay) ? stay : null));
    const unseated = [...inside].filter((stay) => !isSetAside(stay) && !seated.includes(stay));
    for (let at = 0; at < places.length; at++) seated[at] ??= unseated.shift() ?? null;
    this.seated = [...seated];
    const aside = [...inside].filter(isSetAside);
    for (let at = places.length - 1; at >= 0; at--) seated[at] ??= aside.shift() ?? null;

    let { broken, promised } = this.part;
    let free = (this.part.capacity ?? 0) - this.seated.filter(Boolean).length;
    this.seats.forEach((seat, at) => {
      const use = seated[at] || free-- <= 0 ? "" : broken-- > 0 ? "broken" : promised-- > 0 ? "promised" : "free";
      setAttribute(seat, "data-use", use);
    });
    return seated.map((stay, at) => [stay, places[at]]).filter(([stay]) => stay);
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

  // Nobody is drawn on top of the one ahead.
  arrange(time) {
    const [[from, y], [to]] = this.card.places;
    const travellers = [];
    for (const stay of this.part) {
      // A journey that the run did not see out is taken to be like the one before.
      const length =
        stay.ready === null ? Math.max(this.part.journey ?? 0, (time - stay.entered) * 1.2) : stay.ready - stay.entered;
      const share = stay.state === READY || !length ? 1 : (time - stay.entered) / length;
      if (travellers.push([stay, from + (to - from) * Math.min(1, share)]) > (to - from) / 8) break;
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
    const leaving = this.part.dots > this.part.slots.size ? [...this.part].filter(({ state }) => state === READY) : [];
    leaving.sort((a, b) => a.ready - b.ready);
    return [...spots, ...leaving.slice(0, places.length).map((stay, at) => [stay, places[at]])];
  }
}

function makeStation(part, card, box) {
  const byRole = { source: Counter, step: Counter, exit: Counter, wait: Line, work: Workplace, travel: Road };
  return new (part.kind === "Bag" ? CarPark : byRole[part.role])(part, card, box);
}
