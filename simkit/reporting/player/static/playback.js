// Moves through time: playing, stepping and jumping.

const SPEED_UNITS = [
  ["s", 1, [0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30]],
  ["min", 60, [1, 2, 5, 10, 20, 30]],
  ["h", 3600, [1, 2, 4, 8, 12]],
  ["d", 86400, [1, 2, 7, 14, 30, 100, 365, 3650]],
];
const ASIDES = ["SLOT", "TAKE", "GIVE", "STEP", "VACATE", "BEGIN"]; // go with the event before, of the same entity
const PRELUDES = ["RENEGE", "DIVERT", "OVERFLOW", "SWITCH", "CARRY", "TAKE", "GIVE"]; // go with the move after
const STEPS_A_SECOND = 15;
const SHORTEST_SHOW = 20; // seconds

class Playback {
  constructor(scene, replay) {
    this.replay = replay;
    this.start = scene.start;
    this.end = scene.end;
    this.time = scene.start;
    this.playing = false;
    this.onChange = () => {};
    this.stops = this.findStops();

    const span = this.end - this.start;
    const all = SPEED_UNITS.flatMap(([unit, seconds, counts]) =>
      counts.map((count) => ({ text: `${count} ${unit} / s`, rate: (count * seconds) / scene.clock.seconds })),
    );
    const comfortable = span / Math.max(SHORTEST_SHOW, this.stops.length / STEPS_A_SECOND);
    const usual = Math.max(
      0,
      all.findLastIndex(({ rate }) => rate <= comfortable * 1.3),
    );
    this.speeds = all.filter(({ rate }, at) => at >= usual - 6 && (at <= usual + 2 || rate <= span / 2));
    this.speed = this.speeds.indexOf(all[usual]);
  }

  // The cursors between steps. A step is one event, with the slot, resources and batch members that go with it.
  findStops() {
    const { events, first } = this.replay;
    const stops = [];
    let [latest, awaitsMove] = [null, false];
    for (let at = first; at < events.length; at++) {
      const event = events[at];
      if (event.riding || !event.message) continue;
      const isAside = ASIDES.includes(event.kind);
      const goesOn = event.time === latest?.time && event.entity === latest.entity && (isAside || awaitsMove);
      if (!goesOn) {
        stops.push(latest ? at : first);
        [latest, awaitsMove] = [event, PRELUDES.includes(event.kind)];
      } else if (!isAside) awaitsMove = false;
    }
    return [...stops, events.length];
  }

  get atStart() {
    return this.time <= this.start && this.replay.cursor === this.replay.first;
  }

  get atEnd() {
    return this.time >= this.end && this.replay.cursor === this.replay.events.length;
  }

  play() {
    if (this.atEnd) this.reset();
    this.playing = true;
    this.onChange({ smooth: true });
  }

  pause() {
    this.playing = false;
    this.onChange({ smooth: true });
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  reset() {
    this.playing = false;
    this.go(this.replay.first, this.start, false);
  }

  step(direction) {
    const { cursor, events, first } = this.replay;
    this.playing = false;
    // Stepping may begin between two events, and comes back to that very time.
    const origin = this.origin ?? { cursor, time: this.time };
    const at = firstWhere(this.stops.length, (each) => this.stops[each] > cursor - (direction < 0));
    const stop = this.stops[clamp(direction > 0 ? at : at - 1, 0, this.stops.length - 1)];
    const isBack = stop === origin.cursor && stop !== cursor;
    this.go(stop, isBack ? origin.time : stop === first ? this.start : events[stop - 1].time, direction > 0);
    this.origin = stop === cursor ? null : origin;
  }

  // Shows all that has happened up to this time, and at it.
  seek(time, smooth = false) {
    const { events, first } = this.replay;
    time = clamp(time, this.start, this.end);
    if (time === this.end) this.playing = false;
    this.go(
      Math.max(
        first,
        firstWhere(events.length, (at) => events[at].time > time),
      ),
      time,
      smooth,
    );
  }

  advance(seconds) {
    this.seek(this.time + seconds * this.speeds[this.speed].rate, true);
  }

  setSpeed(speed) {
    this.speed = clamp(speed, 0, this.speeds.length - 1);
    this.onChange({ smooth: true });
  }

  go(cursor, time, smooth) {
    this.origin = null;
    this.replay.seek(cursor);
    this.time = time;
    this.onChange({ smooth });
  }
}

// The first of 0 to count - 1 that passes a test which all later ones pass too; count if none does.
function firstWhere(count, test) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
