// The verdict's table: the mean frame by stage and update type.
import { stackedBar, swatch } from "./bars.js";
import { goTo } from "./choice.js";
import { run, sum } from "./data.js";
import { button, h } from "./dom.js";
import { duration, percent, threeDigits } from "./format.js";

/** @param {string} text @param {string} label Stands before it where there is no room for columns. */
export const cell = (text, label) => h("td", text ? { "data-label": label } : "", text);

/** @param {import("./data.js").StagePart} part @param {import("./data.js").Verdict} verdict */
function partRow({ fragment, jobs, instances, columns }, verdict) {
  const program = run.programs.find((it) => it.name === fragment);
  const showCode = () => goTo("code", { program, line: undefined, pc: undefined });
  /** @param {number} cycles */
  const each = (cycles) =>
    instances ? threeDigits(Math.round((10 * cycles) / instances) / 10) : "";
  const parts = verdict.columns.map((column, i) => ({ ...column, value: columns[i] }));
  const frames = verdict.frames || 1;
  return h(
    "tr",
    "part",
    h("th", { scope: "row" }, program ? button(fragment, showCode, { class: "link" }) : fragment),
    h("td", { colspan: 2, class: "split" }, stackedBar(parts, sum(columns))),
    cell(threeDigits(jobs / frames), "jobs"),
    cell(instances ? threeDigits(instances / frames) : "", "instances"),
    cell(each(sum(columns)), "cycles each"),
    ...parts.map((part) => cell(each(part.value), part.label)),
  );
}

/** Nothing for a stand-alone program. @param {import("./data.js").Verdict} verdict */
export function stageTable(verdict) {
  if (verdict.stages.length === 0) return null;
  /** @param {string} name @param {number} cycles @param {string} idle */
  const stageRow = (name, cycles, idle) =>
    h(
      "tr",
      "stage",
      h("th", { scope: "row" }, name),
      cell(duration(cycles / (verdict.frames || 1)), "takes"),
      cell(idle, "SPUs idle"),
      h("td", { colspan: 3 + verdict.columns.length }),
    );
  const headings = ["Stage, update type", "Time", "SPUs idle", "Jobs", "Instances", "Cycles each"];
  return h(
    "table",
    "stages",
    h("caption", "", verdict.frames ? "The mean frame, by stage" : "The run, by stage"),
    h(
      "tr",
      "headings",
      ...headings.map((text) => h("th", { scope: "col" }, text)),
      ...verdict.columns.map((it) => h("th", { scope: "col" }, swatch(it.color), it.label)),
    ),
    ...verdict.stages.flatMap(({ name, cycles, idle, parts }) => {
      const all = cycles * run.machine.spus.length;
      return [
        stageRow(name, cycles, percent(Math.min(idle, all), all)),
        ...parts.map((part) => partRow(part, verdict)),
      ];
    }),
    ...verdict.ppuWork.map(({ name, cycles }) => stageRow(`PPU: ${name}`, cycles, "")),
  );
}
