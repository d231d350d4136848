// The timeline: zooming, panning and selecting.
import { colorKey } from "./bars.js";
import { best, clamp, extent, run, slowestFrame } from "./data.js";
import { button, fill, h, keyHelp, onKeys, onPointer, onZoom, section, showTip } from "./dom.js";
import { count, duration, percent, threeDigits } from "./format.js";
import { showSource, spanDetails, spanPlace, spanSummary } from "./inspector.js";
import { GUTTER, Lanes, OVERVIEW, holds, indexIn } from "./lanes.js";
import { frameChosen } from "./links.js";
import { detailed, firstFrom, meanOf } from "./spans.js";
import { surface } from "./theme.js";

/** The fewest cycles that fill the view. */
const CLOSEST = 64;

/** @param {import("./lanes.js").Range} range */
const middleOf = (range) => (range.start + range.end) / 2;

/** How far a cycle is from a range. @param {import("./lanes.js").Range} range @param {number} cycle */
const distanceTo = (range, cycle) => Math.max(range.start - cycle, cycle - range.end, 0);

/** @param {import("./spans.js").Track} track @param {number} cycle */
function nearestSpan(track, cycle) {
  const next = firstFrom(track, cycle);
  return best(track.slice(Math.max(next - 1, 0), next + 1), (span) => -distanceTo(span, cycle));
}

/** The range in an address that ends in `#cycles=START..END`. */
function linkedRange() {
  const match = /^#cycles=(\d{1,15})\.\.(\d{1,15})$/.exec(location.hash);
  return match && { start: Number(match[1]), end: Number(match[2]) };
}

class TimelineView {
  layout = new Lanes();
  /** @type {import("./lanes.js").Range} */
  view = run.timeline;
  /** @type {import("./spans.js").Span | undefined} */
  selected;
  status = h("span", "status");
  inspector = h("div", { class: "inspector", "aria-live": "polite" });
  surface = surface(
    {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline",
      style: `height: ${this.layout.height}px`,
    },
    (pen, width) => this.layout.paint(pen, width, this.view, this.selected),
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
      0: () => this.show(run.timeline),
      f: () => this.fit(),
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(1),
      arrowup: () => this.changeLane(-1),
      arrowdown: () => this.changeLane(1),
      enter: () => this.selected && showSource(this.selected, this.jobOf(this.selected)),
      escape: () => this.select(undefined),
    });
    frameChosen.listen(({ frame, by }) => by !== "playback" && this.show(frame));
    this.select(undefined);
    const cycle = run.fault?.cycle;
    const faulted =
      cycle === undefined ? undefined : best(detailed, (range) => -distanceTo(range, cycle));
    this.show(linkedRange() ?? faulted ?? slowestFrame ?? run.timeline);
    addEventListener("hashchange", () => this.show(linkedRange() ?? this.view));
  }

  /** @param {import("./lanes.js").Range} range */
  show(range) {
    const all = run.timeline;
    const length = Math.max(Math.min(extent(range), extent(all)), CLOSEST);
    const start = Math.max(Math.min(middleOf(range) - length / 2, all.end - length), all.start);
    const view = (this.view = { start, end: start + length });
    const hasDetail = detailed.some((it) => it.end > view.start + 1 && it.start < view.end - 1);
    this.toDetail.hidden = hasDetail || detailed.length === 0;
    this.status.textContent = `${duration(length)}, ${count(length, "cycle")}${this.toDetail.hidden ? "" : "; averages only"}`;
    this.surface.repaint();
  }

  /** @param {number} factor @param {number} [cycle] Stays where it is. */
  zoom(factor, cycle) {
    const { view, selected } = this;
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

  /** @param {number} cycle */
  centre(cycle) {
    this.pan((cycle - middleOf(this.view)) / extent(this.view));
  }

  /** @param {number} x In the overview. */
  jumpTo(x) {
    this.centre(this.cycleAt(x, run.timeline));
  }

  /** Shows the selected span with its surroundings. */
  fit() {
    if (!this.selected) return;
    const { start, end, note } = this.selected;
    const margin = (end - start) * (note.kind === "job" || note.kind === "frame" ? 0.02 : 3);
    this.show({ start: start - margin, end: end + margin });
  }

  /** @param {number} x @param {import("./lanes.js").Range} range What the width stands for. */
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
    if (span) return [spanSummary(span), span.label, spanPlace(span)];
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

  /** The name of the job that a span lies in. @param {import("./spans.js").Span} span */
  jobOf(span) {
    const jobs = this.layout.lanes.filter((lane) => lane.under)[span.spu].under ?? [];
    return nearestSpan(jobs, span.start)?.note.name;
  }

  /** @param {import("./spans.js").Span | undefined} span */
  select(span) {
    this.selected = span;
    if (span) fill(this.inspector, ...spanDetails(span, this.jobOf(span)));
    else
      fill(
        this.inspector,
        h(
          "span",
          "muted",
          "Select a job, a wait or a transfer to see its cycles and its source line.",
        ),
      );
    if (span && (span.end < this.view.start || span.start > this.view.end))
      this.centre(middleOf(span));
    this.surface.repaint();
  }

  /** Selects the span before or after the selected one. @param {number} direction */
  step(direction) {
    const { selected } = this;
    const track = selected && this.layout.lanes.find((lane) => holds(lane, selected))?.track;
    if (track) this.select(track[indexIn(track, selected) + direction] ?? selected);
    else this.changeLane(0);
  }

  /** Selects the nearest span in a lane above or below, or at first a stall. @param {number} direction */
  changeLane(direction) {
    const { selected } = this;
    const lanes = this.layout.lanes.filter((lane) => lane.track.length > 0);
    const index = selected
      ? lanes.findIndex((lane) => holds(lane, selected)) + direction
      : lanes.findIndex((lane) => lane.under);
    const lane = lanes[clamp(index, 0, lanes.length - 1)];
    if (lane) this.select(nearestSpan(lane.track, middleOf(selected ?? this.view)));
  }

  longestWait() {
    const spans = this.layout.lanes.flatMap((lane) => (lane.under ? lane.track : []));
    return best(
      spans.filter((span) => span.note.kind === "wait"),
      extent,
    );
  }
}

export function timelineSection() {
  if (extent(run.timeline) === 0) return null;
  const timeline = new TimelineView();
  const [slowest, longest] = [slowestFrame, timeline.longestWait()];
  const tools = [
    timeline.status,
    timeline.toDetail,
    button("Whole run", () => timeline.show(run.timeline)),
    slowest && button("Slowest frame", () => frameChosen.send({ frame: slowest, by: "bars" })),
    longest &&
      button("Longest wait", () => {
        timeline.select(longest);
        timeline.fit();
      }),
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
    ]),
    h("div", "", timeline.surface.canvas, timeline.inspector),
    keyHelp(
      "Click, then the wheel or `W` `S` zooms · drag or `A` `D` pans · arrows select · `F` fits the selection · `Enter` shows its source · `0` whole run",
    ),
  );
}
