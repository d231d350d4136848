// Builds the page. Text only ever becomes text nodes and attribute values, never markup.
import { run } from "./data.js";

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {Child[]} children */
const present = (children) =>
  children.filter((child) => child !== null && child !== undefined && child !== false);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Record<string, string | number>} attributes Or just the class.
 * @param {Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  if (typeof attributes !== "string") {
    for (const [name, value] of Object.entries(attributes))
      element.setAttribute(name, String(value));
  } else if (attributes) {
    element.className = attributes;
  }
  element.append(...present(children));
  return element;
}

/** @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** @param {Child} label @param {() => void} action @param {Record<string, string>} attributes */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** A button that stays pressed. @param {Child} label @param {boolean} on @param {(on: boolean) => void} action */
export function toggle(label, on, action) {
  const element = button(label, () => {
    element.ariaPressed = String((on = !on));
    action(on);
  });
  element.ariaPressed = String(on);
  return element;
}

/**
 * A part of the page, which ends by saying what it leaves out.
 * @param {string} id @param {string} title @param {Child[]} tools @param {Child[]} children
 */
export function section(id, title, tools, ...children) {
  const notes = run.leftOut[id] ?? [];
  return h(
    "section",
    { id, "aria-label": title },
    h("header", "", h("h2", "", title), h("div", "tools", ...tools)),
    ...children,
    notes.length > 0 && h("p", "left-out", h("b", "", "Left out "), notes.join(" ")),
  );
}

/** A line of help. What stands between backticks is a key. @param {string} text */
export const keyHelp = (text) => h("p", "keys", ...quoted(text, "kbd"));

/** @param {string} text @param {"code" | "kbd"} tag What goes around the parts between backticks. */
export const quoted = (text, tag = "code") =>
  text.split("`").map((part, i) => (i % 2 ? h(tag, "", part) : part));

/** @param {HTMLElement} element @param {Record<string, (event: KeyboardEvent) => void>} actions By key, in lower case. */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

/**
 * Tells dragging from clicking and hovering. Positions are relative to the element.
 * @param {HTMLElement} element
 * @param {{drag?: (dx: number, dy: number, event: PointerEvent, fromY: number) => void,
 *   click?: (x: number, y: number) => void, hover?: (event: PointerEvent) => void}} actions
 */
export function onPointer(element, { drag, click, hover }) {
  /** @type {{x: number, y: number, fromY: number, moved: boolean} | null} */
  let held = null;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    held = { x: event.offsetX, y: event.offsetY, fromY: event.offsetY, moved: false };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!held) return hover?.(event);
    const [dx, dy] = [event.offsetX - held.x, event.offsetY - held.y];
    if (!held.moved && Math.hypot(dx, dy) < 4) return;
    held = { ...held, x: event.offsetX, y: event.offsetY, moved: true };
    showTip(event);
    drag?.(dx, dy, event, held.fromY);
  });
  element.addEventListener("pointerup", (event) => {
    if (held && !held.moved) click?.(event.offsetX, event.offsetY);
    held = null;
  });
  element.addEventListener("pointercancel", () => (held = null));
  element.addEventListener("pointerleave", (event) => showTip(event));
}

/**
 * The wheel scrolls the page, until the element has the focus or Ctrl is held, as in a pinch.
 * @param {HTMLElement} element @param {(factor: number, event: WheelEvent) => void} zoom Above 1 is out.
 */
export function onZoom(element, zoom) {
  element.addEventListener(
    "wheel",
    (event) => {
      if (document.activeElement !== element && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.08 : 0.003)), event);
    },
    { passive: false },
  );
}

const tip = h("div", { id: "tip", hidden: "" });

/** Shows these lines by the pointer, or nothing. @param {MouseEvent} event @param {Child[]} lines */
export function showTip(event, ...lines) {
  fill(tip, ...present(lines).map((line) => h("div", "", line)));
  tip.hidden = !tip.firstChild;
  if (!tip.isConnected) document.body.append(tip);
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}
