// Writes times and counts for people.

const DAY = 86400;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const WHOLE = new Intl.NumberFormat("en");
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

const formatCount = (count) => WHOLE.format(count);
const AMOUNT = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
  maximumFractionDigits: 0,
});
const formatAmount = (amount) => AMOUNT.format(amount);

class Clock {
  constructor(scene) {
    Object.assign(this, scene.clock);
    this.isWall = this.timeOfDay !== null;
    this.inDays = !this.isWall && scene.end * this.seconds > DAY; // time elapsed, as days and hours
    this.daysRun = this.isWall ? Math.floor(this.wall(scene.end) / DAY) : 0;
    const decimals = clamp(Math.ceil(-Math.log10((scene.end - scene.start || 1) / 1000)), 2, 6);
    this.number = new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  }

  // Seconds on the wall clock since midnight on the first day.
  wall(time) {
    const shift = this.shifts.findLast(([from]) => from <= time)?.[1] ?? 0;
    return Math.round(time * this.seconds) + (this.timeOfDay ?? 0) + shift;
  }

  time(time) {
    if (!this.isWall && !this.inDays) return this.number.format(time);
    return new Date((this.wall(time) % DAY) * 1000).toISOString().slice(11, 19);
  }

  // Empty where a run has only one day, with no name.
  dayOf(time) {
    if (this.inDays) return `${formatCount(Math.floor(this.wall(time) / DAY))} d`;
    if (!this.isWall) return "";
    const days = Math.floor(this.wall(time) / DAY);
    if (!this.day) return this.daysRun ? `Day ${days + 1}` : "";
    const first = WEEKDAYS.indexOf(this.day);
    if (first < 0) return new Date(Date.parse(this.day) + days * DAY * 1000).toISOString().split("T")[0];
    const week = this.daysRun >= 7 ? `Week ${Math.floor((first + days) / 7) + 1} ` : "";
    return week + WEEKDAYS[(first + days) % 7];
  }

  // With its day, unless that is the day of `now`.
  moment(time, now) {
    if (time < 0) return "before the start";
    const day = this.dayOf(time);
    return day === this.dayOf(now) ? this.time(time) : `${day} ${this.time(time).slice(0, 5)}`;
  }

  edge(time) {
    return this.isWall || this.inDays ? `${this.dayOf(time)} ${this.time(time).slice(0, 5)}`.trim() : this.length(time);
  }

  length(length) {
    const seconds = length * this.seconds;
    const larger =
      length >= 1000 &&
      [
        ["d", DAY],
        ["h", 3600],
        ["min", 60],
      ].find(([, size]) => seconds >= 2 * size && size > this.seconds);
    const [unit, count] = larger ? [larger[0], seconds / larger[1]] : [this.unit, length];
    return `${count < 100 ? THREE_DIGITS.format(count) : formatCount(Math.round(count))} ${unit}`;
  }
}
