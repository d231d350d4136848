// Lays the timeline's lanes out, and paints them.
import { best, clamp, extent, run } from "./data.js";
import { duration, roundUp, threeDigits } from "./format.js";
import { detailed, firstFrom, meanOf, racers, readActivity, tracks, wholeRun } from "./spans.js";
import { box, caption, color } from "./theme.js";

/**
 * @typedef {import("./spans.js").Span} Span
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./data.js").Range} Range
 * @typedef {[color: string, rows: Float32Array[]]} Average A colour as high as the rows' sum.
 *
 * @typedef {object} Lane
 * @property {number} y
 * @property {number} height
 * @property {import("./spans.js").Track} track
 * @property {string} [name]
 * @property {import("./spans.js").Track} [under] The jobs that a lane of stalls lies on.
 * @property {Average[]} [averages] From back to front.
 */

export const GUTTER = 64;
export const OVERVIEW = 34;
const AXIS = OVERVIEW + 18;
/** An excerpt that is narrower than this shows averages. */
const MIN_DETAIL_PIXELS = 24;

export class Lanes {
  /** @type {Lane[]} */
  lanes = [];
  activity = readActivity();
  height = AXIS + 12;

  constructor() {
    const { frames, ppu, spus } = tracks;
    if (frames.length > 0) this.add({ name: "Frames", track: frames }, 16, 4);
    if (ppu.length > 0)
      this.add({ name: "PPU", track: ppu, averages: [["ppu", [this.activity.ppu]]] }, 16, 10);
    this.spusY = this.height;
    const slots = Math.max(...spus.map((spu) => spu.slots.length));
    spus.forEach((spu, index) => {
      const { busy, dmaWait, otherWait } = this.activity.spus[index];
      /** @type {Average[]} */
      const averages = [
        ["issue", [busy]],
        ["upload", [dmaWait, otherWait]],
        ["dma_wait", [dmaWait]],
      ];
      this.add({ track: spu.jobs }, 14, 0);
      for (const track of spu.zones) this.add({ track }, 13, 1);
      this.add({ name: `SPU ${index}`, track: spu.stalls, under: spu.jobs, averages }, 18, 2);
      for (const track of spu.slots) {
        const hasRacer = racers.some((racer) => indexIn(track, racer) >= 0);
        const height = hasRacer ? 14 : clamp(Math.floor(24 / slots), 2, 6);
        this.add({ track }, height, slots > 8 ? 0 : 1);
      }
      this.height += 8;
    });
    this.busY = this.height;
    this.height += 32;
    this.peakBytes = best(this.activity.bytes, (bytes) => bytes) || 1;
  }

  /** @param {Omit<Lane, "y" | "height">} lane @param {number} height @param {number} space */
  add(lane, height, space) {
    this.lanes.push({ ...lane, y: this.height, height });
    this.height += height + space;
  }

  /** @param {Pen} pen @param {number} width @param {Range} view @param {import("./address.js").Choice} choice */
  paint(pen, width, view, { frame, node, span: selected }) {
    const painter = new LanePainter(pen, width - GUTTER, view);
    for (const { name, y, height } of this.lanes)
      if (name) caption(pen, "text", name, 0, y + height / 2);
    caption(pen, "muted", "Whole run", 0, OVERVIEW / 2 - 2);
    caption(pen, "text", "Bus", 0, this.busY + 8);
    caption(
      pen,
      "muted",
      `${threeDigits(this.gigabytesPerSecond(this.peakBytes))} GB/s`,
      0,
      this.busY + 22,
    );
    pen.translate(GUTTER, 0);
    pen.rect(0, 0, width, this.height);
    pen.clip();
    this.paintOverview(new LanePainter(pen, width - GUTTER, wholeRun), view);
    painter.axis(this.height);
    for (const lane of this.lanes) painter.lane(lane);
    if (frame) painter.outline(frame, this.lanes[0]);
    painter.averages([["get", [this.activity.bytes]]], this.busY, 30, [view], this.peakBytes);
    if (run.fault) this.paintFault(painter, run.fault);
    for (const lane of this.lanes) {
      if (node && !lane.under) painter.underline(node, lane);
      for (const span of [selected, selected?.partner])
        if (span && holds(lane, span)) painter.outline(span, lane);
    }
  }

  /** @param {LanePainter} painter @param {import("./data.js").Fault} fault */
  paintFault(painter, { kind, cycle, stopped }) {
    const { pen, width } = painter;
    const end = stopped < run.timeline.end ? stopped : Infinity;
    const [x, right] = [cycle, end].map((it) => clamp(painter.x(it), -9, width + 9));
    // The averages still have what ran until the fault was found.
    box(pen, "bad-wash", x, this.spusY, right - x, this.height);
    for (const lane of this.lanes) {
      const own = racers.filter((racer) => holds(lane, racer));
      painter.spans(own, lane, painter.view);
    }
    box(pen, "bad", x - 1, AXIS + 8, 2, this.height);
    const isLeft = x > width / 2;
    if (x >= 0 && x <= width)
      caption(pen, "bad", kind, x + (isLeft ? -5 : 5), this.busY - 3, isLeft ? "right" : "left");
  }

  /** @param {number} bytes In a slice. */
  gigabytesPerSecond(bytes) {
    return (bytes / run.timeline.activity.width) * run.machine.ghz;
  }

  /** @param {LanePainter} painter @param {Range} view */
  paintOverview(painter, view) {
    const [{ pen, width }, { spus }] = [painter, this.activity];
    box(pen, "lane", 0, 0, width, OVERVIEW - 6);
    /** @type {Average[]} */
    const averages = [
      ["issue", spus.map((spu) => spu.busy)],
      ["dma_wait", spus.map((spu) => spu.dmaWait)],
    ];
    painter.averages(averages, 0, OVERVIEW - 6, [run.timeline], spus.length);
    for (const { start, end } of detailed) {
      box(
        pen,
        "muted",
        painter.x(start),
        OVERVIEW - 4,
        Math.max(1, painter.x(end) - painter.x(start)),
        3,
      );
    }
    const [left, right] = [painter.x(view.start), painter.x(view.end)];
    pen.globalAlpha = 0.6;
    box(pen, "card", 0, 0, left, OVERVIEW - 6);
    box(pen, "card", right, 0, width, OVERVIEW - 6);
    pen.globalAlpha = 1;
    painter.outline(view, { y: 2, height: OVERVIEW - 9 });
  }
}

/** @param {Lane} lane @param {Span} span */
export const holds = (lane, span) => indexIn(lane.track, span) >= 0;

/** @param {Span[]} track @param {Span} span */
export function indexIn(track, span) {
  for (let i = firstFrom(track, span.end); track[i]?.end === span.end; i++)
    if (track[i] === span) return i;
  return -1;
}

/** Paints one stretch of time across `width` pixels. */
class LanePainter {
  /** @param {Pen} pen @param {number} width @param {Range} view */
  constructor(pen, width, view) {
    this.pen = pen;
    this.width = Math.max(width, 1);
    this.view = view;
    this.scale = this.width / Math.max(extent(view), 1);
    this.exact = detailed.filter(
      (range) =>
        range.end > view.start &&
        range.start < view.end &&
        extent(range) * this.scale >= MIN_DETAIL_PIXELS,
    );
    const edges = [view.start, ...this.exact.flatMap(({ start, end }) => [start, end]), view.end];
    /** What lies between the exact stretches. */
    this.rough = [...this.exact, view].map((_, i) => ({
      start: edges[2 * i],
      end: edges[2 * i + 1],
    }));
  }

  /** @param {number} cycle */
  x(cycle) {
    return (cycle - this.view.start) * this.scale;
  }

  /** Ticks count from the left edge, whose own time stands first. @param {number} height */
  axis(height) {
    const { pen, view } = this;
    const step = roundUp(110 / this.scale / run.machine.ghz) * run.machine.ghz;
    for (let offset = 0; offset < extent(view); offset += step) {
      const x = Math.round(offset * this.scale);
      box(pen, "line", x, AXIS - 6, 1, height);
      const text = offset ? `+${duration(offset)}` : duration(view.start);
      if (x + 4 + pen.measureText(text).width <= this.width)
        caption(pen, "muted", text, x + 4, AXIS);
    }
  }

  /** @param {Lane} lane */
  lane(lane) {
    if (lane.track[0]?.note.kind === "frame") return this.spans(lane.track, lane, this.view);
    for (const range of this.exact) {
      if (lane.under) this.spans(lane.under, lane, range, "issue");
      this.spans(lane.track, lane, range);
    }
    if (lane.averages) this.averages(lane.averages, lane.y, lane.height, this.rough, 1);
  }

  /**
   * Spans that are too thin to see fill a pixel's column as high as their share of its time.
   * @param {Span[]} track @param {Lane} lane @param {Range} range @param {string} [plainColor] Also means no labels.
   */
  spans(track, { y, height }, range, plainColor) {
    const [from, to] = [Math.max(range.start, this.view.start), Math.min(range.end, this.view.end)];
    /** @type {Map<string, Float32Array>} */
    const thin = new Map();
    for (let i = firstFrom(track, from); i < track.length && track[i].start < to; i++) {
      const { start, end, note } = track[i];
      const [left, right] = [this.x(Math.max(start, from)), this.x(Math.min(end, to))];
      const name = plainColor ?? note.color;
      if (right - left >= 2) {
        const parting = !plainColor && note.kind !== "wait" && right - left > 4 ? 1 : 0;
        box(this.pen, name, left, y, right - left - parting, height);
        if (!plainColor && height > 10) this.label(note, left, right, y + height / 2 + 0.5);
        continue;
      }
      let shares = thin.get(name);
      if (!shares) thin.set(name, (shares = new Float32Array(this.width + 1)));
      for (let x = Math.floor(left); x < right; x++)
        shares[x] += Math.min(x + 1, right) - Math.max(x, left);
    }
    const reached = new Float32Array(thin.size && this.width + 1);
    for (const [name, shares] of thin) {
      this.pen.fillStyle = color(name);
      shares.forEach((share, x) => {
        if (share > 0)
          this.pen.fillRect(x, y + height * (1 - (reached[x] += share)), 1, share * height);
      });
    }
  }

  /** @param {import("./spans.js").Note} note @param {number} left @param {number} right @param {number} y */
  label({ kind, title, color: behind }, left, right, y) {
    if (right - left < 30) return;
    const fitting = (title.length * (right - left - 8)) / this.pen.measureText(title).width;
    if (fitting < title.length) {
      // Jobs' names tend to differ at their ends, and a gap's title ends with one.
      if (!["job", "gap"].includes(kind) || fitting < 5) return;
      title = `…${title.slice(2 - Math.floor(fitting))}`;
    }
    caption(
      this.pen,
      ["lane", "job", "zone", "idle", "on-path"].includes(behind) ? "text" : "on-color",
      title,
      left + 4,
      y,
    );
  }

  /** @param {Average[]} averages @param {number} y @param {number} height @param {Range[]} ranges @param {number} full */
  averages(averages, y, height, ranges, full) {
    for (const [name, rows] of averages) {
      this.pen.fillStyle = color(name);
      for (const range of ranges) {
        const last = Math.min(
          this.width,
          Math.round(this.x(Math.min(range.end, run.timeline.end))),
        );
        for (let x = Math.max(0, Math.round(this.x(range.start))); x < last; x++) {
          const from = this.view.start + x / this.scale;
          const share =
            rows.reduce((total, row) => total + meanOf(row, from, from + 1 / this.scale), 0) / full;
          this.pen.fillRect(x, y + height, 1, -height * Math.min(share, 1));
        }
      }
    }
  }

  /** Marks a node's jobs. @param {import("./nodes.js").GraphNode} node @param {Lane} lane */
  underline(node, { track, y, height }) {
    for (let i = firstFrom(track, node.start); track[i]?.start < node.end; i++) {
      if (track[i].node !== node) continue;
      const [left, right] = [track[i].start, track[i].end].map((it) =>
        clamp(this.x(it), -9, this.width + 9),
      );
      box(this.pen, "text", left, y + height - 2, Math.max(right - left - 1, 1), 2);
    }
  }

  /** @param {Range} range @param {{y: number, height: number}} lane */
  outline({ start, end }, { y, height }) {
    const [left, right] = [start, end].map((cycle) => clamp(this.x(cycle), -9, this.width + 9));
    [this.pen.strokeStyle, this.pen.lineWidth] = [color("text"), 2];
    this.pen.strokeRect(left, y - 1, Math.max(right - left, 1), height + 2);
  }
}
