// The timeline: zooming, panning and selecting.
import { colorKey } from "./bars.js";
import { choice, choose, chooseFrame, codeOf, goTo, onChoice, spanChoice } from "./choice.js";
import { best, clamp, distanceTo, extent, middleOf, run, slowestFrame } from "./data.js";
import { button, fill, h, keyHelp, onKeys, onPointer, onZoom, section, showTip } from "./dom.js";
import { count, duration, percent, threeDigits } from "./format.js";
import { spanDetails, spanPlace, spanSummary } from "./inspector.js";
import { GUTTER, Lanes, OVERVIEW, holds, indexIn } from "./lanes.js";
import { detailed, meanOf, nearestSpan, tracks, wholeRun } from "./spans.js";
import { surface } from "./theme.js";

/** The fewest cycles that fill the view. */
const CLOSEST = 64;

/** A span with its surroundings. @param {import("./spans.js").Span} span */
function around({ start, end, note }) {
  return widened({ start, end }, { job: 0.02, frame: 0.02, gap: 0.5 }[note.kind] ?? 3);
}

/** @param {import("./data.js").Range} range @param {number} share Of its length, at each end. */
function widened({ start, end }, share) {
  const margin = (end - start) * share;
  return { start: start - margin, end: end + margin };
}

/** The nearest view to a range that lies within the run. @param {import("./data.js").Range} range */
function withinRun(range) {
  const all = wholeRun;
  const length = Math.max(Math.min(extent(range), extent(all)), CLOSEST);
  const start = Math.max(Math.min(middleOf(range) - length / 2, all.end - length), all.start);
  return { start, end: start + length };
}

class TimelineView {
  layout = new Lanes();
  /** @type {import("./data.js").Range} */
  view = wholeRun;
  status = h("span", "status");
  inspector = h("div", { class: "inspector", "aria-live": "polite" });
  surface = surface(
    {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline",
      style: `height: ${this.layout.height}px`,
    },
    (pen, width) => this.layout.paint(pen, width, this.view, choice),
  );
  toDetail = button("Nearest single spans", () => {
    const nearest = best(detailed, (range) => -distanceTo(range, middleOf(this.view)));
    if (nearest) this.show(nearest);
  });

  constructor() {
    const { canvas } = this.surface;
    onPointer(canvas, {
      drag: (dx, _dy, event, fromY) =>
        fromY < OVERVIEW
          ? this.jumpTo(event.offsetX)
          : this.pan(-dx / (canvas.clientWidth - GUTTER)),
      click: (x, y) => (y < OVERVIEW ? this.jumpTo(x) : this.select(this.spanAt(x, y))),
      hover: (event) => showTip(event, ...this.describe(event.offsetX, event.offsetY)),
    });
    canvas.addEventListener("dblclick", () => this.fit());
    onZoom(canvas, (factor, event) => {
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
        this.pan(event.deltaX / canvas.clientWidth);
      else this.zoom(factor, this.cycleAt(event.offsetX));
    });
    const [closer, further] = [() => this.zoom(0.5), () => this.zoom(2)];
    onKeys(canvas, {
      w: closer,
      "+": closer,
      "=": closer,
      s: further,
      "-": further,
      a: () => this.pan(-0.2),
      d: () => this.pan(0.2),
      0: () => this.show(wholeRun),
      f: () => this.fit(),
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(1),
      arrowup: () => this.changeLane(-1),
      arrowdown: () => this.changeLane(1),
      enter() {
        const code = choice.span && codeOf(choice.span);
        if (code) goTo("code", { ...code, pc: undefined });
      },
      escape: () => this.select(undefined),
    });
    onChoice(["frame", "span", "node", "view"], () => this.showChoice());
    onChoice(["span"], () => this.inspect());
  }

  inspect() {
    const hint = "Select a job, a wait, a transfer or an idle gap to see its cycles and its cause.";
    fill(this.inspector, ...(choice.span ? spanDetails(choice.span) : [h("span", "muted", hint)]));
  }

  showChoice() {
    const { span, node, frame } = choice;
    const ofNode = node?.jobs ? widened(node, 0.25) : undefined;
    const view = withinRun(choice.view ?? (span && around(span)) ?? ofNode ?? frame ?? wholeRun);
    const length = extent(view);
    this.view = view;
    const hasDetail = detailed.some((it) => it.end > view.start + 1 && it.start < view.end - 1);
    this.toDetail.hidden = hasDetail || detailed.length === 0;
    this.status.textContent = `${duration(length)}, ${count(length, "cycle")}${this.toDetail.hidden ? "" : "; averages only"}`;
    this.surface.repaint();
  }

  /** @param {import("./data.js").Range} range */
  show(range) {
    choose({ view: withinRun(range) });
  }

  /** @param {number} factor @param {number} [cycle] Stays where it is. */
  zoom(factor, cycle) {
    const { view } = this;
    const selected = choice.span;
    cycle ??= middleOf(selected && distanceTo(view, middleOf(selected)) === 0 ? selected : view);
    factor = Math.max(factor, CLOSEST / extent(view));
    this.show({
      start: cycle + (view.start - cycle) * factor,
      end: cycle + (view.end - cycle) * factor,
    });
  }

  /** @param {number} share Of the view's width. */
  pan(share) {
    const cycles = share * extent(this.view);
    this.show({ start: this.view.start + cycles, end: this.view.end + cycles });
  }

  /** @param {number} x In the overview. */
  jumpTo(x) {
    this.pan((this.cycleAt(x, wholeRun) - middleOf(this.view)) / extent(this.view));
  }

  /** Shows the selected span with its surroundings. */
  fit() {
    if (choice.span) choose({ view: undefined });
  }

  /** @param {number} x @param {import("./data.js").Range} range What the width stands for. */
  cycleAt(x, range = this.view) {
    return (
      range.start + ((x - GUTTER) / (this.surface.canvas.clientWidth - GUTTER)) * extent(range)
    );
  }

  /** @param {number} y */
  laneAt(y) {
    return this.layout.lanes.find((lane) => y >= lane.y && y <= lane.y + lane.height);
  }

  /** @param {number} x @param {number} y */
  spanAt(x, y) {
    const [lane, cycle] = [this.laneAt(y), this.cycleAt(x)];
    if (!lane || x < GUTTER) return undefined;
    const spans = [lane.track, lane.under ?? []].map((track) => nearestSpan(track, cycle));
    return spans.find((span) => span && distanceTo(span, cycle) <= this.cycleAt(x + 2) - cycle);
  }

  /** The lines of a tip. @param {number} x @param {number} y */
  describe(x, y) {
    const [span, from, to] = [this.spanAt(x, y), this.cycleAt(x), this.cycleAt(x + 1)];
    if (span)
      return [spanSummary(span), span.label, span.why?.replaceAll("`", ""), spanPlace(span)];
    if (x < GUTTER) return [];
    const { layout } = this;
    if (y >= layout.busY) {
      const rate = layout.gigabytesPerSecond(meanOf(layout.activity.bytes, from, to));
      return [
        `${threeDigits(rate)} GB/s, averaged over ${duration(Math.max(run.timeline.activity.width, to - from))}`,
      ];
    }
    const lane = this.laneAt(y);
    if (!lane?.under || !lane.averages || detailed.some((range) => distanceTo(range, from) === 0))
      return [];
    const [busy, , waiting] = lane.averages.map(([, rows]) =>
      percent(meanOf(rows[0], from, to), 1),
    );
    return [`On average ${busy} in jobs, ${waiting} waiting for DMA`];
  }

  /** The view stays, unless the span is out of it. @param {import("./spans.js").Span | undefined} span */
  select(span) {
    let { view } = this;
    if (span && (span.end < view.start || span.start > view.end)) {
      const cycles = middleOf(span) - middleOf(view);
      view = withinRun({ start: view.start + cycles, end: view.end + cycles });
    }
    choose({ span, node: undefined, view, ...(span && spanChoice(span)) });
  }

  /** Selects the span before or after the selected one. @param {number} direction */
  step(direction) {
    const selected = choice.span;
    const track = selected && this.layout.lanes.find((lane) => holds(lane, selected))?.track;
    if (track) this.select(track[indexIn(track, selected) + direction] ?? selected);
    else this.changeLane(0);
  }

  /** Selects the nearest span in a lane above or below, or at first a stall. @param {number} direction */
  changeLane(direction) {
    const selected = choice.span;
    const lanes = this.layout.lanes.filter((lane) => lane.track.length > 0);
    const index = selected
      ? lanes.findIndex((lane) => holds(lane, selected)) + direction
      : lanes.findIndex((lane) => lane.under);
    const lane = lanes[clamp(index, 0, lanes.length - 1)];
    if (lane) this.select(nearestSpan(lane.track, middleOf(selected ?? this.view)));
  }
}

export function timelineSection() {
  if (extent(wholeRun) === 0) return null;
  const timeline = new TimelineView();
  const waits = tracks.spus.flatMap((spu) => spu.stalls.filter((it) => it.note.kind === "wait"));
  const longest = best(waits, extent);
  const tools = [
    timeline.status,
    timeline.toDetail,
    button("Whole run", () => timeline.show(wholeRun)),
    slowestFrame && button("Slowest frame", () => chooseFrame(slowestFrame)),
    longest && button("Longest wait", () => choose({ ...spanChoice(longest), view: undefined })),
    button("−", () => timeline.zoom(2), { "aria-label": "Zoom out" }),
    button("+", () => timeline.zoom(0.5), { "aria-label": "Zoom in" }),
  ];
  return section(
    "timeline",
    "Timeline",
    tools,
    colorKey([
      ["issue", "running"],
      ["dma_wait", "DMA wait"],
      ["queue_full", "queue full"],
      ["upload", "upload"],
      ["atomic", "atomic wait"],
      ["channel", "channel wait"],
      ["get", "get"],
      ["put", "put"],
      ["ppu", "PPU work"],
      ["idle", "idle"],
      ["on-path", "on the critical path"],
    ]),
    h("div", "", timeline.surface.canvas, timeline.inspector),
    keyHelp(
      "Click, then the wheel or `W` `S` zooms · drag or `A` `D` pans · arrows select · `F` fits the selection · `Enter` shows its source · `0` whole run",
    ),
  );
}
