// The state of the model at any row of the log. Every row can be undone, so stepping back costs no more than forward.

const WORKING = "working";
const READY = "ready";
const PAUSED = "paused";
const DISPLACED = "displaced";
const FAILED = "failed";
const STATE_AFTER = { READY, PAUSE: PAUSED, DISPLACE: DISPLACED, FAIL: FAILED, RESUME: WORKING };

const isSetAside = (stay) => stay.state === PAUSED || stay.state === DISPLACED;

// One visit of an entity, or of a Fork copy of it, to a part.
class Stay {
  constructor(entity, copy, part, entered) {
    this.entity = entity;
    this.copy = copy;
    this.token = copy ? `${entity}/${copy}` : entity;
    this.part = part;
    this.entered = entered;
    this.ready = null;
    this.left = null;
    this.turn = Infinity; // the row at which it goes on, unless it gives up
    this.slot = -1;
    this.lead = null; // the first member of its batch, whose place it shares
    this.size = 1;
    this.state = part.timed ? WORKING : READY;
    this.previous = this.next = this;
  }
}

class Part {
  constructor(data, index) {
    Object.assign(this, data);
    this.index = index;
    this.capacity = null;
    this.count = 0;
    this.dots = 0; // a batch is one
    this.taken = 0; // places
    this.promised = 0; // to entities on their way
    this.broken = 0;
    this.total = 0;
    this.slots = new Map();
    this.line = new Stay(-1, 0, this, 0); // the two ends of a ring of those inside, in order of entry
    this.entries = [];
    this.exits = [];
    this.happenings = [];
    this.version = 0;
  }

  *[Symbol.iterator]() {
    for (let stay = this.line.next; stay !== this.line; stay = stay.next) yield stay;
  }
}

class Replay {
  constructor(scene, reel) {
    this.reel = reel;
    this.parts = scene.parts.map((part, index) => new Part(part, index));
    for (const { source, target, kind } of scene.links) {
      const part = this.parts[source];
      if (kind === "route") part.next = part.next === undefined ? this.parts[target] : null;
    }
    this.outside = new Part({ role: "exit", door: null }, this.parts.length);
    this.resources = scene.resources.map((name) => ({ name, capacity: null, held: 0 }));
    this.present = 0;
    this.onMove = null;
    this.events = this.read(reel);

    this.cursor = 0;
    const first = this.events.findIndex((event) => event.row >= reel.first && !event.standing);
    this.first = first < 0 ? this.events.length : first;
    while (this.cursor < this.first) this.apply(this.events[this.cursor++], 1);
    this.open(reel.opening);
  }

  // The rows of the log, with the changes of capacity in their places among them.
  read(reel) {
    const kinds = Object.fromEntries(Object.entries(reel.kinds).map(([name, number]) => [number, name]));
    const events = [];
    const current = new Map();
    let lead = null;
    for (let row = 0, change = 0; ; row++) {
      for (; reel.capacities[change]?.cursor === row; change++) {
        const { time, isResource, index, capacity, standing } = reel.capacities[change];
        const target = (isResource ? this.resources : this.parts)[index];
        events.push({ kind: "CAPACITY", row, time, entity: -1, message: "", target, value: capacity, standing });
      }
      if (row === reel.time.length) return events;

      const [kind, time, entity, index] = [kinds[reel.kind[row]], reel.time[row], reel.entity[row], reel.index[row]];
      const copy = reel.copy?.[row] ?? 0;
      const token = copy ? `${entity}/${copy}` : entity;
      const stay = current.get(token) ?? null;
      const riding = Boolean(reel.riding?.[row]);
      const event = { kind, row, time, entity, message: reel.message[row], riding, stay, target: null, value: null };
      events.push(event);
      if (kind === "ENTER" || kind === "MERGE") {
        if (stay) {
          stay.left = time;
          stay.ready ??= time;
          if (stay.turn !== null) stay.turn = row;
          stay.part.journey = stay.ready - stay.entered;
        }
        current.delete(token);
      }
      if (kind === "ENTER") {
        const begun = (event.target = new Stay(entity, copy, this.parts[index] ?? this.outside, time));
        begun.ready = reel.journeyEnds[row] ?? null;
        if (begun.part.role !== "exit") current.set(token, begun);
        if (!riding || begun.part.kind === "Unbatch") lead = begun;
        else if (lead?.part === begun.part && lead.entered === time) (begun.lead = lead).size++;
      } else if (kind === "TAKE" || kind === "GIVE") event.target = this.resources[index];
      else if (kind === "BREAK" || kind === "MEND") event.target = this.parts[index];
      else if (!stay) continue;
      else if (kind === "SLOT") stay.slot = index;
      else if (kind === "READY") stay.ready = time;
      else if (kind === "RENEGE" || kind === "DIVERT") stay.turn = null;
      if (kind in STATE_AFTER) event.value = STATE_AFTER[kind];
    }
  }

  // The rows so far were only about those present. What depends on everyone before comes worked out.
  open({ entered, broken, held, lastIn, lastOut }) {
    for (const part of this.parts) {
      const [came, went] = [lastIn[part.index], lastOut[part.index]];
      part.total = entered[part.index];
      part.broken = broken[part.index];
      part.entries = came ? [{ entity: came[0], entered: came[1] }] : [];
      part.exits = went ? [{ entity: went[0], left: went[1], entered: went[2] }] : [];
      part.happenings = [];
    }
    this.resources.forEach((resource, index) => (resource.held = held[index]));
  }

  seek(cursor) {
    while (this.cursor < cursor) this.apply(this.events[this.cursor++], 1);
    while (this.cursor > cursor) this.apply(this.events[--this.cursor], -1);
  }

  // How many rows of the reel have been replayed.
  get rowsDone() {
    return this.events[this.cursor]?.row ?? this.reel.time.length;
  }

  // `sign` is 1 to do the event, and -1 to undo it.
  apply(event, sign) {
    const { kind, stay, target } = event;
    if (kind === "ENTER" || kind === "MERGE") {
      if (sign < 0 && target) this.enter(target, event, sign);
      if (stay) this.leave(stay, event, sign);
      if (sign > 0 && target) this.enter(target, event, sign);
      if (sign > 0 && stay && !event.riding) this.onMove?.(stay, target);
    } else if (kind === "TAKE" || kind === "GIVE") {
      target.held += kind === "TAKE" ? sign : -sign;
    } else if (kind === "CAPACITY") {
      [target.capacity, event.value] = [event.value, target.capacity];
      if (target instanceof Part) this.note(target, event, sign);
    } else if (target) {
      target.broken += kind === "BREAK" ? sign : -sign;
      this.note(target, event, sign);
    } else if (stay && event.value) {
      this.tally(stay, -1);
      [stay.state, event.value] = [event.value, stay.state];
      this.tally(stay, 1);
      this.note(stay.part, event, sign);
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
    this.tally(stay, sign);
    if (stay.lead) return;
    stay.previous.next = sign > 0 ? stay : stay.next;
    stay.next.previous = sign > 0 ? stay : stay.previous;
  }

  tally(stay, sign) {
    const { part } = stay;
    part.count += sign;
    if (!stay.copy) this.present += sign;
    if (stay.lead) return;
    part.dots += sign;
    if (!isSetAside(stay)) part.taken += sign;
    if (part.door !== null) {
      this.parts[part.door].promised += sign;
      this.parts[part.door].version++;
    }
    if (stay.slot < 0 || stay.state === READY) return;
    if (sign > 0) part.slots.set(stay.slot, stay);
    else part.slots.delete(stay.slot);
  }

  note(part, event, sign) {
    part.version++;
    if (sign > 0) part.happenings.push(event);
    else part.happenings.pop();
  }

  // Null for a part that is always open; else whether it is, and why not.
  gate(part) {
    const door = part.door === null ? null : this.parts[part.door];
    if (part.capacity === 0 && !door) return { open: false, text: "Closed" };
    if (part.capacity !== null && !door && part.taken + part.promised + part.broken >= part.capacity) {
      return { open: false, text: part.broken ? "Closed: broken" : "Closed: full" };
    }
    for (const [index, units] of part.needs) {
      const { name, capacity, held } = this.resources[index];
      if (capacity !== null && held + units > capacity) return { open: false, text: `Closed: needs ${name}` };
    }
    const ahead = door && this.gate(part.next ?? door); // a Seize on the way may be what is closed
    if (ahead && !ahead.open) return { open: false, text: "Closed ahead" };
    return ahead || part.needs.length || (part.capacity !== null && !door) ? { open: true, text: "Open" } : null;
  }
}
