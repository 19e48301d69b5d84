// The entities on the stage. A move takes no time in the model, but is shown as a short glide along its link.

const MOST_GLIDES = 80;
const SHAPES = {
  single: "M-5.2,0a5.2,5.2 0 1 0 10.4,0a5.2,5.2 0 1 0 -10.4,0",
  copy: "M0,-6.2l6.2,6.2l-6.2,6.2l-6.2,-6.2z",
  batch: "M-6,-6h12v12h-12z",
};
const SIGNS = {
  paused: "M-1.8,-3v6M1.8,-3v6",
  displaced: "M-3,-1.5l3,3.5l3,-3.5",
  failed: "M0,-3.6v4M0,3v0.4",
  setup: "M-3,-1.7h6M-3,1.7h6",
  no_staff: "M-3,0h0.1M0,0h0.1M3,0h0.1",
};

const makeDot = () =>
  svg(
    "g",
    { class: "dot" },
    svg("circle", { class: "halo", r: 12 }),
    svg("rect", { class: "ring", x: -8, y: -8, width: 16, height: 16, pathLength: 16 }),
    svg("path", { class: "body" }),
    svg("path", { class: "sign" }),
    svg("text", { y: 3.2 }),
  );

function dressDot(element, { look: state, size, copy }, color) {
  const look = `${state} ${size} ${copy} ${color}`;
  if (element.look === look) return element;
  element.look = look;
  const [, ring, body, sign, text] = element.children;
  element.dataset.state = state;
  ring.setAttribute("rx", size > 1 ? 2.5 : 8);
  body.setAttribute("d", size > 1 ? SHAPES.batch : copy ? SHAPES.copy : SHAPES.single);
  body.setAttribute("fill", color);
  sign.setAttribute("d", SIGNS[state] ?? "");
  text.textContent = size > 1 && !SIGNS[state] ? size : "";
  return element;
}

class Dots {
  constructor(scene, layout, coloring) {
    this.coloring = coloring;
    this.element = svg("g", { id: "dots" });
    this.dots = new Map();
    this.routes = new Map(
      scene.links.map(({ source, target, kind }, at) => [`${source} ${target} ${kind}`, layout.routes[at]]),
    );
    this.moves = [];
    this.still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  noteMove(event) {
    if (this.moves.length <= MOST_GLIDES) this.moves.push(event);
  }

  // Returns whether any dot is still on its way.
  update(stations, smooth, now, entity, marked) {
    smooth &&= !this.still && this.moves.length <= MOST_GLIDES;
    if (smooth) for (const event of this.moves) this.setOff(event, now);
    this.moves = [];

    for (const dot of this.dots.values()) dot.home = null;
    for (const { spots, box } of stations) {
      for (const [stay, [x, y]] of spots) {
        const dot = this.dots.get(stay.token) ?? this.add(stay, null);
        dot.stay = stay;
        dot.home = [box.x + x, box.y + y];
      }
    }

    let moving = false;
    const pull = 1 - Math.exp(-clamp(now - (this.drawn ?? 0), 4, 100) / 50);
    this.drawn = now;
    for (const [token, dot] of this.dots) {
      if (!smooth || now >= dot.lands) dot.way = null;
      if (!dot.way && !dot.home) {
        dot.element.remove();
        this.dots.delete(token);
        continue;
      }
      const near = !dot.way && (!smooth || !dot.at || distance(dot.at, dot.home) < 0.5);
      dot.at = dot.way ? this.wayLeft(dot, now, dot.home)[0] : near ? dot.home : between(dot.at, dot.home, pull);
      moving ||= !near;
      dressDot(dot.element, dot.stay, this.coloring.colorOf(dot.stay.entity));
      setAttribute(dot.element, "transform", `translate(${dot.at[0].toFixed(1)},${dot.at[1].toFixed(1)})`);
      dot.element.classList.toggle("selected", dot.stay.entity === entity || marked.includes(dot.stay));
      setAttribute(dot.element, "aria-label", `Entity ${dot.stay.entity} in ${dot.stay.part.name}`);
    }
    return moving;
  }

  add(stay, at) {
    const dot = { stay, at, home: null, way: null, leaves: 0, lands: 0, element: makeDot() };
    filled(dot.element, { ...LIST_ITEM, "data-entity": stay.entity }, []);
    this.element.append(dot.element);
    this.dots.set(stay.token, dot);
    return dot;
  }

  // A part that is used up has no stay at the far end, and one that is produced has none at the near end.
  setOff({ stay, target, link }, now) {
    const [from, to, route] = [stay ?? target, target ?? stay, this.routes.get(link)];
    if (!route || (!this.dots.has(from.token) && this.element.childElementCount > 10 * MOST_GLIDES)) return;
    const dot = this.dots.get(from.token) ?? this.add(from, route[0]);
    dot.way = [...(dot.way ? this.wayLeft(dot, now, null) : [dot.at]), ...route];
    dot.stay = to;
    dot.leaves = now;
    dot.lands = now + clamp(150 + lengthOf(dot.way), 250, 700);
  }

  // Where the dot has got to, and the corners that it has yet to pass.
  wayLeft(dot, now, home) {
    const way = home ? [...dot.way, home] : dot.way;
    let gone = lengthOf(way) * clamp((now - dot.leaves) / (dot.lands - dot.leaves), 0, 1);
    for (let at = 1; at < way.length; at++) {
      const leg = distance(way[at - 1], way[at]);
      if (gone < leg) return [between(way[at - 1], way[at], gone / leg), ...way.slice(at)];
      gone -= leg;
    }
    return way.slice(-1);
  }
}

const distance = (a, b) => Math.hypot(b[0] - a[0], b[1] - a[1]);
const between = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
const lengthOf = (way) => way.reduce((sum, point, at) => sum + (at && distance(way[at - 1], point)), 0);
