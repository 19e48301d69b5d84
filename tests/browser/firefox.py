"""Drives an ordinary Firefox over WebDriver BiDi, since Playwright needs a build of its own.

Its pages have those methods of Playwright's that the tests use, with CSS selectors only.
"""

import base64
import json
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

KEYS = {
    "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "Space": " ", "End": "\ue010",
    "Home": "\ue011", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
}  # fmt: skip


@contextmanager
def launch(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = profile / "WebDriverBiDiServer.json"
            server = json.loads(until(lambda: address.exists() and address.read_text(), "Firefox to start", 90))
            with connect(f"ws://127.0.0.1:{server['ws_port']}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.02)
    return value


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.errors, self.requests = [], []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=60)))["type"] == "event":
            if "request" in reply["params"]:
                self.requests.append(reply["params"]["request"]["url"])
            elif reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, address, width, height):
        context = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=context, viewport={"width": width, "height": height})
        self.send("browsingContext.navigate", context=context, url=address, wait="complete")
        return Page(self, context)


class Page:
    def __init__(self, firefox, context):
        self._firefox, self._context = firefox, context
        self.keyboard = self.mouse = self

    def _send(self, method, **params):
        return self._firefox.send(method, context=self._context, **params)

    def _act(self, source, *actions, **more):
        name = json.dumps([source, more])
        self._send("input.performActions", actions=[{"type": source, "id": name, "actions": actions, **more}])

    @property
    def frames(self):
        (tree,) = self._firefox.send("browsingContext.getTree", root=self._context)["contexts"]
        return [self, *(Page(self._firefox, child["context"]) for child in tree["children"])]

    def evaluate(self, script, argument=None):
        call = f"const it = ({script}); return typeof it === 'function' ? it({json.dumps(argument)}) : it"
        expression = f"(async () => {{ {call} }})().then(value => JSON.stringify(value ?? null))"
        target = {"context": self._context}
        reply = self._firefox.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def eval_on_selector(self, selector, script, argument=None):
        return self.evaluate(f"value => ({script})(document.querySelector({json.dumps(selector)}), value)", argument)

    def eval_on_selector_all(self, selector, script):
        return self.evaluate(f"({script})([...document.querySelectorAll({json.dumps(selector)})])")

    def wait_for_function(self, script):
        until(lambda: self.evaluate(script), script)

    def wait_for_selector(self, selector):
        until(lambda: self.is_visible(selector), selector)

    def is_visible(self, selector):
        return self.eval_on_selector(selector, "it => Boolean(it?.checkVisibility({ visibilityProperty: true }))")

    def inner_text(self, selector):
        return self.eval_on_selector(selector, "it => it.innerText")

    def input_value(self, selector):
        return self.eval_on_selector(selector, "it => it.value")

    def title(self):
        return self.evaluate("document.title")

    def focus(self, selector):
        self.eval_on_selector(selector, "it => it.focus()")

    def click(self, selector):
        script = "it => (it.scrollIntoView({ block: 'nearest', inline: 'nearest' }), it.getBoundingClientRect())"
        box = self.eval_on_selector(selector, script)
        self.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.down()
        self.up()

    def move(self, x, y):
        self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)})

    def down(self):
        self._act("pointer", {"type": "pointerDown", "button": 0})

    def up(self):
        self._act("pointer", {"type": "pointerUp", "button": 0})

    def touch(self, points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y), "duration": 20} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", first, down, *rest, up, parameters={"pointerType": "touch"})

    def press(self, chord):
        keys = [KEYS.get(key, key) for key in ([chord] if len(chord) == 1 else chord.split("+"))]
        downs = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", *downs, *({"type": "keyUp", "value": key} for key in reversed(keys)))

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self._send("browsingContext.captureScreenshot")["data"]))

    def close(self):
        self._send("browsingContext.close")
