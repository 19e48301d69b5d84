// The key to the marks. It lists only those that this animation uses.

const LINK_MEANINGS = {
  renege: "gives up waiting",
  closed: "sent on when closed",
  overflow: "overflows after a wait",
  switch: "changes lane",
  consume: "used as parts",
  produce: "produced",
};

function drawKey(scene, replay) {
  const { events, parts } = replay;
  const dot = (look, more) => dressDot(makeDot(), { look, size: 1, copy: 0, ...more }, UNSET_COLOR);
  const seat = (use) => svg("circle", { class: "seat", r: 7, "data-use": use });
  const gate = (state) => svg("g", { "data-gate": state }, gateBadge(0, 0));
  const link = (kind) => svg("path", { class: `link ${kind}`, d: "M-12,0h24" });
  const more = svg(
    "g",
    { class: "more" },
    svg("rect", { x: -12, y: -7.5, width: 24, height: 15, rx: 7.5 }),
    svg("text", { y: 4 }, "+N"),
  );
  const kinds = new Set(events.map(({ kind }) => kind));
  const steps = new Set(events.flatMap(({ kind, step }) => (kind === "STEP" ? [step.state] : [])));
  const idle = new Set([...events.map(({ use }) => use), ...parts.flatMap((part) => part.places.map(([use]) => use))]);
  const seated = parts.filter(({ role, has_slots }) => role === "work" && !has_slots);
  const gated = parts.some((part) => gateOf(part, replay, scene.start)) || kinds.has("CAPACITY");
  const linked = new Set(scene.links.map(({ kind }) => kind));
  const marks = [
    [true, dot(WORKING), "working"],
    [true, dot(READY), "ready to leave"],
    [steps.has("setup"), dot("setup"), USES.setup],
    [steps.has("no_staff"), dot("no_staff"), USES.no_staff],
    [kinds.has("PAUSE"), dot(PAUSED), "paused"],
    [kinds.has("DISPLACE"), dot(DISPLACED), "displaced"],
    [kinds.has("FAIL"), dot(FAILED), "broken down"],
    [events.some(({ riding }) => riding), dot(WORKING, { size: 3 }), "batch"],
    [events.some(({ stay }) => stay?.copy), dot(WORKING, { copy: 1 }), "copy"],
    [true, more, "more than are drawn"],
    [seated.length, seat("free"), "free place"],
    [parts.some(({ destination }) => seated.includes(parts[destination])), seat("reserved"), USES.reserved],
    ...["wrap_up", "no_staff", "broken", "maintenance"].map((use) => [idle.has(use), seat(use), `place ${USES[use]}`]),
    [gated, gate("open"), "open"],
    [gated, gate("closed"), "closed"],
    ...Object.entries(LINK_MEANINGS).map(([kind, text]) => [linked.has(kind), link(kind), text]),
  ];
  for (const [used, mark, text] of marks) {
    if (used) byId("marks").append(html("li", {}, svg("svg", { viewBox: "-12 -10 24 20" }, mark), text));
  }
}
