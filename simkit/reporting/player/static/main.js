// Unpacks the data, puts the player together and runs its frames.

const READING_PAUSE = 100; // milliseconds between updates of text while playing: nobody reads faster

async function unpack(text) {
  const packed = atob(text);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

class Player {
  constructor(scene, reel) {
    const redraw = () => this.requestFrame();
    const clock = new Clock(scene);
    const replay = new Replay(scene, reel);
    const coloring = new Coloring(scene, replay, redraw);
    this.playback = new Playback(scene, replay);
    this.inspector = new Inspector(replay, coloring, clock, () => this.draw(performance.now()));
    this.controls = new Controls(scene, this.playback, clock, this.inspector);
    this.stage = new Stage(scene, replay, coloring, redraw);
    this.texts = [...makePanels(scene, replay, clock), new Messages(replay, clock), this.inspector];
    drawKey(replay);
    setText(byId("note"), scene.note);
    byId("note").hidden = !scene.note;

    this.written = -Infinity;
    this.playback.onChange = ({ smooth }) => this.draw(performance.now(), smooth);
    this.draw(performance.now(), false);
  }

  draw(now, smooth = true) {
    const { time, playing } = this.playback;
    this.controls.update();
    const gliding = this.stage.update(time, smooth, this.inspector.entity, now);
    if (!playing || now - this.written >= READING_PAUSE) {
      this.written = now;
      for (const text of this.texts) text.update(time);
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
new Player(JSON.parse(byId("scene").textContent), await unpack(byId("reel").textContent));
byId("player").removeAttribute("aria-busy");
