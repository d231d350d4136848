// The zones and counters that the fragments mark.
import { classParts, stackedBar } from "./bars.js";
import { lineLink } from "./choice.js";
import { run, sum } from "./data.js";
import { h, section } from "./dom.js";
import { percent, threeDigits } from "./format.js";
import { cell } from "./table.js";

/** @typedef {import("./data.js").Program} Program */

const perFrame = run.frames.count > 0 ? " a frame" : "";

/** A total of the run, as its part of the mean frame. @param {number} total */
const eachFrame = (total) => threeDigits(total / (run.frames.count || 1));

/**
 * A table with a row for each mark, under the name of its fragment.
 * @template {import("./data.js").Zone | import("./data.js").Counter} T
 * @param {string} noun @param {string[]} labels
 * @param {(program: Program) => T[]} marksOf
 * @param {(mark: T, program: Program) => (string | HTMLElement)[]} figuresOf One for each label.
 */
function markTable(noun, labels, marksOf, figuresOf) {
  const programs = run.programs.filter((program) => marksOf(program).length > 0);
  if (programs.length === 0) return null;
  /** @param {T} mark @param {Program} program */
  const row = (mark, program) =>
    h(
      "tr",
      "part",
      h(
        "th",
        { scope: "row", style: `text-indent: ${"depth" in mark ? mark.depth : 0}em` },
        mark.name,
      ),
      h("td", "", mark.at && lineLink(mark.at, program)),
      ...figuresOf(mark, program).map((figure, i) =>
        typeof figure === "string" ? cell(figure, labels[i]) : h("td", "split", figure),
      ),
    );
  const headings = [noun, "Line", ...labels];
  return h(
    "table",
    "stages",
    h("tr", "headings", ...headings.map((text) => h("th", { scope: "col" }, text))),
    ...programs.flatMap((program) => [
      h("tr", "stage", h("th", { scope: "row", colspan: headings.length }, program.name)),
      ...marksOf(program).map((mark) => row(mark, program)),
    ]),
  );
}

export function marksSection() {
  const zones = markTable(
    "Zone",
    [`Cycles${perFrame}`, "Share", "Own", "By class"],
    (program) => program.zones,
    ({ cycles, own }, program) => [
      eachFrame(sum(cycles)),
      percent(sum(cycles), sum(program.cycles)),
      percent(own, sum(program.cycles)),
      stackedBar(classParts(cycles), sum(program.cycles)),
    ],
  );
  const counters = markTable(
    "Counter",
    [`Sum${perFrame}`, `Times${perFrame}`, "Least", "Mean", "Most"],
    (program) => program.counters,
    (it) => [
      it.isPlot ? "" : eachFrame(it.sum),
      eachFrame(it.times),
      ...[it.least, it.sum / it.times, it.most].map(threeDigits),
    ],
  );
  if (!zones && !counters) return null;
  return section("zones", "Zones", [], zones, counters);
}
