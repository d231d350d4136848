// What stopped the run.
import { run } from "./data.js";
import { h, quoted, section } from "./dom.js";
import { count, hex, whole } from "./format.js";
import { lineLink } from "./links.js";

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
        { tabindex: 0 },
        ...near.map(([number, text]) =>
          h("div", number === at?.[1] ? "guilty" : "", h("span", "number", String(number)), text),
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
    fault.help && h("p", "remedy", h("b", "", "Fix "), ...quoted(fault.help)),
    h("p", "muted", when, fault.count > 1 && ` It is the first of ${count(fault.count, "fault")}.`),
    failure !== null && h("pre", "message", failure),
  );
}
