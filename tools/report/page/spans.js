// The timeline's data: averages for the whole run, and single spans where they were kept.
import { best, distanceTo, knownFrames, run } from "./data.js";
import { className } from "./format.js";
import { nodesOf } from "./nodes.js";
import { Packed } from "./packed.js";

/**
 * @typedef {object} Note What many spans have in common.
 * @property {string} kind `frame`; `work` or `idle` for the PPU; `job`, `zone`, `upload`, `transfer`, `wait` or `gap`.
 * @property {string} name
 * @property {string} file
 * @property {number} line 0 if there is none.
 * @property {string} color
 * @property {string} title
 *
 * @typedef {object} Span
 * @property {Note} note
 * @property {number} spu
 * @property {number} start
 * @property {number} end
 * @property {string} [label] Of a job.
 * @property {import("./nodes.js").GraphNode} [node] That of a job, or the one that a gap waited for.
 * @property {boolean} [isCritical] Whether this job is on its graph's critical path.
 * @property {string} [why] Why a gap had to wait for what its note names.
 * @property {number} [bytes]
 * @property {{elements: number, tag: number, ea: number, ls: number}} [dma]
 * @property {boolean} [isRacing] Whether this transfer is a side of the fault.
 * @property {boolean} [isCutShort] Whether the fault has stopped this transfer.
 * @property {number} [tags] The mask that a wait is for.
 * @property {Span} [partner] The transfer that ended a wait, or the wait that a transfer ended.
 *
 * @typedef {Span[]} Track In order, without overlap.
 * @typedef {{jobs: Track, zones: Track[], stalls: Track, slots: Track[]}} SpuTracks
 */

/** The cycles by which a racing transfer that is still in flight is drawn past the fault. */
const IN_FLIGHT = 32;

/** @param {Packed} packed @returns {Note} */
function readNote(packed) {
  const [kind, name, file, line] = [packed.text(), packed.text(), packed.text(), packed.number()];
  const direction = name.startsWith("get") ? "get" : "put";
  const color =
    {
      work: "ppu",
      idle: "lane",
      job: "job",
      zone: "zone",
      gap: "idle",
      upload: "upload",
      transfer: direction,
    }[kind] ?? name;
  const wait = name.endsWith("wait") || name === "queue_full" ? className(name) : `${name} wait`;
  return {
    kind,
    name,
    file,
    line,
    color,
    title: { idle: `wait for ${name}`, gap: `idle, waiting for ${name}`, wait }[kind] ?? name,
  };
}

/** Reads what `src/timeline/excerpt.rs` writes. @param {import("./data.js").Excerpt} excerpt @param {Track} ppu @param {SpuTracks[]} spus */
function readExcerpt(excerpt, ppu, spus) {
  const packed = new Packed(excerpt.spans);
  /** @type {Note[]} */
  const notes = [];
  /** Each SPU's last transfer that it was waiting for. @type {(Span | undefined)[]} */
  const awaited = [];
  const nodes = nodesOf(excerpt);
  /** @type {string[]} */
  const whys = [];
  /** @param {Span} span */
  function readRole(span) {
    const role = packed.number();
    span.node = nodes[(role >> 1) - 1];
    if (role & 1)
      Object.assign(span, { isCritical: true, note: { ...span.note, color: "on-path" } });
  }
  for (let end = excerpt.start; !packed.done;) {
    const note = (notes[packed.number()] ??= readNote(packed));
    const spu = packed.number();
    end += packed.signed();
    /** @type {Span} */
    const span = { note, spu, start: end - packed.number(), end };
    let track = spus[spu].stalls;
    if (note.kind === "job") {
      readRole(span);
      span.label = packed.text();
      track = spus[spu].jobs;
    } else if (note.kind === "gap") {
      readRole(span);
      span.why = packed.sharedText(whys);
    } else if (note.kind === "zone") {
      track = spus[spu].zones[packed.number()] ??= [];
    } else if (note.kind === "upload") {
      span.bytes = packed.number();
    } else if (note.kind === "transfer") {
      const slot = packed.number();
      span.bytes = packed.number();
      span.dma = {
        elements: packed.number(),
        tag: packed.number(),
        ea: packed.number(),
        ls: packed.number(),
      };
      if (slot & 1) awaited[spu] = span;
      if (slot & 2) Object.assign(span, { isRacing: true, note: { ...note, color: "bad" } });
      span.isCutShort = Boolean(slot & 4);
      // It may have been issued in the very cycle of the fault.
      if (span.isRacing && span.isCutShort) span.end += IN_FLIGHT;
      track = spus[spu].slots[slot >> 3] ??= [];
    } else if (note.kind === "wait") {
      span.tags = packed.number();
      const transfer = awaited[spu];
      // Just after a gap, the transfer may be missing.
      if (packed.number() && transfer && transfer.end >= span.start)
        [span.partner, transfer.partner] = [transfer, span];
    } else {
      if (note.kind === "work") readRole(span);
      track = ppu;
    }
    if (track === ppu || span.isRacing || endAtFault(span)) track.push(span);
  }
}

/**
 * SPUs run on until a fault is found, which for a race between jobs is when all have ended. This cuts
 * an SPU's span off at the fault, and says whether any of it is left.
 * @param {Span} span
 */
function endAtFault(span) {
  const { fault } = run;
  if (!fault || span.end <= fault.cycle || span.end > fault.stopped) return true;
  span.end = Math.max(span.start, fault.cycle);
  return span.start < span.end;
}

/** @param {import("./data.js").Frame} frame @returns {Span} */
const frameSpan = ({ name, start, end }) => ({
  note: { kind: "frame", name, title: name, file: "", line: 0, color: "lane" },
  spu: 0,
  start,
  end,
});

function readTracks() {
  /** @type {Track} */
  const ppu = [];
  /** @type {SpuTracks[]} */
  const spus = run.machine.spus.map(() => ({ jobs: [], zones: [], stalls: [], slots: [] }));
  for (const excerpt of run.timeline.excerpts) readExcerpt(excerpt, ppu, spus);
  for (const spu of spus) {
    spu.zones = spu.zones.filter(Boolean);
    spu.slots = spu.slots.filter(Boolean);
  }
  return { frames: knownFrames.map(frameSpan), ppu, spus };
}

export const tracks = readTracks();
export const allTracks = [
  tracks.frames,
  tracks.ppu,
  ...tracks.spus.flatMap((spu) => [spu.jobs, ...spu.zones, spu.stalls, ...spu.slots]),
];
for (const track of allTracks) track.sort((a, b) => a.end - b.end);

/** The transfers of the fault, the earlier first. */
export const racers = allTracks
  .flatMap((track) => track.filter((span) => span.isRacing))
  .sort((a, b) => a.start - b.start);

/** All that the timeline can show. */
export const wholeRun = {
  start: run.timeline.start,
  end: Math.max(run.timeline.end, ...racers.map((racer) => racer.end)),
};

/** The cycles that lead up to a fault, with its transfers. @param {import("./data.js").Fault} fault */
export function faultView({ spu, cycle }) {
  const job = nearestSpan(tracks.spus[spu].jobs, cycle);
  const start = Math.min(racers[0]?.start ?? job?.start ?? run.timeline.start, cycle);
  const end = Math.max(cycle, ...racers.map((racer) => racer.end));
  const margin = (end - start) / 4;
  return { start: Math.max(start - margin, 0), end: end + margin };
}

/** The index of the first span that ends at or after `cycle`. @param {{end: number}[]} track @param {number} cycle */
export function firstFrom(track, cycle) {
  let [low, high] = [0, track.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (track[middle].end < cycle) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Track} track @param {number} cycle */
export function nearestSpan(track, cycle) {
  const next = firstFrom(track, cycle);
  return best(track.slice(Math.max(next - 1, 0), next + 1), (span) => -distanceTo(span, cycle));
}

/** The job that a span lies in. @param {Span} span */
export const jobOf = (span) => nearestSpan(tracks.spus[span.spu].jobs, span.start);

/** The SPUs' idle gaps that reach into a range. @param {import("./data.js").Range} range */
export const gapsWithin = ({ start, end }) =>
  tracks.spus.flatMap(({ stalls }) =>
    stalls
      .slice(firstFrom(stalls, start + 1), firstFrom(stalls, end) + 1)
      .filter((span) => span.note.kind === "gap" && span.start < end),
  );

/** The stretches of time in which every span was kept. */
export const detailed = run.timeline.excerpts
  .flatMap(({ start, end, gap }) =>
    gap
      ? [
          { start, end: gap[0] },
          { start: gap[1], end },
        ]
      : [{ start, end }],
  )
  .filter((range) => range.end > range.start);

/** Reads what `src/timeline/activity.rs` writes: shares of each slice, but for `bytes`. */
export function readActivity() {
  const { slices, rows } = run.timeline.activity;
  const packed = new Packed(rows);
  const row = (full = 127) => Float32Array.from({ length: slices }, () => packed.number() / full);
  const [bytes, ppu] = [row(1), row()];
  return {
    bytes,
    ppu,
    spus: run.machine.spus.map(() => ({ busy: row(), dmaWait: row(), otherWait: row() })),
  };
}

/** A row's mean between two times. @param {Float32Array} row @param {number} from @param {number} to */
export function meanOf(row, from, to) {
  const { start, activity } = run.timeline;
  const [first, last] = [(from - start) / activity.width, (to - start) / activity.width];
  let total = 0;
  for (let slice = Math.max(0, Math.floor(first)); slice < Math.min(last, row.length); slice++) {
    total += row[slice] * (Math.min(slice + 1, last) - Math.max(slice, first));
  }
  return total / (last - first);
}
