// Unpacks the data, puts the player together and runs its frames.

const READING_PAUSE = 100; // milliseconds between updates of text while playing: nobody reads faster

async function unpack(text) {
  const packed = atob(text);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

class Player {
  constructor({ scene, stream }) {
    const redraw = () => this.requestFrame();
    const clock = new Clock(scene);
    const replay = new Replay(scene, stream);
    const refresh = () => {
      this.written = -Infinity;
      this.draw(performance.now());
    };
    const coloring = new Coloring(scene, replay, refresh);
    this.playback = new Playback(scene, replay);
    this.inspector = new Inspector(scene, replay, coloring, clock, refresh);
    this.controls = new Controls(scene, this.playback, clock, this.inspector);
    this.stage = new Stage(scene, replay, coloring, redraw);
    this.texts = [...makePanels(scene, replay, clock), new Messages(replay, clock), this.inspector];
    drawKey(scene, replay);

    this.written = -Infinity;
    this.playback.onChange = ({ smooth }) => this.draw(performance.now(), smooth);
    this.draw(performance.now(), false);
  }

  draw(now, smooth = true) {
    keepingFocus(() => this.paint(now, smooth));
  }

  paint(now, smooth) {
    const { time, playing } = this.playback;
    this.controls.update();
    const gliding = this.stage.update(time, smooth, this.inspector, now);
    if (!playing || now - this.written >= READING_PAUSE) {
      this.written = now;
      for (const text of this.texts) text.update(time, playing);
    }
    if (!playing) this.played = null;
    if (playing || gliding) this.requestFrame();
  }

  requestFrame() {
    this.frame ??= requestAnimationFrame((now) => {
      this.frame = null;
      if (!this.playback.playing) return this.draw(performance.now());
      const seconds = Math.min(0.25, (now - (this.played ?? now)) / 1000); // a hidden tab gets no frames, so it waits
      this.played = now;
      this.playback.advance(seconds);
    });
  }
}

// Inside a report or a notebook, the frame grows and shrinks with the player.
function fitFrame() {
  const frame = window.frameElement;
  if (!frame) return;
  document.documentElement.classList.add("framed");
  const fit = () =>
    (frame.style.height = `${Math.ceil(document.body.offsetHeight) + frame.offsetHeight - frame.clientHeight}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(document.body);
}

fitFrame();
new Player(await unpack(byId("data").textContent));
byId("player").removeAttribute("aria-busy");
