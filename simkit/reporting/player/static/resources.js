// A meter for each resource, and what each unit of one that travels is doing.

const MOST_UNITS = 24;

class ResourceMeter {
  constructor(resource) {
    this.resource = resource;
    this.bar = html("i");
    this.text = html("span", { "data-field": "held" });
    this.units = html("ol", { class: "units" });
    this.element = html(
      "li",
      { "data-name": resource.name },
      html("b", {}, resource.name),
      html("span", { class: "meter" }, this.bar),
      this.text,
      this.units,
    );
  }

  update(time) {
    const { held, capacity, home, trips } = this.resource;
    const use = capacity === null ? `${held} in use` : `${held} of ${capacity} in use`;
    setText(this.text, capacity === 0 && !held ? "off shift" : use);
    this.bar.style.width = `${capacity === null || !held ? 0 : Math.min(100, (100 * held) / capacity)}%`;
    const count = home === null ? 0 : Math.min(MOST_UNITS, Math.max(capacity ?? 0, trips.findLastIndex(Boolean) + 1));
    while (this.units.children.length < count) this.units.append(html("li"));
    [...this.units.children].forEach((line, unit) =>
      setText(line, unit < count ? `Unit ${unit}: ${this.doing(trips[unit], time)}` : ""),
    );
  }

  doing(trip, time) {
    const { home, trips, holders, held } = this.resource;
    if (!trip) return `idle at ${home}`;
    const whom = trip.entity < 0 ? "a repair" : `#${trip.entity}`;
    if (time < trip.end) return trip.loaded ? `carrying ${whom} to ${trip.to}` : `going to ${trip.to} for ${whom}`;
    // An entity holds the units that it called last.
    const later = trips.filter((other) => other?.entity === trip.entity && other.order > trip.order).length;
    if (holders.get(trip.entity) > later) return `at ${trip.to}, with ${whom}`;
    // Who holds a unit is not known if that one left before the window.
    const known = [...holders.values()].reduce((sum, units) => sum + Math.max(0, units), 0);
    return `${known >= held ? "idle " : ""}at ${trip.to}`;
  }
}
