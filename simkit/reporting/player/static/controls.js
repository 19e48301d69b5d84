// The buttons, the keys, the slider and the clock.

const CROWD_SAMPLES = 400;

// Whether the control that has the focus does something with this key itself.
function isOwnKey({ target, key }) {
  if (target.matches?.("select")) return true;
  return target.matches?.("input") ? /^(Arrow|Home|End)/.test(key) : key === " " && target.matches?.("button");
}

class Controls {
  constructor(scene, playback, clock, inspector) {
    Object.assign(this, { scene, playback, clock });
    const slide = (share) => playback.seek(playback.time + share * (scene.end - scene.start));
    const speedUp = (steps) => playback.setSpeed(playback.speed + steps);
    const keys = {
      " ": () => playback.toggle(),
      ArrowRight: ({ shiftKey }) => (shiftKey ? slide(0.02) : playback.step(1)),
      ArrowLeft: ({ shiftKey }) => (shiftKey ? slide(-0.02) : playback.step(-1)),
      Home: () => playback.reset(),
      r: () => playback.reset(),
      End: () => playback.seek(scene.end),
      "+": () => speedUp(1),
      "=": () => speedUp(1),
      "-": () => speedUp(-1),
      Escape: () => inspector.dismiss(),
    };
    addEventListener("keydown", (event) => {
      if (
        isOwnKey(event) ||
        event.defaultPrevented ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        !keys[event.key]
      )
        return;
      event.preventDefault();
      keys[event.key](event);
    });
    // After a click with the mouse, Space should play or pause, not press that button again.
    addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

    byId("play").addEventListener("click", () => playback.toggle());
    byId("step").addEventListener("click", () => playback.step(1));
    byId("back").addEventListener("click", () => playback.step(-1));
    byId("reset").addEventListener("click", () => playback.reset());
    byId("speed").append(...playback.speeds.map(({ text }) => html("option", {}, text)));
    byId("speed").addEventListener("change", ({ target }) => playback.setSpeed(target.selectedIndex));

    const slider = Object.assign(byId("time"), { min: scene.start, max: scene.end });
    // A slider keeps fewer digits than a time has, so its far end can fall just short.
    const nearEnd = scene.end - 1e-9 * (scene.end - scene.start);
    slider.addEventListener("input", () =>
      playback.seek(slider.valueAsNumber > nearEnd ? scene.end : slider.valueAsNumber),
    );
    setText(byId("from"), clock.edge(scene.start));
    setText(byId("to"), clock.edge(scene.end));
    this.drawCrowd();
  }

  // Behind the slider: how many are in the model, so that the peaks are easy to find.
  drawCrowd() {
    const { playback } = this;
    const counts = Array.from({ length: CROWD_SAMPLES + 1 }, (_, at) => {
      playback.seek(playback.start + ((playback.end - playback.start) * at) / CROWD_SAMPLES);
      return playback.replay.present;
    });
    playback.reset();
    const most = Math.max(1, ...counts);
    const points = counts.map((count, at) => `${at / CROWD_SAMPLES},${1 - count / most}`);
    byId("crowd").append(svg("polygon", { points: `0,1 ${points.join(" ")} 1,1` }));
  }

  update() {
    const { playback, clock, scene } = this;
    const { time, playing } = playback;
    const elapsed = clock.inDays ? `${clock.dayOf(time)} ${clock.time(time)}` : `${clock.time(time)} ${clock.unit}`;
    setText(byId("clock"), clock.isWall ? clock.time(time) : elapsed);
    setText(
      byId("day"),
      [time < scene.warmup && "Warm-up", clock.isWall && clock.dayOf(time)].filter(Boolean).join(" · "),
    );
    setAttribute(byId("play"), "data-playing", playing);
    setText(byId("play").lastElementChild, playing ? "Pause" : "Play");
    for (const id of ["reset", "back"]) setAttribute(byId(id), "aria-disabled", playback.atStart);
    setAttribute(byId("step"), "aria-disabled", playback.atEnd);
    if (this.speed !== playback.speed) byId("speed").selectedIndex = this.speed = playback.speed;
    byId("time").value = time;
    setAttribute(byId("time"), "aria-valuetext", byId("clock").textContent);
  }
}
