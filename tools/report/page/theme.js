// Light and dark, and canvases that follow them and their own size.
import { button, h } from "./dom.js";
import { Signal } from "./signal.js";

/** @type {Signal<void>} */
export const themeChanged = new Signal();
/** @type {Map<string, string>} */
const resolvedColors = new Map();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

themeChanged.listen(() => resolvedColors.clear());
prefersDark.addEventListener("change", () => themeChanged.send());

/** The style sheet's colour `--name`, as `rgb(…)`. @param {string} name */
export function color(name) {
  let resolved = resolvedColors.get(name);
  if (!resolved) {
    const probe = document.body.appendChild(h("i", { style: `color: var(--${name}, gray)` }));
    resolvedColors.set(name, (resolved = getComputedStyle(probe).color));
    probe.remove();
  }
  return resolved;
}

/** The name of the n-th colour for things that only need telling apart. @param {number} index */
export const seriesColor = (index) => `series-${index % 8}`;

export function themeButton() {
  const { style } = document.documentElement;
  return button(
    "◐",
    () => {
      const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
      style.colorScheme = isDark ? "light" : "dark";
      themeChanged.send();
    },
    { id: "theme", title: "Light or dark", "aria-label": "Switch between light and dark" },
  );
}

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * A canvas that `paint` fills, in CSS pixels, at most once a screen refresh.
 * @param {Record<string, string | number>} attributes
 * @param {(pen: Pen, width: number, height: number) => void} paint
 */
export function surface(attributes, paint) {
  const canvas = h("canvas", attributes);
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  let isDue = false;
  function paintNow() {
    isDue = false;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width || !height) return;
    // Setting the size also clears it.
    [canvas.width, canvas.height] = [
      Math.round(width * devicePixelRatio),
      Math.round(height * devicePixelRatio),
    ];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    paint(pen, width, height);
  }
  function repaint() {
    if (!isDue) requestAnimationFrame(paintNow);
    isDue = true;
  }
  new ResizeObserver(paintNow).observe(canvas);
  themeChanged.listen(repaint);
  return { canvas, repaint };
}

/** @param {Pen} pen @param {string} name A colour. @param {number} x @param {number} y @param {number} width @param {number} height */
export function box(pen, name, x, y, width, height) {
  pen.fillStyle = color(name);
  pen.fillRect(x, y, width, height);
}

/** @param {Pen} pen @param {string} name A colour. @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
export function caption(pen, name, text, x, y, align = "left") {
  [pen.fillStyle, pen.textAlign] = [color(name), align];
  pen.fillText(text, x, y);
}
