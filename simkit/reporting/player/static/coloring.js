// The attributes of entities as they are now, the colours that follow from one of them, and the legend.

const PLAIN_COLOR = "#0072B2";
const UNSET_COLOR = "#B4BCC4";

class Attribute {
  constructor(data) {
    Object.assign(this, data);
    this.settings = null;
  }

  // A position in `texts`, or -1.
  valueOf(entity, rowsDone) {
    this.settings ??= this.byEntity();
    const at = this.settings.get(entity)?.findLast((each) => this.cursor[each] <= rowsDone);
    return at === undefined ? -1 : this.value[at];
  }

  byEntity() {
    const settings = new Map();
    this.entity.forEach((entity, at) => (settings.get(entity) ?? settings.set(entity, []).get(entity)).push(at));
    return settings;
  }
}

class Coloring {
  constructor(scene, replay, onChange) {
    this.replay = replay;
    this.attributes = replay.stream.attributes.map((data) => new Attribute(data));
    const offered = this.attributes.filter(({ name, texts }) => texts.length > 1 || name === scene.colorBy);
    const select = byId("color-by");
    select.append(...offered.map(({ name }) => html("option", {}, name)), html("option", {}, "(nothing)"));
    select.selectedIndex =
      scene.colorBy === null ? offered.length : offered.findIndex(({ name }) => name === scene.colorBy);
    select.closest(".colors").hidden = !offered.length;
    select.addEventListener("change", () => {
      this.choose(offered[select.selectedIndex]);
      onChange();
    });
    this.choose(offered[select.selectedIndex]);
  }

  choose(attribute) {
    this.chosen = attribute;
    const entries = [...(attribute?.legend ?? [])];
    const lacksOne = ({ kind, entity, row, target }) =>
      kind === "ENTER" && target.part.role !== "source" && attribute.valueOf(entity, row + 1) < 0;
    if (attribute && this.replay.events.some(lacksOne)) entries.push([`no ${attribute.name}`, UNSET_COLOR]);
    byId("legend").replaceChildren(
      ...entries.map(([text, color]) => html("li", { title: text }, swatch(color), html("span", {}, text))),
    );
  }

  colorOf(entity) {
    if (!this.chosen) return PLAIN_COLOR;
    const { legend, classes } = this.chosen;
    return legend[classes[this.chosen.valueOf(entity, this.replay.rowsDone)]]?.[1] ?? UNSET_COLOR;
  }

  // Pairs of a name and a value.
  describe(entity) {
    return this.attributes
      .map((attribute) => [attribute.name, attribute.texts[attribute.valueOf(entity, this.replay.rowsDone)]])
      .filter(([, text]) => text !== undefined);
  }
}

const swatch = (color) => html("i", { class: "swatch", style: `background:${color}` });
