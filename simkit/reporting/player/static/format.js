// Writes times and counts for people.

const DAY = 86400;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS = Object.entries({ d: DAY, h: 3600, min: 60, s: 1 });
const DAY_AND_MONTH = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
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
    this.isLong = (scene.end - scene.start) * this.seconds > 7 * DAY;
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
    const today = this.dayOf(now);
    if (day === today) return this.time(time);
    const isThisYear = /^\d{4}-/.test(day) && day.startsWith(today.slice(0, 5));
    return `${isThisYear ? DAY_AND_MONTH.format(new Date(day)) : day} ${this.time(time).slice(0, 5)}`;
  }

  // An end of the slider.
  edge(time) {
    if (!this.isWall && !this.inDays) return this.length(time);
    return this.isLong ? this.dayOf(time) : `${this.dayOf(time)} ${this.time(time).slice(0, 5)}`.trim();
  }

  // In the model's unit, unless that would make a very large or a very small number.
  length(length) {
    const seconds = length * this.seconds;
    const isAwkward = length >= 1000 || (length > 0 && length < 1);
    const fitting = UNITS.find(([, size]) => seconds >= 2 * size) ?? UNITS.at(-1);
    const [unit, size] = isAwkward ? fitting : [this.unit, this.seconds];
    const count = seconds / size;
    return `${count < 100 ? THREE_DIGITS.format(count) : formatCount(Math.round(count))} ${unit}`;
  }
}
