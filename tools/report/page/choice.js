// The one frame, node, span and line that the reader has chosen. The sections show this choice and nothing
// else, and it is kept in the address, so that a reload, a link and Back all restore it.
import { fromAddress, toAddress } from "./address.js";
import { findLine, frameAt, knownFrames, middleOf, programWith, run } from "./data.js";
import { button } from "./dom.js";
import { lineName } from "./format.js";
import { Signal } from "./signal.js";
import { faultView, jobOf, racers } from "./spans.js";

/** @typedef {import("./address.js").Choice} Choice */

/** Browsers refuse to change an address much more often than once in so many milliseconds. */
const ADDRESS_INTERVAL = 350;

/** @type {Choice} */
export let choice = {};
/** Has the choice before. @type {Signal<Choice | null>} */
const choiceChanged = new Signal();
/** The page has been scrolled to this section. @type {Signal<string>} */
export const sectionShown = new Signal();

/** Whether the next choice gets its own entry in the history. A drag or a playback makes only one. */
let isNewStep = true;
/** The timer that will bring the address up to date, or 0. */
let addressTimer = 0;

/**
 * Has `show` called when the page opens, and whenever one of these parts of the choice changes.
 * @param {(keyof Choice)[]} parts @param {() => void} show
 */
export function onChoice(parts, show) {
  choiceChanged.listen((before) => {
    if (!before || parts.some((part) => before[part] !== choice[part])) show();
  });
}

/** @param {Choice} changes */
export function choose(changes) {
  const before = choice;
  choice = { ...before, section: document.activeElement?.closest("section")?.id, ...changes };
  if (isNewStep && toAddress(choice) !== location.hash) {
    history.pushState("seen", "", toAddress(choice));
    isNewStep = false;
  } else {
    addressTimer ||= window.setTimeout(updateAddress, ADDRESS_INTERVAL);
  }
  choiceChanged.send(before);
}

function updateAddress() {
  if (addressTimer) history.replaceState("seen", "", toAddress(choice));
  clearTimeout(addressTimer);
  addressTimer = 0;
}

/** @param {import("./data.js").Frame | undefined} frame */
export const chooseFrame = (frame) =>
  choose({ frame, span: undefined, node: undefined, view: undefined });

/** A span's line and program, if the Code section has them. @param {import("./spans.js").Span} span */
export const codeOf = (span) => findLine(span.note.file, span.note.line, jobOf(span)?.note.name);

/** A span with its frame, its node and its line. @param {import("./spans.js").Span} span @returns {Choice} */
export function spanChoice(span) {
  const code = codeOf(span);
  return {
    span,
    node: span.node,
    frame: frameAt(middleOf(span)),
    ...(code && { ...code, pc: undefined }),
  };
}

/** A node with its frame. @param {import("./nodes.js").GraphNode} node @returns {Choice} */
export const nodeChoice = (node) => ({
  node,
  frame: node.graph.excerpt.frame ?? undefined,
  span: undefined,
  view: undefined,
});

/** Chooses, and takes the reader to a section. @param {string} section @param {Choice} changes */
export function goTo(section, changes = {}) {
  choose({ ...changes, section });
  showSection();
}

function showSection() {
  const element = document.getElementById(choice.section ?? "");
  element?.scrollIntoView();
  if (element) sectionShown.send(element.id);
}

/**
 * Leads to a line in the Code section.
 * @param {import("./data.js").At} at @param {import("./data.js").Program} [program]
 */
export function lineLink(at, program = programWith(at) ?? run.programs[0]) {
  if (!program) return lineName(at);
  const follow = () => goTo("code", { program, line: { at }, pc: undefined });
  return button(lineName(at), follow, { class: "link" });
}

/** The faulting instruction, if the Code section has it. @returns {Choice | null} */
export function faultingCode() {
  const { fault } = run;
  if (!fault?.instruction) return null;
  const { at, in: symbol, pc } = fault.place;
  return { program: run.programs[fault.instruction.program], line: { at, in: symbol }, pc };
}

/** The fault, or else the last frame, which every section has kept. @returns {Choice} */
function firstChoice() {
  const program = run.programs[0];
  if (!run.fault) return { program, frame: knownFrames.at(-1) };
  const frame = frameAt(run.fault.cycle);
  return { program, frame, span: racers[0], view: faultView(run.fault), ...faultingCode() };
}

/** @param {Choice | null} before */
function readAddress(before) {
  clearTimeout(addressTimer);
  addressTimer = 0;
  isNewStep = true;
  choice = { ...firstChoice(), ...fromAddress(location.hash) };
  choiceChanged.send(before);
  // Where the reader has been before, the browser restores the scrolling.
  if (history.state !== null) return;
  showSection();
  history.replaceState("seen", "");
}

/** Shows what the address says, now and whenever it changes. */
export function followAddress() {
  let lastKey = "";
  /** @param {string} key The one that was pressed, if any. */
  function beginStep(key) {
    updateAddress();
    isNewStep ||= key === "" || key !== lastKey;
    lastKey = key;
  }
  addEventListener("pointerdown", () => beginStep(""), true);
  addEventListener("keydown", (event) => beginStep(event.key), true);
  // This is a click that no pointer has made.
  addEventListener("click", (event) => event.detail === 0 && beginStep(""), true);
  for (const ending of ["pointerup", "keyup"]) addEventListener(ending, updateAddress);
  addEventListener("popstate", () => readAddress(choice));
  readAddress(null);
}
