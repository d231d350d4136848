// The local store's map.
import { swatch } from "./bars.js";
import { choice, choose, onChoice } from "./choice.js";
import { extent, run } from "./data.js";
import { button, fill, h, section } from "./dom.js";
import { byteSize, hex, percent } from "./format.js";
import { seriesColor } from "./theme.js";

/** @typedef {import("./data.js").Area} Area */

const STORE_SIZE = 256 * 1024;
const UNUSED = "unused";
const areaNames = [
  ...new Set(run.programs.flatMap((program) => program.areas.map((area) => area.name))),
];

/** @param {Area} area */
const areaColor = ({ name }) => (name === UNUSED ? "lane" : seriesColor(areaNames.indexOf(name)));

/** The areas, with what lies between them unless that is only padding. @param {Area[]} areas */
function withGaps(areas) {
  const edges = [0, ...areas.flatMap(({ start, end }) => [start, end]), STORE_SIZE];
  const gaps = [...areas, null].map((_, i) => ({
    name: UNUSED,
    start: edges[2 * i],
    end: edges[2 * i + 1],
  }));
  return [...areas, ...gaps.filter((gap) => extent(gap) >= 128)].sort((a, b) => a.start - b.start);
}

/** @param {Area[]} areas */
const storeMap = (areas) =>
  h(
    "div",
    "map",
    ...areas.map((area) =>
      h(
        "span",
        {
          class: area.name === UNUSED ? "unused" : "",
          title: `${area.name}: ${byteSize(extent(area))} at ${hex(area.start)}`,
          style: `left: ${(100 * area.start) / STORE_SIZE}%; width: ${(100 * extent(area)) / STORE_SIZE}%; background: var(--${areaColor(area)})`,
        },
        extent(area) > STORE_SIZE / 14 && area.name,
      ),
    ),
  );

/** @param {string} heading @param {Area[]} areas @param {boolean} hasColors */
const areaTable = (heading, areas, hasColors) =>
  h(
    "table",
    "",
    h(
      "tr",
      "",
      ...[heading, "From", "To", "Size", "Share"].map((text) => h("th", { scope: "col" }, text)),
    ),
    ...areas.map((area) =>
      h(
        "tr",
        "",
        h("td", "", hasColors && swatch(areaColor(area)), area.name),
        ...[
          hex(area.start),
          hex(area.end),
          byteSize(extent(area)),
          percent(extent(area), STORE_SIZE),
        ].map((text) => h("td", "", text)),
      ),
    ),
  );

export function storeSection() {
  if (run.programs.length === 0) return null;
  const tables = h("div", "columns");
  const buttons = run.programs.map((program) =>
    button(program.name, () => choose({ program, line: undefined, pc: undefined })),
  );
  onChoice(["program"], () => {
    const { program = run.programs[0] } = choice;
    buttons.forEach((it, index) => (it.ariaPressed = String(run.programs[index] === program)));
    fill(
      tables,
      areaTable("Area", withGaps(program.areas), true),
      program.symbols.length > 0 && areaTable("Largest symbols", program.symbols, false),
    );
  });
  return section(
    "store",
    "Local store",
    [h("span", "status", "256 KiB, as each fragment’s first job had it")],
    h(
      "div",
      "maps",
      ...run.programs.flatMap((program, index) => [
        buttons[index],
        storeMap(withGaps(program.areas)),
      ]),
    ),
    tables,
  );
}
