// Source and assembly, annotated with cycles.
import { classParts, legend, stackedBar } from "./bars.js";
import { choice, choose, faultingCode, onChoice, sectionShown } from "./choice.js";
import { best, busyCycles, run, sameLine, sum } from "./data.js";
import { button, fill, h, keyHelp, section } from "./dom.js";
import { baseName, count, lineName, percent, threeDigits, whole } from "./format.js";
import { Listing, sourceCell } from "./listing.js";
import { waitNote } from "./verdict.js";

/**
 * @typedef {import("./data.js").Line} Line
 * @typedef {import("./data.js").Instruction} Instruction
 */

/** @param {number} address */
const shortHex = (address) => address.toString(16).padStart(5, "0");

/** Whether an instruction belongs to a line, or to a function's code that has no line. @param {Instruction} instruction @param {Partial<Line>} line */
const belongsTo = ([, , , , , at, symbol], line) =>
  line.at ? sameLine(at, line.at) : !at && symbol === line.in;

/** @param {Line} line */
const chooseLine = (line) => choose({ line, pc: undefined });

/** @param {Instruction} instruction */
const chooseInstruction = ([pc, , , , , at, symbol]) => choose({ line: { at, in: symbol }, pc });

class CodeView {
  program = run.programs[0];
  file = -1;
  picker = h(
    "select",
    { "aria-label": "Fragment" },
    ...run.programs.map((program) =>
      h("option", "", `${program.name} (${percent(sum(program.cycles), busyCycles)})`),
    ),
  );
  summary = h("div", "summary");
  tabs = h("div", "tabs");
  details = h("div", { class: "details", "aria-live": "polite" });
  /** @type {Listing<Line>} */
  hotLines = new Listing("hot-lines", "The costliest lines", chooseLine);
  /** @type {Listing<string | null>} */
  functions = new Listing("functions", "Functions", (name) => {
    const hottest = best(
      this.program.instructions.filter((it) => it[6] === name),
      (it) => sum(it[4]),
    );
    if (hottest) chooseInstruction(hottest);
  });
  /** @type {Listing<Line>} */
  source = new Listing("source", "Source", chooseLine);
  /** @type {Listing<Instruction>} */
  assembly = new Listing("assembly", "Assembly", chooseInstruction);

  /** A row's share of the program, and its bar. @param {number[]} cycles @param {number} full */
  cost(cycles, full) {
    const total = sum(cycles);
    return [
      h("span", "share", total ? percent(total, sum(this.program.cycles)) : ""),
      total ? stackedBar(classParts(cycles), full) : h("span", "bar"),
    ];
  }

  /** @param {import("./data.js").Program} program */
  showProgram(program) {
    this.program = program;
    this.picker.selectedIndex = run.programs.indexOf(program);
    const [total, parts] = [sum(program.cycles), classParts(program.cycles)];
    fill(
      this.summary,
      h(
        "p",
        "",
        h("b", "", count(total, "cycle")),
        ` in ${count(program.jobs, "job")}`,
        program.unplaced > 0 &&
          h(
            "span",
            "muted",
            `; ${percent(program.unplaced, total)} is loading jobs, or belongs to no instruction`,
          ),
      ),
      stackedBar(parts, total),
      legend(parts),
    );
    /** @template T @param {T} item @param {string | null} name @param {number[]} cycles @param {{cycles: number[]}} top */
    const row = (item, name, cycles, top) => ({
      item,
      element: h(
        "div",
        "row",
        ...this.cost(cycles, sum(top.cycles)),
        h("span", "text", name ?? "(no name)"),
      ),
    });
    const { lines, functions } = program;
    this.hotLines.setRows(
      lines.slice(0, 50).map((it) => row(it, it.at ? lineName(it.at) : it.in, it.cycles, lines[0])),
    );
    this.functions.setRows(functions.map((it) => row(it.name, it.name, it.cycles, functions[0])));
    this.listInstructions();
    this.showFile(lines.find((line) => line.at)?.at?.[0] ?? -1);
  }

  showChosenLine() {
    const line = choice.line ?? best(this.program.lines, (it) => it.own);
    const instruction = this.program.instructions.find(([address]) => address === choice.pc);
    if (line) this.showLine(line, instruction);
    else fill(this.details);
  }

  listInstructions() {
    const { instructions } = this.program;
    const fault = faultingCode();
    const full = instructions.reduce((most, it) => Math.max(most, sum(it[4])), 0);
    this.assembly.setRows(
      instructions.flatMap((item, index) => {
        const [address, text, pipe, executions, cycles, , symbol, target] = item;
        const before = instructions[index - 1];
        const heading =
          symbol !== before?.[6] ? `${symbol ?? "(no name)"}:` : before[0] + 4 !== address && "⋯";
        const element = h(
          "div",
          fault?.program === this.program && fault.pc === address ? "row guilty" : "row",
          ...this.cost(cycles, full),
          h(
            "span",
            "each",
            executions ? threeDigits(Math.round((10 * sum(cycles)) / executions) / 10) : "",
          ),
          h("span", "number", shortHex(address)),
          h("span", "pipe", pipe === null ? "" : "eo"[pipe]),
          h(
            "span",
            "text",
            text,
            target !== null && h("span", "comment", `  → ${shortHex(target)}`),
          ),
        );
        return heading
          ? [{ element: h("div", "row label", heading) }, { item, element }]
          : [{ item, element }];
      }),
    );
  }

  /** @param {number} file -1 if the program has no lines. */
  showFile(file) {
    this.file = file;
    const { lines } = this.program;
    const files = new Set(lines.flatMap((line) => (line.at ? [line.at[0]] : [])));
    const hadFocus = this.tabs.contains(document.activeElement);
    fill(
      this.tabs,
      ...[...files].map((it) =>
        button(
          baseName(run.files[it].name),
          () => chooseLine(lines.find((line) => line.at?.[0] === it) ?? lines[0]),
          { title: run.files[it].name, "aria-pressed": String(it === file) },
        ),
      ),
    );
    if (hadFocus) this.tabs.querySelectorAll("button")[[...files].indexOf(file)]?.focus();
    if (file < 0)
      return this.source.setRows([
        { element: h("div", "row label", "This code has no line table.") },
      ]);

    const costs = new Map(
      lines.filter((line) => line.at?.[0] === file).map((line) => [line.at?.[1] ?? 0, line]),
    );
    const texts = new Map(run.files[file].lines);
    const numbers = [...new Set([...texts.keys(), ...costs.keys()])].sort((a, b) => a - b);
    this.source.setRows(
      numbers.flatMap((number, index) => {
        /** @type {Line} */
        const item = costs.get(number) ?? { at: [file, number], in: null, cycles: [], own: 0 };
        const element = h(
          "div",
          "row",
          ...this.cost(item.cycles, sum(lines[0]?.cycles ?? [])),
          h("span", "number", String(number)),
          sourceCell(texts.get(number) ?? "// the text of this line is not available"),
        );
        const follows = number === (numbers[index - 1] ?? 0) + 1;
        return follows
          ? [{ item, element }]
          : [{ element: h("div", "row label", "⋯") }, { item, element }];
      }),
    );
  }

  /** @param {Partial<Line>} wanted @param {Instruction} [instruction] */
  showLine(wanted, instruction) {
    const { program } = this;
    const line = program.lines.find((it) =>
      wanted.at ? sameLine(it.at, wanted.at) : !it.at && it.in === wanted.in,
    );
    if (wanted.at && wanted.at[0] !== this.file) this.showFile(wanted.at[0]);
    this.hotLines.find((it) => it === line);
    this.source.find((it) => sameLine(it.at, wanted.at ?? null));
    this.assembly.mark((it) => belongsTo(it, wanted));
    const cursor =
      instruction ??
      best(
        program.instructions.filter((it) => belongsTo(it, wanted)),
        (it) => sum(it[4]),
      );
    this.assembly.find((it) => it === cursor);
    this.functions.find((name) => name === (cursor ? cursor[6] : line?.in));

    const name = wanted.at ? lineName(wanted.at) : (wanted.in ?? "code without names");
    const waits = program.waits.filter((wait) => sameLine(wait.at, wanted.at ?? null));
    fill(
      this.details,
      h(
        "div",
        "",
        h(
          "p",
          "",
          h("b", "", name),
          line ? ` ${count(sum(line.cycles), "cycle")}` : " has no cycles",
          line && program.jobs > 1 && `, ${whole(sum(line.cycles) / program.jobs)} a job`,
        ),
        line && legend(classParts(line.cycles)),
        ...waits.slice(0, 4).map((wait) => waitNote(wait, program)),
      ),
      cursor &&
        h(
          "div",
          "",
          h(
            "p",
            "",
            h("b", "", `${shortHex(cursor[0])} ${cursor[1].split(" ")[0]}`),
            cursor[3]
              ? ` ran ${count(cursor[3], "time")}, for ${count(sum(cursor[4]), "cycle")}`
              : " was not completed",
          ),
          legend(classParts(cursor[4])),
        ),
    );
  }
}

export function codeSection() {
  if (run.programs.length === 0) return null;
  const code = new CodeView();
  /** @param {import("./dom.js").Child} heading @param {{element: HTMLElement}} listing */
  const pane = (heading, listing) =>
    h("div", "pane", h("div", "pane-head", heading), listing.element);
  const element = section(
    "code",
    "Code",
    [code.picker],
    code.summary,
    h(
      "div",
      "panes",
      h("div", "index", pane("Costliest lines", code.hotLines), pane("Functions", code.functions)),
      pane(code.tabs, code.source),
      pane("Share, cycles each, address, even or odd pipe", code.assembly),
    ),
    code.details,
    keyHelp(
      "`↑` `↓` move through a list. A line includes the library code that it calls. Only instructions that ran are listed.",
    ),
  );

  code.picker.addEventListener("change", () =>
    choose({ program: run.programs[code.picker.selectedIndex], line: undefined, pc: undefined }),
  );
  onChoice(["program"], () => code.showProgram(choice.program ?? run.programs[0]));
  onChoice(["program", "line", "pc"], () => code.showChosenLine());
  sectionShown.listen((id) => {
    if (id !== element.id || !choice.line) return;
    const listing = choice.line.at && choice.pc === undefined ? code.source : code.assembly;
    // On a narrow screen the panes lie below one another.
    listing.element.scrollIntoView({ block: "nearest" });
    listing.element.focus({ preventScroll: true });
  });
  return element;
}
