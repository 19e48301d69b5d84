// The drawing as a whole: which layout suits the width of the page, at what size, and which part of it is in sight.

const READABLE_SCALE = 0.85;
const LEAST_WIDE_SCALE = 0.75; // on a wide screen, seeing the whole of it is worth smaller text
const MOST_FITTED_SCALE = 1.35;
const SIGHT_MARGIN = 30;

class Stage {
  constructor(scene, replay, coloring, onChange) {
    Object.assign(this, { scene, replay, coloring, onChange });
    this.element = byId("stage");
    this.layout = null;
    this.zoom = 1;
    this.fit();
    replay.onMove = (event) => this.dots.noteMove(event);
    addEventListener("resize", () => this.fit());
    byId("zoom-in").addEventListener("click", () => this.setZoom(this.zoom * 1.25));
    byId("zoom-out").addEventListener("click", () => this.setZoom(this.zoom / 1.25));
    byId("zoom-fit").addEventListener("click", () =>
      this.setZoom(Math.min(1, this.room / this.layout.width / this.scale)),
    );
    // A finger pans by itself.
    const isMouseOnDrawing = ({ pointerType, target }) => pointerType === "mouse" && target !== this.element;
    onDrag(this.element, isMouseOnDrawing, (x, y) => this.element.scrollBy(-x, -y));
  }

  get room() {
    return this.element.offsetWidth - 16;
  }

  fit() {
    const { room } = this;
    const { layouts } = this.scene;
    const least = room > 700 ? LEAST_WIDE_SCALE : READABLE_SCALE;
    const layout = layouts.find(({ width }) => room / width >= least) ?? layouts.at(-1);
    // A frame grows with the player, so it is the page around it that knows the height of the screen.
    const screen = (window.frameElement ? parent : window).innerHeight;
    this.element.style.setProperty("--screen", `${screen}px`);
    if (layout !== this.layout) this.build(layout);
    const tallest = Math.max(READABLE_SCALE, (screen - 300) / layout.height);
    this.scale = clamp(Math.min(room / layout.width, tallest), least, MOST_FITTED_SCALE);
    this.drawing.setAttribute("width", Math.floor(layout.width * this.scale * this.zoom));
    this.drawing.setAttribute("height", Math.floor(layout.height * this.scale * this.zoom));
  }

  // Keeps the middle of the view where it is.
  setZoom(zoom) {
    const view = this.element;
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    const y = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    this.zoom = clamp(zoom, 0.02, 5);
    this.fit();
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
    this.followed = null;
    this.onChange();
  }

  build(layout) {
    const { scene, replay } = this;
    this.layout = layout;
    this.stations = replay.boxes.map((box, at) => makeStation(box, scene.cards[at], layout.boxes[at], replay));
    this.dots = new Dots(scene, layout, this.coloring);
    const boxes = [...scene.order, ...replay.stocks.map(({ index }) => index)].map((at) => this.stations[at].element);
    this.drawing = svg(
      "svg",
      { viewBox: `0 0 ${layout.width} ${layout.height}`, role: "group", "aria-label": "The model, with its entities" },
      drawScenery(scene, layout),
      keyboardList(svg("g", { id: "boxes" }, boxes), "Components"),
      keyboardList(this.dots.element, "Entities"),
    );
    this.element.replaceChildren(this.drawing);
    this.onChange();
  }

  // Returns whether it needs another frame.
  update(time, smooth, inspector, now) {
    const { marked, entity } = inspector;
    for (const station of this.stations) station.update(time, marked);
    const moving = this.dots.update(this.stations, smooth, now, entity, marked);
    const dot = this.dots.element.querySelector(".selected");
    // Only when something has changed, so that the user can still look elsewhere.
    const followed = dot && `${entity} ${dot.getAttribute("transform")} ${inspector.element.hidden}`;
    if (dot && followed !== this.followed) {
      this.bringInSight(dot);
      inspector.avoid(dot);
    }
    this.followed = followed;
    return moving;
  }

  bringInSight(dot) {
    const [view, spot] = [this.element.getBoundingClientRect(), dot.getBoundingClientRect()];
    const beyond = (at, from, size) => at - clamp(at, from + SIGHT_MARGIN, from + size - 2 * SIGHT_MARGIN);
    const { clientWidth, clientHeight } = this.element;
    this.element.scrollBy(beyond(spot.left, view.left, clientWidth), beyond(spot.top, view.top, clientHeight));
  }
}
