// How the sections tell each other what the reader has chosen.
import { button } from "./dom.js";
import { lineName } from "./format.js";

/** @template T */
export class Signal {
  /** @type {((value: T) => void)[]} */
  listeners = [];

  /** @param {(value: T) => void} listener */
  listen(listener) {
    this.listeners.push(listener);
  }

  /** @param {T} value */
  send(value) {
    for (const listener of this.listeners) listener(value);
  }
}

/** @type {Signal<{frame: import("./data.js").Frame, by: "bars" | "scrubber" | "playback"}>} */
export const frameChosen = new Signal();
/** @type {Signal<import("./data.js").Program>} */
export const programChosen = new Signal();
/** @type {Signal<{line: Partial<import("./data.js").Line>, program?: import("./data.js").Program}>} */
export const lineChosen = new Signal();

/**
 * Leads to a line in the Code section.
 * @param {import("./data.js").At} at @param {import("./data.js").Program} [program]
 */
export const lineLink = (at, program) =>
  button(lineName(at), () => lineChosen.send({ line: { at }, program }), { class: "link" });
