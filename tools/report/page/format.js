// Numbers and names as people read them.
import { run } from "./data.js";

/** @param {number} value */
export const whole = (value) => Math.round(value).toLocaleString("en-US");

/** "1 job", "1,200 jobs". @param {number} value @param {string} noun */
export const count = (value, noun) =>
  `${whole(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;

/** @param {number} value */
export const threeDigits = (value) =>
  Math.abs(value) >= 100 ? whole(value) : String(Number(value.toPrecision(3)));

/** @param {number} part @param {number} all */
export function percent(part, all) {
  const share = all > 0 ? (100 * part) / all : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${threeDigits(value)} ${units[unit]}`;
}

/** @param {number} cycles */
export const duration = (cycles) => scaled(cycles / run.machine.ghz, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} bytes */
export const byteSize = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} value */
export const hex = (value) => `0x${value.toString(16).padStart(5, "0")}`;

/** @param {string} path */
export const baseName = (path) => path.split(/[\\/]/).pop() || path;

/** @param {import("./data.js").At} at */
export const lineName = ([file, line]) => `${baseName(run.files[file].name)}:${line}`;

/** @param {string} name A cycle class's key. */
export const className = (name) => name.replace("dma", "DMA").replace("_", " ");

/** The least 1, 2 or 5 times a power of ten that is not below `value`. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}
