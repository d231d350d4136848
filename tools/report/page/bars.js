// Stacked bars and their legends.
import { run, sum } from "./data.js";
import { h } from "./dom.js";
import { className, percent } from "./format.js";

/** @typedef {{color: string, label: string, value: number}} Part */

/** @param {import("./data.js").Cycles} cycles @returns {Part[]} */
export const classParts = (cycles) =>
  cycles.map((value, i) => ({
    color: run.machine.classes[i],
    label: className(run.machine.classes[i]),
    value,
  }));

/** @param {string} name A colour. */
export const swatch = (name) =>
  h("i", { class: "swatch", style: `background: var(--${name}, gray)` });

/** A bar that would be full at `full`. It is one element, since a listing has thousands. @param {Part[]} parts @param {number} full */
export function stackedBar(parts, full) {
  const shown = parts.filter((part) => part.value > 0);
  const total = sum(shown.map((part) => part.value));
  let reached = 0;
  const stops = shown.map(
    (part) => `var(--${part.color}, gray) 0 ${(100 * (reached += part.value)) / full}%`,
  );
  return h("span", {
    class: "bar",
    style: `background-image: linear-gradient(90deg, ${[...stops, "transparent 0"].join()})`,
    title: shown.map((part) => `${part.label} ${percent(part.value, total)}`).join(", "),
  });
}

/** The parts that count, the largest first. @param {Part[]} parts */
export function legend(parts) {
  const total = sum(parts.map((part) => part.value));
  const shown = parts.filter((part) => part.value > total / 2000).sort((a, b) => b.value - a.value);
  return h(
    "ul",
    "legend",
    ...shown.map((part) =>
      h("li", "", swatch(part.color), `${part.label} `, h("b", "", percent(part.value, total))),
    ),
  );
}

/** What colours mean. @param {[color: string, label: string][]} entries */
export const colorKey = (entries) =>
  h("ul", "legend", ...entries.map(([name, label]) => h("li", "", swatch(name), label)));
