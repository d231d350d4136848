// What bounds the run, and where to start.
import { classParts, legend, stackedBar } from "./bars.js";
import { goTo, lineLink } from "./choice.js";
import {
  busyCycles,
  extent,
  findLine,
  run,
  sameLine,
  slowestFrame,
  sourceText,
  sum,
} from "./data.js";
import { button, h, quoted, section } from "./dom.js";
import { byteSize, count, duration, lineName, percent, threeDigits } from "./format.js";
import { stageTable } from "./table.js";

/** Any more pieces of advice are folded away. */
const OPEN_ADVICE = 3;

/** @param {string} label @param {string} value @param {string} note */
const tile = (label, value, note, className = "") =>
  h(
    "div",
    `tile ${className}`,
    h("dt", "", label),
    h("dd", "value", value),
    h("dd", "muted", note),
  );

function timeTiles() {
  const { frames, machine, verdict } = run;
  const tiles = [];
  if (slowestFrame) {
    const worst = extent(slowestFrame);
    const over = `in the slowest frame${frames.overBudget ? `; ${count(frames.overBudget, "frame")} over it` : ""}`;
    tiles.push(
      tile("Mean frame", duration(frames.total / frames.count), `slowest ${duration(worst)}`),
    );
    tiles.push(
      tile(
        `Budget of ${duration(frames.budget)}`,
        percent(worst, frames.budget),
        over,
        frames.overBudget ? "bad" : "",
      ),
    );
  } else {
    tiles.push(tile("Elapsed", duration(machine.cycles), count(machine.cycles, "cycle")));
  }
  if (verdict && verdict.withoutDmaWait > 0) {
    const gain = verdict.cycles / verdict.withoutDmaWait;
    const time = frames.count ? frames.total / frames.count / gain : verdict.withoutDmaWait;
    tiles.push(tile("With no DMA wait", duration(time), `${gain.toFixed(2)}× as fast`));
  }
  if (verdict && verdict.criticalPath !== null) {
    /** @param {string} label @param {number} cycles @param {string} limit */
    const bound = (label, cycles, limit) =>
      tile(
        label,
        duration(cycles / (verdict.frames || 1)),
        `${percent(cycles, verdict.cycles)}; ${limit}`,
      );
    tiles.push(
      bound("Total work", verdict.totalWork, "the best that any order could do"),
      bound("Critical path", verdict.criticalPath, "the best that more SPUs could do"),
    );
  }
  const rate = machine.cycles ? (machine.bytes / machine.cycles) * machine.ghz : 0;
  tiles.push(
    tile(
      "DMA",
      `${threeDigits(rate)} GB/s`,
      `${byteSize(machine.bytes)} in ${count(machine.transfers, "transfer")}`,
    ),
  );
  return h("dl", "tiles", ...tiles);
}

/**
 * What a line waits for.
 * @param {import("./data.js").Wait} wait @param {import("./data.js").Program} program
 */
export function waitNote({ waits, cycles, command, bytes, issuedAt }, program) {
  return h(
    "p",
    "wait",
    `${count(waits, "wait")} of ${count(cycles / waits, "cycle")} each`,
    command && ` for a ${command} of ${byteSize(bytes / waits)}`,
    issuedAt && " issued at ",
    issuedAt && lineLink(issuedAt, program),
  );
}

function costliestLines() {
  const lines = run.programs.flatMap((program) =>
    program.lines.filter((line) => line.own > 0).map((line) => ({ program, line })),
  );
  lines.sort((a, b) => b.line.own - a.line.own);
  const full = Math.max(...lines.slice(0, 3).map(({ line }) => sum(line.cycles)));
  if (lines.length === 0) return null;
  return h(
    "div",
    "",
    h("h3", "", "The costliest lines of your own"),
    h(
      "ol",
      "hot",
      ...lines.slice(0, 3).map(({ program, line }) => {
        const name = line.at ? lineName(line.at) : (line.in ?? "code without names");
        const wait = program.waits.find((it) => sameLine(it.at, line.at));
        return h(
          "li",
          "",
          h(
            "div",
            "head",
            h("b", { title: "Share of the cycles in jobs" }, percent(line.own, busyCycles)),
            button(name, () => goTo("code", { program, line, pc: undefined }), { class: "link" }),
            run.programs.length > 1 && h("span", "muted", program.name),
            stackedBar(classParts(line.cycles), full),
          ),
          h("code", "", sourceText(line.at).trim()),
          wait && waitNote(wait, program),
        );
      }),
    ),
  );
}

/** @param {import("./data.js").Advice} advice @param {import("./data.js").Verdict} verdict */
function adviceItem({ cause, finding, change, mostSaved, fragment, file, line }, verdict) {
  const saved = verdict.frames
    ? `${duration(mostSaved / verdict.frames)} a frame`
    : count(mostSaved, "cycle");
  const code = findLine(file, line, fragment);
  return h(
    "div",
    { class: "remedy advice", style: `border-color: var(--${cause})` },
    h("b", "", `To save up to ${saved} (${percent(mostSaved, verdict.cycles)}) `),
    code?.line.at && lineLink(code.line.at, code.program),
    h("p", "", ...quoted(finding)),
    h("p", "", ...quoted(change)),
  );
}

/** @param {import("./data.js").Verdict} verdict */
function adviceList(verdict) {
  const items = verdict.advice.map((advice) => adviceItem(advice, verdict));
  const folded = items.slice(OPEN_ADVICE);
  return h(
    "div",
    "remedies",
    verdict.remedy && h("p", "remedy", h("b", "", "The usual remedy: "), ...quoted(verdict.remedy)),
    ...items.slice(0, OPEN_ADVICE),
    folded.length > 0 &&
      h("details", "", h("summary", "", `${folded.length} more`), h("div", "remedies", ...folded)),
  );
}

export function verdictSection() {
  const { verdict } = run;
  if (run.machine.cycles === 0)
    return section("verdict", "Verdict", [], h("p", "lead", "No simulated time has passed."));
  if (!verdict) {
    const why =
      "The profile was off, so there is no verdict and no code. Turn it on with `Config::profile(true)`.";
    return section("verdict", "Verdict", [], h("p", "lead", ...quoted(why)), timeTiles());
  }
  const parts = verdict.causes.map((cause) => ({
    color: cause.name,
    label: cause.phrase,
    value: cause.share,
  }));
  return section(
    "verdict",
    run.fault ? "Verdict, up to the fault" : "Verdict",
    [],
    h(
      "div",
      "columns",
      h(
        "div",
        "",
        h("h3", "headline", `Bound by ${verdict.bound.phrase}`),
        h(
          "div",
          "causes",
          stackedBar(parts, 1),
          legend(parts),
          parts.some((part) => part.value > verdict.bound.share) &&
            h("p", "status", "DMA latency and bandwidth count together against the other causes."),
        ),
        verdict.note && h("p", "note", ...quoted(verdict.note)),
        costliestLines(),
      ),
      adviceList(verdict),
    ),
    stageTable(verdict),
    timeTiles(),
  );
}
