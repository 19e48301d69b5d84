// Choosing a dot, a box or a message, with a pointer or with the keys.

const TAP_SLACK = 8; // pixels that a pointer may move in a tap
const PICKABLE = "[data-entity], [data-part]";

// Calls `pick` with what was under the pointer as it went down, since that may have moved on when it is let go.
function onPick(area, pick) {
  let down = null;
  const choose = (item, { clientX, clientY }) => pick(item?.dataset ?? {}, [clientX, clientY]);
  area.addEventListener("pointerdown", (event) => {
    const isOnScrollbar =
      event.target === area && (event.offsetX > area.clientWidth || event.offsetY > area.clientHeight);
    down =
      event.button || isOnScrollbar
        ? null
        : { item: event.target.closest(PICKABLE), at: [event.clientX, event.clientY] };
  });
  addEventListener("pointercancel", () => (down = null));
  addEventListener("pointerup", (event) => {
    if (down && distance(down.at, [event.clientX, event.clientY]) < TAP_SLACK) choose(down.item, event);
    down = null;
  });
  // Enter on an item, and a screen reader's click, which has no pointer.
  const activate = (event) => {
    const item = event.target.closest(PICKABLE);
    const { right, top } = event.target.getBoundingClientRect();
    if (item) choose(item, { clientX: right, clientY: top });
  };
  area.addEventListener("keydown", (event) => event.key === "Enter" && activate(event));
  area.addEventListener("click", (event) => event.detail || activate(event));
}

// A list is one stop for Tab, and the up and down arrows go through its items.
function keyboardList(element, label) {
  filled(element, { tabindex: 0, role: "listbox", "aria-label": label }, []);
  element.addEventListener("keydown", (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const items = [...element.querySelectorAll("[role=option]")];
    items[clamp(items.indexOf(event.target) + direction, 0, items.length - 1)]?.focus();
  });
  return element;
}

const LIST_ITEM = { tabindex: -1, role: "option" };

// Redrawing may remove the item that has the focus, which then goes back to its list.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const list = focused?.closest("[role=listbox]");
  redraw();
  if (list && document.activeElement !== focused) (focused.isConnected ? focused : list).focus({ preventScroll: true });
}

// Calls `move` with each step of a drag that `accepts` lets begin.
function onDrag(element, accepts, move) {
  let last = null;
  element.addEventListener("pointerdown", (event) => (last = !event.button && accepts(event) ? event : null));
  addEventListener("pointermove", (event) => {
    if (!last || !event.buttons) return (last = null);
    move(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  });
}
