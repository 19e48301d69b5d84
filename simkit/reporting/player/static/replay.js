// The state of the model at any row of the log. Every row can be undone, so stepping back costs no more than forward.

const STATE_AFTER = {
  READY,
  PAUSE: PAUSED,
  DISPLACE: DISPLACED,
  FAIL: FAILED,
  RESUME: WORKING,
  VACATE: VACATED,
  BLOCK: READY,
};
const MOVES = ["ENTER", "MERGE", "USE"];
const OUT_OF_TURN = { RENEGE: "renege", DIVERT: "closed", OVERFLOW: "overflow", SWITCH: "switch" }; // and their links
const STOPS = {
  BREAK: ["broken", 1],
  MEND: ["broken", -1],
  MAINTAIN: ["maintenance", 1],
  RESTORE: ["maintenance", -1],
};
const CHORES = { BEGIN: 1, CONTINUE: 1, END: -1 };

const choreUse = (step) => (step.state === "work" ? "wrap_up" : step.state);

class Replay {
  constructor(scene, stream) {
    this.stream = stream;
    this.parts = scene.parts.map((part, index) => new Part(part, index));
    this.outside = new Part({ role: "exit", destination: null }, -1);
    this.stocks = scene.stocks.map((stock, at) => ({ ...stock, index: this.parts.length + at, level: 0 }));
    this.resources = scene.resources.map((each) => ({
      ...each,
      capacity: null,
      held: 0,
      holders: new Map(),
      trips: [],
    }));
    this.boxes = [...this.parts, ...this.stocks];
    this.connect(scene.links);
    this.present = 0;
    this.onMove = null;

    this.events = new Reader(this).events;
    const message = scene.isWhole ? "The run ends" : "The stretch that is shown ends";
    this.events.push({ kind: "CLOSE", row: stream.time.length, time: scene.end, entity: -1, message });
    this.cursor = 0;
    this.first = this.events.findIndex((event) => event.row >= stream.first && !event.standing);
    this.seek(this.first);
    this.open(stream.opening);
  }

  connect(links) {
    for (const { source, target, kind } of links) {
      const [from, to] = [this.boxes[source], this.boxes[target]];
      if (kind === "route") from.next = from.next === undefined ? to : null;
      if (kind === "consume") to.supplies.push(from);
    }
    // A producer may be waiting for room for what it made, and so tells nothing of the next part.
    const producers = new Set(links.filter(({ kind }) => kind === "produce").map(({ source }) => source));
    for (const part of this.parts) {
      if (part.destination === null && !part.consumed && !producers.has(part.index)) part.next?.feeders.push(part);
    }
  }

  // The rows so far were only about those present. What depends on everyone before comes worked out.
  open({ entered, broken, maintained, chores, held, lastIn, lastOut }) {
    for (const part of this.parts) {
      const [came, went] = [lastIn[part.index], lastOut[part.index]];
      const { reserved } = part.idle;
      part.total = entered[part.index];
      part.idle = { ...zeros(USES), reserved, broken: broken[part.index], maintenance: maintained[part.index] };
      part.entries = came ? [{ entity: came[0], entered: came[1] }] : [];
      part.exits = went ? [{ entity: went[0], left: went[1], entered: went[2] }] : [];
      part.happenings = [];
    }
    this.stream.steps.forEach((step, at) => step.state && (this.parts[step.part].idle[choreUse(step)] += chores[at]));
    this.resources.forEach((resource, index) => (resource.held = held[index]));
  }

  seek(cursor) {
    while (this.cursor < cursor) this.apply(this.events[this.cursor++], 1);
    while (this.cursor > cursor) this.apply(this.events[--this.cursor], -1);
  }

  // How many rows of the stream have been replayed.
  get rowsDone() {
    return this.events[this.cursor]?.row ?? this.stream.time.length;
  }

  // `sign` is 1 to do the event, and -1 to undo it. An event's `values` trade places with those of its target.
  apply(event, sign) {
    const { kind, stay, target, values } = event;
    if (MOVES.includes(kind)) {
      if (sign < 0 && target) this.enter(target, event, sign);
      if (stay) this.leave(stay, event, sign);
      if (sign > 0 && target) this.enter(target, event, sign);
      if (sign > 0 && event.link && !event.riding) this.onMove?.(event);
    } else if (kind === "TAKE" || kind === "GIVE") {
      const [holder, units] = [Math.max(-1, event.entity), kind === "TAKE" ? sign : -sign];
      target.held += units;
      if (target.home !== null) target.holders.set(holder, (target.holders.get(holder) ?? 0) + units);
    } else if (event.use) {
      target.idle[event.use] += event.places * sign;
      this.note(target, event, sign);
    } else if (values) {
      if (target === stay) this.tally(stay, -1);
      for (const key in values) [target[key], values[key]] = [values[key], target[key]];
      if (target === stay) this.tally(stay, 1);
      if (target === stay || target instanceof Part) this.note(target.part ?? target, event, sign);
    }
  }

  enter(stay, event, sign) {
    const { part } = stay;
    part.total += sign;
    if (sign > 0) part.entries.push(stay);
    else part.entries.pop();
    this.note(part, event, sign);
    if (part.role === "exit") return;
    if (sign > 0) [stay.previous, stay.next] = [part.line.previous, part.line];
    this.link(stay, sign);
  }

  leave(stay, event, sign) {
    if (sign > 0) stay.part.exits.push(stay);
    else stay.part.exits.pop();
    this.note(stay.part, event, sign);
    this.link(stay, -sign);
  }

  // A stay that is unlinked keeps its neighbours, so undoing its exit puts it back where it stood.
  link(stay, sign) {
    stay.inside = sign > 0;
    this.tally(stay, sign);
    if (stay.lead) return;
    stay.previous.next = sign > 0 ? stay : stay.next;
    stay.next.previous = sign > 0 ? stay : stay.previous;
  }

  tally(stay, sign) {
    const { part, use } = stay;
    part.count += sign;
    if (!stay.copy) this.present += sign;
    if (stay.lead) return;
    part.dots += sign;
    if (use) part.uses[use] += sign;
    if (part.destination !== null) {
      this.parts[part.destination].idle.reserved += sign;
      this.parts[part.destination].version++;
    }
    if (stay.slot < 0 || stay.look === READY) return;
    if (sign > 0) part.slots.set(stay.slot, stay);
    else part.slots.delete(stay.slot);
  }

  note(part, event, sign) {
    part.version++;
    if (sign > 0) part.happenings.push(event);
    else part.happenings.pop();
  }
}

// Turns the stream's columns into events, with the changes between the rows in their places.
class Reader {
  constructor(replay) {
    const { stream } = replay;
    Object.assign(this, { replay, stream, events: [], current: new Map(), lead: null, maker: null });
    this.seatings = new Map([...replay.parts, replay.outside].map((part) => [part, new Seating()]));
    this.seats = new Map();
    const kinds = Object.fromEntries(Object.entries(stream.kinds).map(([name, number]) => [number, name]));
    for (let row = 0, at = 0; row <= stream.time.length; row++) {
      while (stream.changes[at]?.cursor === row) this.readChange(stream.changes[at++]);
      if (row < stream.time.length) this.readRow(row, kinds[stream.kind[row]]);
    }
  }

  readChange({ kind, cursor, time, standing, of, index, unit, value, entity = -1, message }) {
    const subject = this.replay[of][index];
    const [target, key] = kind === "TRIP" ? [subject.trips, unit] : [subject, kind.toLowerCase()];
    if (kind === "TRIP") value.order = this.events.length;
    this.events.push({ kind, row: cursor, time, standing, entity, message, target, values: { [key]: value } });
  }

  readRow(row, kind) {
    const { stream, replay } = this;
    const [time, entity, index, copy] = [
      stream.time[row],
      stream.entity[row],
      stream.index[row],
      stream.copy?.[row] ?? 0,
    ];
    const stay = this.current.get(copy ? `${entity}/${copy}` : entity) ?? null;
    const riding = Boolean(stream.riding?.[row]);
    const message = stream.phrases[stream.message[row]].replace("\0", entity);
    const event = { kind, row, time, entity, message, riding, stay, target: null };
    this.events.push(event);
    if (MOVES.includes(kind)) this.readMove(event, index, copy);
    else if (kind === "TAKE" || kind === "GIVE") event.target = replay.resources[index];
    else if (kind in STOPS) [event.target, event.use, event.places] = [replay.parts[index], ...STOPS[kind]];
    else if (kind in CHORES) {
      const step = (event.step = stream.steps[index]);
      if (step.state && !riding)
        [event.target, event.use, event.places] = [replay.parts[step.part], choreUse(step), CHORES[kind]];
    } else if (kind === "MAKE") this.maker = replay.parts[index];
    else if (stay) this.readNote(event, index);
  }

  readMove(event, index, copy) {
    const { kind, row, time, entity, stay, riding } = event;
    if (stay) {
      stay.left = time;
      stay.ready ??= time;
      if (stay.turn !== null) stay.turn = row;
      stay.part.journey = stay.ready - stay.entered;
      this.current.delete(stay.token);
      this.reseat(stay, false);
    }
    const [from, linkKind] = stay ? [stay.part, stay.way ?? "route"] : [this.maker, "produce"];
    this.maker = null;
    if (from && kind !== "MERGE") event.link = `${from.index} ${index} ${kind === "USE" ? "consume" : linkKind}`;
    if (kind !== "ENTER") return;
    const begun = (event.target = new Stay(entity, copy, this.replay.parts[index] ?? this.replay.outside, time));
    const { lead } = this;
    begun.ready = this.stream.journeyEnds[row] ?? null;
    if (begun.part.role !== "exit") this.current.set(begun.token, begun);
    if (!riding || begun.part.regroups === "unbatch") this.lead = begun;
    else if (lead?.part === begun.part && lead.entered === time) (begun.lead = lead).size++;
    begun.seat = this.reseat(begun, true);
  }

  readNote(event, index) {
    const { kind, stay } = event;
    if (kind === "SLOT") stay.slot = index;
    if (kind === "READY") stay.ready = event.time;
    if (kind in OUT_OF_TURN) [stay.turn, stay.way] = [null, OUT_OF_TURN[kind]];
    if (kind === "STEP") event.values = { step: (event.step = this.stream.steps[index]) };
    if (kind in STATE_AFTER) {
      const state = STATE_AFTER[kind];
      event.values = { state, seat: this.reseat(stay, !isSetAside({ state })) };
    }
    if (event.values) event.target = stay;
  }

  // The seat of a stay from now on: the one that it has, else the first that is free, or -1.
  reseat(stay, wantsOne) {
    if (stay.part.role !== "work" || stay.lead) return -1;
    const seating = this.seatings.get(stay.part);
    if (wantsOne) return this.seats.get(stay) ?? this.seats.set(stay, seating.take()).get(stay);
    seating.taken.delete(this.seats.get(stay));
    this.seats.delete(stay);
    return -1;
  }
}
