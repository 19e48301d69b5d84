// Draws what never changes: the groups and the links.

function drawScenery(scene, layout) {
  const outlines = layout.outlines.flatMap(({ box, label, text }) => [
    svg("rect", { class: "outline", rx: 10, ...box }),
    svg("text", { class: "outline-name", x: label.x, y: label.y + 12 }, text),
  ]);
  // Drawn from their far ends, so that the dashes of links that merge fall in step.
  const paths = (kind) =>
    layout.routes
      .filter((_, at) => scene.links[at].kind === kind)
      .map((route) => roundedPath(route.toReversed()))
      .join("");
  const heads = layout.routes.map((route) => `M${route.at(-1)}l-8,-4v8z`).join("");
  const labels = layout.labels.flatMap(({ box, text }) => [
    svg("rect", { class: "link-label", rx: 4, ...box }),
    svg("text", { class: "link-text", x: box.x + box.width / 2, y: box.y + 10.5 }, text),
  ]);
  return svg(
    "g",
    {},
    outlines,
    [...Object.keys(LINK_MEANINGS), "route"].map((kind) => svg("path", { class: `link ${kind}`, d: paths(kind) })),
    svg("path", { class: "arrowhead", d: heads }),
    labels,
  );
}

function roundedPath(route) {
  const towards = ([x, y], [toX, toY]) => {
    const share = Math.min(0.5, 8 / (Math.hypot(toX - x, toY - y) || 1));
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const corners = route
    .slice(1, -1)
    .map((corner, at) => `L${towards(corner, route[at])}Q${corner} ${towards(corner, route[at + 2])}`);
  const [x, y] = route[0];
  return `M${x - 4},${y}${corners.join("")}L${route.at(-1)}`;
}

// A tick or a cross, so that open and closed differ by more than colour.
const gateBadge = (x, y) =>
  svg(
    "g",
    { class: "badge", transform: `translate(${x},${y})` },
    svg("circle", { r: 7.5 }),
    svg("path", { class: "tick", d: "M-3.4,0.2l2.4,2.6l4.4,-5.2" }),
    svg("path", { class: "cross", d: "M-2.8,-2.8l5.6,5.6M2.8,-2.8l-5.6,5.6" }),
  );
