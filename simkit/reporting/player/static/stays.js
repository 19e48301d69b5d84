// What the replay keeps of each stay, component and resource.

const WORKING = "working";
const READY = "ready";
const PAUSED = "paused";
const DISPLACED = "displaced";
const FAILED = "failed";
const VACATED = "vacated"; // ready, while its place wraps up or is stopped

// What a place can be taken up by. The words are the tables' own, where those have one.
const USES = {
  working: "working",
  setup: "changing over",
  no_staff: "waiting for staff",
  wrap_up: "wrapping up",
  blocked: "blocked",
  reserved: "reserved",
  broken: "broken",
  maintenance: "in maintenance",
};

const isSetAside = ({ state }) => state === PAUSED || state === DISPLACED;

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
    this.turn = Infinity; // the row at which it goes on, or null if it leaves out of turn
    this.slot = -1;
    this.seat = -1;
    this.step = null;
    this.lead = null; // the first member of its batch, whose place it shares
    this.size = 1;
    this.inside = false;
    this.state = part.timed ? WORKING : READY;
    this.previous = this.next = this;
  }

  // How its dot is drawn.
  get look() {
    if (this.state === WORKING && this.step && this.step.state !== "work") return this.step.state;
    return this.state === VACATED ? READY : this.state;
  }

  // What it takes a place up with, if it has one.
  get use() {
    if (isSetAside(this) || this.state === VACATED) return null;
    return this.state === READY ? "blocked" : this.state === FAILED ? "broken" : this.look;
  }
}

class Part {
  constructor(data, index) {
    Object.assign(this, data);
    this.index = index;
    this.capacity = null;
    this.count = 0;
    this.dots = 0; // a batch is one
    this.total = 0;
    this.uses = zeros(USES); // places, by what the entities inside are doing
    this.idle = zeros(USES); // places that are taken up with no entity in them
    this.slots = new Map();
    this.line = new Stay(-1, 0, this, 0); // the two ends of a ring of those inside, in order of entry
    this.entries = [];
    this.exits = [];
    this.happenings = [];
    this.feeders = []; // the parts that lead nowhere else
    this.supplies = []; // the Queues and Stocks that it consumes from
    this.version = 0;
  }

  // Pairs of a use and its number of places, for those that have any.
  get places() {
    return Object.keys(USES)
      .map((use) => [use, this.uses[use] + this.idle[use]])
      .filter(([, count]) => count);
  }

  get taken() {
    return Object.values(this.uses).reduce((sum, count) => sum + count);
  }

  *[Symbol.iterator]() {
    for (let stay = this.line.next; stay !== this.line; stay = stay.next) yield stay;
  }
}

const zeros = (keys) => Object.fromEntries(Object.keys(keys).map((key) => [key, 0]));

// Gives out the seats of one part while the log is read, so that a frame is the same however it was reached.
class Seating {
  taken = new Set();

  take() {
    let seat = 0;
    while (this.taken.has(seat)) if (++seat > 64) return -1;
    this.taken.add(seat);
    return seat;
  }
}
