// Says what a span of the timeline is.
import { swatch } from "./bars.js";
import { codeOf, goTo, lineLink } from "./choice.js";
import { extent } from "./data.js";
import { button, h, quoted } from "./dom.js";
import { baseName, byteSize, count, duration, hex, whole } from "./format.js";

/** @param {import("./spans.js").Span} span */
export const spanSummary = (span) =>
  `${span.note.title}${span.bytes === undefined ? "" : ` of ${byteSize(span.bytes)}`}: ` +
  (span.isCutShort
    ? "still in flight at the fault"
    : `${count(extent(span), "cycle")} (${duration(extent(span))})`);

/** @param {import("./spans.js").Span} span */
export const spanPlace = ({ note }) =>
  note.line > 0 ? `${baseName(note.file)}:${note.line}` : null;

/** @param {import("./spans.js").Span} span */
export function spanDetails(span) {
  const { note, node, dma, partner, tags = 0 } = span;
  /** @param {string} words @param {import("./spans.js").Span} of */
  function place(words, of) {
    const code = codeOf(of);
    return (
      spanPlace(of) &&
      h(
        "span",
        "",
        `${words} `,
        code?.line.at ? lineLink(code.line.at, code.program) : spanPlace(of),
      )
    );
  }
  const tagNumbers = [...Array(32).keys()].filter((tag) => (tags >>> tag) & 1);
  const facts = [
    span.isRacing && "a side of the race",
    span.why && h("span", "", ...quoted(span.why)),
    span.isCritical && "on the critical path",
    node && button(`${node.name} in the graph`, () => goTo("graph"), { class: "link" }),
    `from cycle ${whole(span.start)}`,
    span.label,
    place(dma ? "issued at" : "at", span),
    dma && `tag ${dma.tag}`,
    dma && `main memory ${hex(dma.ea)}, local store ${hex(dma.ls)}`,
    dma && dma.elements > 1 && count(dma.elements, "element"),
    dma &&
      partner &&
      extent(partner) > 0 &&
      `the SPU waited ${count(extent(partner), "cycle")} for it`,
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
