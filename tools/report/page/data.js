// The run, as the crate's `Report::html` writes it. Times are in cycles.

/**
 * @typedef {number[]} Cycles By the classes in `Machine.classes`, without the zeros at the end.
 * @typedef {{start: number, end: number}} Range
 * @typedef {[file: number, line: number]} At A line of one of `Run.files`.
 *
 * @typedef {object} Machine
 * @property {number} ghz
 * @property {boolean} checked
 * @property {number} cycles
 * @property {number} instructions
 * @property {number} transfers
 * @property {number} bytes
 * @property {string[]} classes
 * @property {Cycles[]} spus
 *
 * @typedef {{name: string, phrase: string, share: number}} Cause
 * @typedef {{cause: string, finding: string, change: string, mostSaved: number,
 *   fragment: string | null, file: string | null, line: number | null}} Advice
 * @typedef {{fragment: string, jobs: number, instances: number, columns: number[]}} StagePart
 *
 * @typedef {object} Verdict Its cycles are sums over the whole run.
 * @property {Cause} bound
 * @property {Cause[]} causes
 * @property {string | null} remedy If there is no advice against `bound`.
 * @property {Advice[]} advice
 * @property {string | null} note
 * @property {number} frames
 * @property {number} cycles
 * @property {number} withoutDmaWait
 * @property {number} totalWork
 * @property {number | null} criticalPath
 * @property {{label: string, color: string}[]} columns What a stage part's `columns` are.
 * @property {{name: string, cycles: number, idle: number, parts: StagePart[]}[]} stages
 * @property {{name: string, cycles: number}[]} ppuWork
 *
 * @typedef {{at: At | null, in: string | null, pc: number}} Place
 * @typedef {object} Fault
 * @property {string} kind
 * @property {string} cause
 * @property {string} help
 * @property {number} spu
 * @property {number} cycle
 * @property {number} stopped When the last SPU had stopped for it.
 * @property {string | null} job
 * @property {number} count
 * @property {Place} place
 * @property {Place | null} other
 * @property {{program: number, text: string} | null} instruction The one at `place`.
 *
 * @typedef {{index: number, name: string, start: number, end: number, busy: number,
 *   dmaWait: number}} Frame `busy` and `dmaWait` are summed over the SPUs.
 * @typedef {{count: number, total: number, budget: number, overBudget: number, perBar: number,
 *   bars: Frame[]}} Frames Each bar is the slowest of `perBar` frames.
 *
 * @typedef {{start: number, end: number, frame: Frame | null, gap: [number, number] | null,
 *   spans: string, graphs: string, criticalPath: number | null}} Excerpt
 * @typedef {{start: number, end: number, excerpts: Excerpt[],
 *   activity: {width: number, slices: number, rows: string}}} Timeline
 *
 * @typedef {{layers: string[], meshes: {name: string, data: string}[], shots: string,
 *   frames: (Frame | null)[], counters: {name: string, values: (number | null)[]}[]}} Scene
 *
 * @typedef {{at: At | null, in: string | null, cycles: Cycles, own: number}} Line `own` is
 *   the cycles that are not the job system's.
 * @typedef {[address: number, text: string, pipe: number | null, executions: number, cycles: Cycles,
 *   at: At | null, symbol: string | null, target: number | null]} Instruction
 * @typedef {{at: At | null, issuedAt: At | null, command: string | null, waits: number,
 *   cycles: number, bytes: number}} Wait
 * @typedef {{name: string, start: number, end: number}} Area
 * @typedef {{name: string, at: At | null, depth: number, cycles: Cycles, own: number}} Zone
 * @typedef {{name: string, at: At | null, isPlot: boolean, times: number, sum: number,
 *   least: number, most: number}} Counter
 *
 * @typedef {object} Program
 * @property {string} name
 * @property {number} jobs
 * @property {Cycles} cycles
 * @property {number} unplaced
 * @property {{name: string | null, cycles: Cycles}[]} functions The costliest first.
 * @property {Line[]} lines The costliest first.
 * @property {Instruction[]} instructions Those that ran, in address order.
 * @property {Wait[]} waits The costliest first.
 * @property {Zone[]} zones Each is followed by those within it.
 * @property {Counter[]} counters
 * @property {Area[]} areas
 * @property {Area[]} symbols
 *
 * @typedef {object} Run
 * @property {string} title
 * @property {string | null} about
 * @property {string | null} outcome
 * @property {string | null} failure
 * @property {Fault | null} fault
 * @property {Machine} machine
 * @property {Verdict | null} verdict
 * @property {Frames} frames
 * @property {Scene | null} scene
 * @property {Timeline} timeline
 * @property {Program[]} programs The costliest first.
 * @property {{name: string, lines: [number, string][]}[]} files
 * @property {Record<string, string[]>} leftOut By section.
 */

/** @type {Run} */
export const run = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The value that `share` of them lie below. @param {number[]} values @param {number} share */
export const quantile = (values, share) =>
  Float64Array.from(values).sort()[Math.round(share * (values.length - 1))] ?? 0;

/** @param {Range} range */
export const extent = (range) => range.end - range.start;

/** @param {Range} range */
export const middleOf = (range) => (range.start + range.end) / 2;

/** How far a cycle is from a range. @param {Range} range @param {number} cycle */
export const distanceTo = (range, cycle) => Math.max(range.start - cycle, cycle - range.end, 0);

/** @param {At | null} a @param {At | null} b */
export const sameLine = (a, b) => a !== null && b !== null && a[0] === b[0] && a[1] === b[1];

/** @param {At | null} at */
export const sourceText = (at) =>
  (at && run.files[at[0]].lines.find((row) => row[0] === at[1])?.[1]) ?? "";

/** The first of these programs that has run a line. @param {At} at */
export const programWith = (at, programs = run.programs) =>
  programs.find((program) => program.lines.some((line) => sameLine(line.at, at)));

/**
 * A line that has run, with its program.
 * @param {string | null} file @param {number | null} number @param {string | null} [fragment] Is tried first.
 */
export function findLine(file, number, fragment) {
  for (const program of [...run.programs.filter((it) => it.name === fragment), ...run.programs]) {
    const line = program.lines.find(
      ({ at }) => at?.[1] === number && run.files[at[0]].name === file,
    );
    if (line) return { program, line };
  }
}

/**
 * The first item with the highest score.
 * @template T @param {Iterable<T>} items @param {(item: T) => number} score
 */
export function best(items, score) {
  let [found, highest] = [/** @type {T | undefined} */ (undefined), -Infinity];
  for (const item of items) {
    const value = score(item);
    if (value > highest) [found, highest] = [item, value];
  }
  return found;
}

const mentionedFrames = [
  ...(run.scene?.frames ?? []),
  ...run.timeline.excerpts.map((excerpt) => excerpt.frame),
  ...run.frames.bars,
].filter((frame) => frame !== null);
/** The frames that any section has kept, in order. */
export const knownFrames = [...new Map(mentionedFrames.map((it) => [it.index, it])).values()].sort(
  (a, b) => a.index - b.index,
);

/** @param {number} cycle */
export const frameAt = (cycle) => knownFrames.find((it) => it.start <= cycle && cycle <= it.end);

export const slowestFrame = best(run.frames.bars, extent);
/** The cycles of all programs. */
export const busyCycles = sum(run.programs.map((program) => sum(program.cycles)));
