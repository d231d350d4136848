// What stopped the run.
import { faultingCode, goTo, lineLink, spanChoice } from "./choice.js";
import { run } from "./data.js";
import { button, h, quoted, section } from "./dom.js";
import { byteSize, count, hex, whole } from "./format.js";
import { spanPlace } from "./inspector.js";
import { faultView, racers } from "./spans.js";

/** @param {string} role @param {import("./data.js").Place} place */
function faultSide(role, { at, in: symbol, pc }) {
  const near = at ? run.files[at[0]].lines.filter(([number]) => Math.abs(number - at[1]) <= 2) : [];
  return h(
    "div",
    "side",
    h("p", "", `${role} `, at ? lineLink(at) : `pc ${hex(pc)}`, symbol && ` in ${symbol}`),
    near.length > 0 &&
      h(
        "pre",
        "",
        ...near.map(([number, text]) =>
          h("div", number === at?.[1] ? "guilty" : "", h("span", "number", String(number)), text),
        ),
      ),
  );
}

/** Leads to the faulting instruction, and to the transfers of a race. @param {import("./data.js").Fault} fault */
function evidence(fault) {
  const { instruction, place } = fault;
  const code = faultingCode();
  /** @param {string} words @param {string} label @param {() => void} action */
  const item = (words, label, action) =>
    h("li", "", `${words} `, button(label, action, { class: "link" }));
  return h(
    "ul",
    "evidence",
    instruction &&
      code &&
      item("The instruction:", `${hex(place.pc)} ${instruction.text}`, () => goTo("code", code)),
    ...racers.map((span) =>
      item(
        "A racing transfer:",
        [
          `${span.note.name} of ${byteSize(span.bytes ?? 0)} on SPU ${span.spu}`,
          `from cycle ${whole(span.start)}`,
          spanPlace(span),
        ]
          .filter(Boolean)
          .join(", "),
        () => goTo("timeline", { ...spanChoice(span), view: faultView(fault) }),
      ),
    ),
  );
}

export function faultSection() {
  const { fault, failure } = run;
  if (!fault)
    return failure === null ? null : section("fault", "Failure", [], h("pre", "message", failure));
  const when = `On SPU ${fault.spu}, at cycle ${whole(fault.cycle)}${fault.job ? `; ${fault.job}` : ""}.`;
  return section(
    "fault",
    "Fault",
    [],
    h("h3", "headline", fault.kind),
    h("p", "lead", ...quoted(fault.cause)),
    h(
      "div",
      "sides",
      faultSide("At", fault.place),
      fault.other && faultSide("The other side:", fault.other),
    ),
    evidence(fault),
    fault.help && h("p", "remedy", h("b", "", "The fix: "), ...quoted(fault.help)),
    h("p", "muted", when, fault.count > 1 && ` It is the first of ${count(fault.count, "fault")}.`),
    failure !== null && h("pre", "message", failure),
  );
}
