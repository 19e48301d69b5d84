// The drawing as a whole: which layout suits the width of the page, and at what size.

const READABLE_SCALE = 0.7;
const LEAST_FITTED_SCALE = 0.45;
const MOST_FITTED_SCALE = 1.35;

class Stage {
  constructor(scene, replay, coloring, onChange) {
    Object.assign(this, { scene, replay, coloring, onChange });
    this.element = byId("stage");
    this.layout = null;
    this.zoom = 1;
    this.fit();
    replay.onMove = (from, to) => this.dots.noteMove(from, to);
    addEventListener("resize", () => this.fit());
    byId("zoom-in").addEventListener("click", () => this.setZoom(this.zoom * 1.25));
    byId("zoom-out").addEventListener("click", () => this.setZoom(this.zoom / 1.25));
    byId("zoom-fit").addEventListener("click", () => this.setZoom(1));
  }

  fit() {
    const room = this.element.offsetWidth - 16;
    const { layouts } = this.scene;
    const layout = layouts.find(({ width }) => room / width >= READABLE_SCALE) ?? layouts.at(-1);
    if (layout !== this.layout) this.build(layout);
    const scale = clamp(
      Math.min(room / layout.width, Math.max(0.85, 520 / layout.height)),
      LEAST_FITTED_SCALE,
      MOST_FITTED_SCALE,
    );
    this.drawing.setAttribute("width", Math.floor(layout.width * scale * this.zoom));
    this.drawing.setAttribute("height", Math.floor(layout.height * scale * this.zoom));
  }

  // Keeps the middle of the view where it is.
  setZoom(zoom) {
    const { scrollLeft, scrollWidth, clientWidth } = this.element;
    this.zoom = clamp(zoom, 0.05, 5);
    this.fit();
    this.element.scrollLeft =
      ((scrollLeft + clientWidth / 2) / scrollWidth) * this.element.scrollWidth - clientWidth / 2;
  }

  build(layout) {
    const { scene, replay } = this;
    this.layout = layout;
    this.stations = replay.parts.map((part, at) => makeStation(part, scene.cards[at], layout.boxes[at]));
    this.dots = new Dots(scene, layout, this.coloring);
    this.drawing = svg(
      "svg",
      { viewBox: `0 0 ${layout.width} ${layout.height}`, role: "img", "aria-label": "The model, with its entities" },
      drawScenery(scene, layout),
      this.stations.map(({ element }) => element),
      this.dots.element,
    );
    this.element.replaceChildren(this.drawing);
    this.onChange();
  }

  // Returns whether it needs another frame.
  update(time, smooth, selected, now) {
    for (const station of this.stations) station.update(time, this.replay.gate(station.part));
    this.dots.selected = selected;
    return this.dots.update(this.stations, smooth, now);
  }
}
