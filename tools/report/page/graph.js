// The chosen frame's graphs: their picture, their critical path, and what the idle SPUs waited for.
import { colorKey, stackedBar } from "./bars.js";
import { choice, choose, goTo, nodeChoice, onChoice, spanChoice } from "./choice.js";
import { best, distanceTo, extent, middleOf, run, sum } from "./data.js";
import { Diagram } from "./diagram.js";
import { button, fill, h, quoted, section } from "./dom.js";
import { count, duration, percent, whole } from "./format.js";
import { groupsOf } from "./layout.js";
import { graphsOf, nodesOf, withGraphs } from "./nodes.js";
import { gapsWithin } from "./spans.js";

/**
 * @typedef {import("./nodes.js").GraphNode} GraphNode
 * @typedef {import("./data.js").Excerpt} Excerpt
 */

/** A list shows so many rows at first, and so many more on request. */
const FIRST_ROWS = 6;
const MORE_ROWS = 50;

/** @template T @param {string} title @param {T[]} items @param {(item: T) => import("./dom.js").Child[]} row */
function longList(title, items, row) {
  if (items.length === 0) return null;
  const list = h("ul", "rows");
  const more = button("", () => show(MORE_ROWS));
  /** @param {number} rows */
  function show(rows) {
    const next = items.slice(list.children.length, list.children.length + rows);
    list.append(...next.map((item) => h("li", "", ...row(item))));
    more.textContent = `${whole(items.length - list.children.length)} more`;
    more.hidden = list.children.length === items.length;
  }
  show(FIRST_ROWS);
  return h("div", "", h("h3", "", title), list, more);
}

/** @param {GraphNode} node */
function chooseNode(node) {
  choose({ ...nodeChoice(node), section: "graph" });
  // On a narrow screen the details lie below the picture.
  document.querySelector("#graph .node")?.scrollIntoView({ block: "nearest" });
}

/** @param {GraphNode} node */
const nodeLink = (node) => button(node.name, () => chooseNode(node), { class: "link" });

/** The frame's time beside the two limits to it. @param {Excerpt} excerpt */
function limits(excerpt) {
  const { frame, criticalPath } = excerpt;
  if (!frame || criticalPath === null) return [];
  const full = Math.max(extent(frame), criticalPath);
  // A job that crosses the end of a frame counts for the next.
  const work = frame.busy / run.machine.spus.length;
  /** @type {[string, string, number][]} */
  const rows = [
    ["The frame", "idle", extent(frame)],
    ["Work for each SPU", "issue", Math.min(work, extent(frame))],
    ["Critical path", "critical", criticalPath],
  ];
  return rows.flatMap(([label, color, value]) => [
    h("span", "", label),
    h("b", "", duration(value)),
    stackedBar([{ color, label, value }], full),
  ]);
}

/** @param {Excerpt} excerpt */
function criticalPathList(excerpt) {
  const path = nodesOf(excerpt).filter((node) => node.onPath > 0);
  const all = sum(path.map((node) => node.onPath));
  const groups = groupsOf(path, (node) => node.name).map((nodes) => ({
    nodes,
    cycles: sum(nodes.map((node) => node.onPath)),
  }));
  groups.sort((a, b) => b.cycles - a.cycles);
  return longList("On the critical path", groups, ({ nodes, cycles }) => [
    h("b", "", percent(cycles, Math.max(excerpt.criticalPath ?? 0, all))),
    h(
      "span",
      "",
      nodeLink(best(nodes, (node) => node.onPath) ?? nodes[0]),
      nodes.length > 1 && ` × ${whole(nodes.length)}`,
      `, ${duration(cycles)}`,
    ),
  ]);
}

/** @param {Excerpt} excerpt */
function idleList(excerpt) {
  const groups = groupsOf(gapsWithin(excerpt), (gap) => `${gap.note.name}\n${gap.why}`).map(
    (gaps) => ({
      gaps,
      cycles: sum(
        gaps.map((gap) => Math.min(gap.end, excerpt.end) - Math.max(gap.start, excerpt.start)),
      ),
    }),
  );
  groups.sort((a, b) => b.cycles - a.cycles);
  return longList("Idle SPUs waited for", groups, ({ gaps, cycles }) => {
    const longest = best(gaps, extent) ?? gaps[0];
    const show = () => goTo("timeline", { ...spanChoice(longest), view: undefined });
    return [
      h(
        "b",
        { title: "Share of all SPUs’ time" },
        percent(cycles, extent(excerpt) * run.machine.spus.length),
      ),
      h(
        "span",
        "",
        button(longest.note.name, show, { class: "link" }),
        ": ",
        ...quoted(longest.why ?? ""),
        h("span", "muted", ` (${count(gaps.length, "gap")})`),
      ),
    ];
  });
}

/** @param {string} title @param {import("./nodes.js").Edge[]} edges @param {"from" | "to"} end */
const edgeList = (title, edges, end) =>
  longList(title, edges, (edge) => [
    h(
      "span",
      "",
      nodeLink(edge[end]),
      edge.isByRange && " range by range",
      ", since ",
      ...quoted(edge.reason),
    ),
  ]);

/** @param {GraphNode} node */
function nodeDetails(node) {
  const { graph, name, isPpu, jobs, cycles, onPath } = node;
  const namesakes = graph.nodes.filter((it) => it.name === name);
  const place = namesakes.indexOf(node);
  const program = run.programs.find((it) => it.name === name);
  /** @param {string} label @param {number} step */
  const stepper = (label, step) =>
    button(
      label,
      () => {
        chooseNode(namesakes.at((place + step) % namesakes.length) ?? node);
        /** @type {HTMLElement | null} */ (
          document.querySelector(`#graph [data-step="${step}"]`)
        )?.focus();
      },
      { "data-step": String(step) },
    );
  const work = isPpu
    ? `${duration(cycles)} on the PPU`
    : `${count(jobs, "job")} of ${duration(cycles)} in all`;
  const when = `from ${duration(node.start - graph.start)} to ${duration(node.end - graph.start)} after the kick`;
  return [
    h(
      "h3",
      "",
      name,
      namesakes.length > 1 &&
        h("span", "muted", ` ${whole(place + 1)} of ${whole(namesakes.length)}`),
    ),
    h(
      "p",
      "",
      jobs > 0 ? `${work}, ${when}.` : "No job of it has run to its end.",
      onPath > 0 && ` ${duration(onPath)} of that is on the critical path.`,
    ),
    h(
      "div",
      "tools",
      ...(namesakes.length > 1 ? [stepper("Previous", -1), stepper("Next", 1)] : []),
      jobs > 0 && button("In the timeline", () => goTo("timeline", nodeChoice(node))),
      program &&
        button("Its code", () => goTo("code", { program, line: undefined, pc: undefined })),
    ),
    edgeList("It follows", node.before, "from"),
    edgeList("It is followed by", node.after, "to"),
  ];
}

/** That of the chosen node, or else the nearest to the chosen frame. */
function chosenExcerpt() {
  const { node, frame } = choice;
  if (node) return node.graph.excerpt;
  const cycle = frame ? middleOf(frame) : run.timeline.end;
  return best(withGraphs, (excerpt) => -distanceTo(excerpt, cycle)) ?? withGraphs[0];
}

export function graphSection() {
  if (withGraphs.length === 0) return null;
  const diagram = new Diagram(chooseNode);
  const status = h("span", "status");
  const [bars, lists] = [h("div", "limits"), h("div", "lists")];
  const details = h("div", { class: "node lists", "aria-live": "polite" });
  /** @type {Excerpt | undefined} */
  let shown;
  onChoice(["frame", "node"], () => {
    const excerpt = chosenExcerpt();
    if (excerpt !== shown) {
      shown = excerpt;
      diagram.show(graphsOf.get(excerpt) ?? []);
      fill(bars, ...limits(excerpt));
      fill(lists, criticalPathList(excerpt), idleList(excerpt));
    }
    const nodes = nodesOf(excerpt);
    const isChosen = !choice.frame || choice.frame.index === excerpt.frame?.index;
    const name = `${excerpt.frame?.name ?? "up to the end"}${isChosen ? "" : ", the nearest kept"}`;
    const edges = sum(nodes.map((node) => node.before.length));
    status.textContent = `${name}: ${count(nodes.length, "node")}, ${count(edges, "edge")}`;
    diagram.mark(choice.node);
    fill(details, ...(choice.node ? nodeDetails(choice.node) : []));
  });
  return section(
    "graph",
    "Graph",
    [status],
    bars,
    h("div", "columns", diagram.element, h("div", "lists", details, lists)),
    colorKey([["critical", "the critical path"]]),
    h(
      "p",
      "keys",
      "A dashed arrow holds range by range. A line across is a barrier. Choose a box to see all its edges.",
    ),
  );
}
