// The picture of a frame's graphs: boxes that the browser places, and arrows that are painted under them.
import { best, extent, sum } from "./data.js";
import { button, fill, h } from "./dom.js";
import { count, duration, whole } from "./format.js";
import { layOut } from "./layout.js";
import { color, surface } from "./theme.js";

/**
 * @typedef {import("./layout.js").Box} Box
 * @typedef {import("./nodes.js").GraphNode} GraphNode
 */

const ARROW_HEAD = 6;

export class Diagram {
  /** @type {Map<Box, HTMLElement>} */
  buttons = new Map();
  /** The box of the chosen node. @type {Box | undefined} */
  chosen;
  bands = h("div", "bands");
  surface = surface({ "aria-hidden": "true" }, (pen) => this.paint(pen));
  element = h("div", "diagram", this.surface.canvas, this.bands);

  /** @param {(node: GraphNode) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
  }

  /** @param {import("./nodes.js").Graph[]} graphs */
  show(graphs) {
    this.buttons.clear();
    const layout = layOut(graphs);
    /** @param {number} band */
    const endsInBarrier = (band) =>
      (layout[band + 1]?.graphs[0].start ?? Infinity) >= layout[band].graphs[0].end;
    const bands = layout.map(({ graphs, rows }, band) =>
      h(
        "div",
        endsInBarrier(band) ? "band barrier" : "band",
        h(
          "p",
          "status",
          h("b", "", graphs.every((it) => it.name === graphs[0].name) ? graphs[0].name : "all"),
          graphs.length > 1 && ` × ${whole(graphs.length)}`,
          ` ${duration(sum(graphs.map(extent)))}`,
        ),
        ...rows.map((row) => h("div", "boxes", ...row.map((box) => this.boxButton(box)))),
      ),
    );
    fill(this.bands, ...bands);
  }

  /** @param {Box} box */
  boxButton(box) {
    const { name, nodes } = box;
    const isPpu = nodes.every((node) => node.isPpu);
    const isCritical = nodes.some((node) => node.onPath > 0);
    const cycles = duration(sum(nodes.map((node) => node.cycles)));
    const jobs = count(sum(nodes.map((node) => node.jobs)), "job");
    const label = h(
      "span",
      "",
      h("b", "", name, nodes.length > 1 && ` × ${whole(nodes.length)}`),
      h("small", "", `${isPpu ? "PPU" : jobs}, ${cycles}`),
    );
    const weightiest = best(nodes, (node) => (isCritical ? node.onPath : node.cycles)) ?? nodes[0];
    const element = button(label, () => this.onChoose(weightiest), {
      class: ["box", isPpu && "ppu", isCritical && "critical"].filter(Boolean).join(" "),
    });
    this.buttons.set(box, element);
    return element;
  }

  /** @param {GraphNode | undefined} node */
  mark(node) {
    this.chosen = node && [...this.buttons.keys()].find((box) => box.nodes.includes(node));
    for (const [box, element] of this.buttons) element.ariaPressed = String(box === this.chosen);
    this.surface.repaint();
  }

  /** An arrow that others imply is shown only for the chosen box. @param {import("./theme.js").Pen} pen */
  paint(pen) {
    const arrows = [...this.buttons.keys()].flatMap((to) =>
      [...to.arrows].map(([from, arrow]) => {
        const isChosen = from === this.chosen || to === this.chosen;
        return { from, to, ...arrow, isChosen };
      }),
    );
    arrows.sort((a, b) => Number(a.isCritical) - Number(b.isCritical));
    for (const { from, to, isByRange, isCritical, isImplied, isChosen } of arrows) {
      if (isImplied && !isCritical && !isChosen) continue;
      pen.strokeStyle = pen.fillStyle = color(
        isCritical ? "critical" : isChosen ? "accent" : "muted",
      );
      pen.lineWidth = isCritical ? 2.5 : 1.25;
      pen.setLineDash(isByRange ? [5, 3] : []);
      this.paintArrow(pen, from, to);
    }
  }

  /** @param {import("./theme.js").Pen} pen @param {Box} from @param {Box} to */
  paintArrow(pen, from, to) {
    const [source, target] = [from, to].map((box) => this.buttons.get(box));
    if (!source || !target) return;
    /** @param {HTMLElement} box */
    const middle = (box) => box.offsetLeft + box.offsetWidth / 2;
    /** Each end leans towards the other, so that a box's arrows do not meet in one point.
     * @param {HTMLElement} box @param {HTMLElement} other */
    const x = (box, other) =>
      middle(box) + 0.35 * box.offsetWidth * Math.tanh((middle(other) - middle(box)) / 300);
    const [x0, y0] = [x(source, target), source.offsetTop + source.offsetHeight];
    const [x1, y1] = [x(target, source), target.offsetTop - ARROW_HEAD];
    pen.beginPath();
    pen.moveTo(x0, y0);
    if (to.row - from.row > 1) {
      // It goes round the rows in between, on the side that it is nearer to.
      const side = this.sideBetween(from, to, (x0 + x1) / 2);
      pen.bezierCurveTo(x0, y0 + 14, side, y0 + 6, side, y0 + 26);
      pen.lineTo(side, y1 - 20);
      pen.bezierCurveTo(side, y1 - 2, x1, y1 - 14, x1, y1);
    } else {
      pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
    }
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1 - ARROW_HEAD * 0.7, y1);
    pen.lineTo(x1 + ARROW_HEAD * 0.7, y1);
    pen.lineTo(x1, y1 + ARROW_HEAD);
    pen.fill();
  }

  /** The nearest place to `x` from side to side that no box between two others covers.
   * @param {Box} from @param {Box} to @param {number} x */
  sideBetween(from, to, x) {
    const [top, bottom] = [from, to].map((box) => this.buttons.get(box)?.offsetTop ?? 0);
    const margin = 4 + 3 * ((from.index + to.index) % 3);
    const covered = [...this.buttons.values()]
      .filter((it) => it.offsetTop > top && it.offsetTop < bottom)
      .map((it) => ({
        start: it.offsetLeft - margin,
        end: it.offsetLeft + it.offsetWidth + margin,
      }));
    const places = [x, ...covered.flatMap(({ start, end }) => [start, end])];
    const free = places.filter((at) => covered.every(({ start, end }) => at <= start || at >= end));
    return best(free, (at) => -Math.abs(at - x)) ?? x;
  }
}
