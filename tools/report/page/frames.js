// Each frame's time, against the budget.
import { colorKey } from "./bars.js";
import { choice, chooseFrame, onChoice } from "./choice.js";
import { clamp, extent, run, slowestFrame } from "./data.js";
import { h, keyHelp, onKeys, onPointer, section, showTip, toggle } from "./dom.js";
import { duration, percent, roundUp } from "./format.js";
import { box, caption, surface } from "./theme.js";

const CHART = { left: 54, top: 22, bottom: 20 };

/** @param {import("./data.js").Frame} frame */
const frameSummary = (frame) =>
  `${frame.name}: ${duration(extent(frame))}, ${percent(extent(frame), run.frames.budget)} of the budget`;

/**
 * @param {import("./theme.js").Pen} pen @param {number} width @param {number} height
 * @param {number} top The cycles at the top of the chart. @param {number} chosen A bar.
 */
function paintFrames(pen, width, height, top, chosen) {
  const { bars, budget } = run.frames;
  const [floor, step] = [height - CHART.bottom, (width - CHART.left) / bars.length];
  const scale = (floor - CHART.top) / top;
  const tick = roundUp(top / run.machine.ghz / 5) * run.machine.ghz;
  for (let cycles = 0; cycles <= top; cycles += tick) {
    box(pen, "line", CHART.left, Math.round(floor - cycles * scale), width, 1);
    caption(
      pen,
      "muted",
      cycles ? duration(cycles) : "0",
      CHART.left - 6,
      floor - cycles * scale,
      "right",
    );
  }
  const thickness = step > 5 ? Math.min(step * 0.8, 48) : Math.max(step, 1);
  bars.forEach((frame, index) => {
    const x = CHART.left + (index + 0.5) * step - thickness / 2;
    const [left, right] = [Math.round(x), Math.round(x + thickness)];
    const [waiting, busy] = [frame.dmaWait, frame.busy].map(
      (cycles) => cycles / run.machine.spus.length,
    );
    /** @type {[string, number][]} */
    const layers = [
      ["idle", extent(frame)],
      ["issue", busy],
      ["dma_wait", waiting],
    ];
    for (const [name, cycles] of layers) box(pen, name, left, floor, right - left, -cycles * scale);
  });
  if (chosen >= 0)
    box(pen, "text", CHART.left + (chosen + 0.5) * step - 1, CHART.top, 2, floor - CHART.top + 4);
  const y = Math.max(floor - budget * scale, CHART.top - 4);
  if (budget <= top) for (let x = CHART.left; x < width; x += 8) box(pen, "bad", x, y - 1, 5, 2);
  caption(
    pen,
    "bad",
    `${budget > top ? "↑ " : ""}budget ${duration(budget)}`,
    width,
    y - 9,
    "right",
  );
  caption(pen, "muted", bars[0].name, CHART.left, height - 7);
  if (bars.length > 1)
    caption(pen, "muted", bars[bars.length - 1].name, width, height - 7, "right");
}

export function framesSection() {
  if (!slowestFrame || extent(slowestFrame) === 0) return null;
  const { bars, budget, perBar } = run.frames;
  const worst = extent(slowestFrame);
  let chosen = -1;
  let toBudget = worst > budget / 5;
  const status = h("p", "status");
  const { canvas, repaint } = surface(
    {
      tabindex: 0,
      role: "slider",
      "aria-label": "Frame",
      "aria-valuemin": 0,
      "aria-valuemax": bars.length - 1,
      "aria-valuenow": 0,
    },
    (pen, width, height) =>
      paintFrames(pen, width, height, 1.05 * Math.max(worst, toBudget ? budget : 0), chosen),
  );

  /** @param {number} x */
  const barAt = (x) =>
    clamp(
      Math.floor(((x - CHART.left) / (canvas.clientWidth - CHART.left)) * bars.length),
      0,
      bars.length - 1,
    );
  /** @param {number} bar */
  const chooseBar = (bar) => chooseFrame(bars[clamp(bar, 0, bars.length - 1)]);
  onPointer(canvas, {
    click: (x) => chooseBar(barAt(x)),
    drag: (_dx, _dy, event) => chooseBar(barAt(event.offsetX)),
    hover: (event) => showTip(event, frameSummary(bars[barAt(event.offsetX)])),
  });
  onKeys(canvas, {
    arrowleft: () => chooseBar(chosen - 1),
    arrowright: () => chooseBar(chosen + 1),
    home: () => chooseBar(0),
    end: () => chooseBar(bars.length),
    s: () => chooseFrame(slowestFrame),
  });
  onChoice(["frame"], () => {
    const { frame } = choice;
    chosen = frame ? Math.floor(frame.index / perBar) : -1;
    canvas.ariaValueNow = String(Math.max(chosen, 0));
    canvas.ariaValueText = status.textContent = frame ? frameSummary(frame) : "";
    repaint();
  });

  const scaleButton = toggle("Scale to the budget", toBudget, (on) => {
    toBudget = on;
    repaint();
  });
  return section(
    "frames",
    "Frames",
    [scaleButton],
    h("div", "chart", canvas),
    colorKey([
      ["dma_wait", "SPUs wait for DMA"],
      ["issue", "otherwise in jobs"],
      ["idle", "idle"],
    ]),
    status,
    h("p", "status", `The slowest is ${frameSummary(slowestFrame)}`),
    keyHelp("`←` `→` frame · `S` the slowest"),
  );
}
