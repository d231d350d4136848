// The reader's choice as the end of the page's address: `#frame=3&line=jet.c:12`.
import { best, frameAt, knownFrames, middleOf, programWith, run } from "./data.js";
import { baseName, hex } from "./format.js";
import { findNode, nodeKey } from "./nodes.js";
import { allTracks } from "./spans.js";

/**
 * @typedef {object} Choice What all sections show.
 * @property {import("./data.js").Frame} [frame]
 * @property {import("./spans.js").Span} [span] A wait, a transfer, a job or an idle gap.
 * @property {import("./nodes.js").GraphNode} [node]
 * @property {import("./data.js").Range} [view] Without one, the timeline shows the span, the node or the frame.
 * @property {import("./data.js").Program} [program]
 * @property {Partial<import("./data.js").Line>} [line] Without one, the program's costliest is shown.
 * @property {number} [pc] One of that line's instructions.
 * @property {string} [section] Where the reader is.
 */

/** @param {import("./spans.js").Span} span */
const spanKey = ({ note, spu, start, end }) => `${note.kind}:${spu}:${start}..${end}`;

/** A file's base name, unless a file in another folder has that too. @param {string} path */
function fileKey(path) {
  const isShared = run.files.some(({ name }) => name !== path && baseName(name) === baseName(path));
  return isShared ? path : baseName(path);
}

/** @param {Choice} choice */
export function toAddress({ frame, span, node, view, program, line, pc, section }) {
  const values = {
    frame: frame?.index,
    span: span && spanKey(span),
    node: node && node !== span?.node ? nodeKey(node) : undefined,
    cycles: view && `${Math.round(view.start)}..${Math.round(view.end)}`,
    fragment: run.programs.length > 1 ? program?.name : undefined,
    line: line?.at ? `${fileKey(run.files[line.at[0]].name)}:${line.at[1]}` : undefined,
    function: line && !line.at ? (line.in ?? "") : undefined,
    pc: pc === undefined ? undefined : hex(pc),
    section,
  };
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  return `#${query.toString().replaceAll("%3A", ":")}`;
}

/** @param {string | null} text */
function readNumber(text) {
  const number = text ? Number(text) : NaN;
  return Number.isFinite(number) ? number : undefined;
}

/** @param {URLSearchParams} query @returns {Choice} */
function readTime(query) {
  const range = /^(\d{1,15})\.\.(\d{1,15})$/.exec(query.get("cycles") ?? "");
  const view = range ? { start: Number(range[1]), end: Number(range[2]) } : undefined;
  const key = query.get("span");
  const span = key ? allTracks.flat().find((it) => spanKey(it) === key) : undefined;
  const node = findNode(query.get("node")) ?? span?.node;
  const index = readNumber(query.get("frame"));
  if (index !== undefined)
    return { view, span, node, frame: best(knownFrames, (it) => -Math.abs(it.index - index)) };
  const shown = span ?? view ?? node;
  return shown ? { view, span, node, frame: frameAt(middleOf(shown)) } : {};
}

/** @param {URLSearchParams} query @returns {Choice} */
function readCode(query) {
  const named = run.programs.filter((program) => program.name === query.get("fragment"));
  const pc = readNumber(query.get("pc"));
  const [, name, number] = /^(.*):(\d{1,9})$/.exec(query.get("line") ?? "") ?? [];
  // Fragments may have different files of one name.
  const files = [...run.files.keys()].filter((file) => fileKey(run.files[file].name) === name);
  const file = files.find((it) => programWith([it, Number(number)], named)) ?? files[0];
  if (file !== undefined) {
    /** @type {import("./data.js").At} */
    const at = [file, Number(number)];
    const program = programWith(at, named) ?? named[0] ?? programWith(at) ?? run.programs[0];
    return { program, line: { at }, pc };
  }
  if (query.has("function"))
    return {
      program: named[0] ?? run.programs[0],
      line: { in: query.get("function") || null },
      pc,
    };
  return named.length > 0 ? { program: named[0], line: undefined, pc: undefined } : {};
}

/** What an address says. Whatever this run does not have is passed over. @param {string} hash @returns {Choice} */
export function fromAddress(hash) {
  const query = new URLSearchParams(hash.slice(1));
  const choice = { ...readTime(query), ...readCode(query) };
  const implied =
    ((choice.span ?? choice.view) && "timeline") ??
    (choice.node && "graph") ??
    (choice.program && "code") ??
    (choice.frame && "scene");
  return { ...choice, section: query.get("section") ?? implied };
}
