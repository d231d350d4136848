// Says what a span of the timeline is.
import { swatch } from "./bars.js";
import { extent, run } from "./data.js";
import { h } from "./dom.js";
import { baseName, byteSize, count, duration, hex, whole } from "./format.js";
import { lineChosen, lineLink } from "./links.js";

/** @param {import("./spans.js").Span} span */
export const spanSummary = (span) =>
  `${span.note.title}${span.bytes === undefined ? "" : ` of ${byteSize(span.bytes)}`}: ` +
  `${count(extent(span), "cycle")} (${duration(extent(span))})`;

/** @param {import("./spans.js").Span} span */
export const spanPlace = ({ note }) =>
  note.line > 0 ? `${baseName(note.file)}:${note.line}` : null;

/**
 * Where the Code section has a span's line.
 * @param {import("./spans.js").Span} span @param {string | undefined} job The name of its job.
 */
function codeOf({ note }, job) {
  const programs = [...run.programs.filter((program) => program.name === job), ...run.programs];
  for (const program of programs) {
    const line = program.lines.find(
      ({ at }) => at?.[1] === note.line && run.files[at[0]].name === note.file,
    );
    if (line?.at) return { program, line, at: line.at };
  }
}

/** @param {import("./spans.js").Span} span @param {string | undefined} job */
export function showSource(span, job) {
  const code = codeOf(span, job);
  if (code) lineChosen.send(code);
}

/** @param {import("./spans.js").Span} span @param {string | undefined} job */
export function spanDetails(span, job) {
  const { note, dma, partner, tags = 0 } = span;
  /** @param {string} words @param {import("./spans.js").Span} of */
  function place(words, of) {
    const code = codeOf(of, job);
    return (
      spanPlace(of) &&
      h("span", "", `${words} `, code ? lineLink(code.at, code.program) : spanPlace(of))
    );
  }
  const tagNumbers = [...Array(32).keys()].filter((tag) => (tags >>> tag) & 1);
  const facts = [
    `from cycle ${whole(span.start)}`,
    span.label,
    place(dma ? "issued at" : "at", span),
    dma && `tag ${dma.tag}`,
    dma && `main memory ${hex(dma.ea)}, local store ${hex(dma.ls)}`,
    dma && dma.elements > 1 && count(dma.elements, "element"),
    dma && partner && `the SPU waited ${count(extent(partner), "cycle")} for it`,
    tagNumbers.length > 0 &&
      (tagNumbers.length === 32 ? "for all tags" : `for tag ${tagNumbers.join(", ")}`),
    !dma && partner && `ended by a ${partner.note.name} of ${byteSize(partner.bytes ?? 0)}`,
    !dma && partner && place("issued at", partner),
  ];
  return [
    h("b", "", swatch(note.color), spanSummary(span)),
    ...facts.map((fact) => (fact ? h("span", "", fact) : null)),
  ];
}
