// Lays a frame's graphs out as a few boxes in rows, however many nodes they have.
import { sum } from "./data.js";

/**
 * @typedef {import("./nodes.js").GraphNode} GraphNode
 *
 * @typedef {object} Box One node, or many of a kind.
 * @property {number} index
 * @property {string} name
 * @property {GraphNode[]} nodes
 * @property {Map<Box, Arrow>} arrows By the boxes that they come from.
 * @property {number} row
 * @property {number} place From 0 at the left of its row to 1 at the right.
 *
 * @typedef {{isByRange: boolean, isCritical: boolean, isImplied: boolean}} Arrow
 * @typedef {{graphs: import("./nodes.js").Graph[], rows: Box[][]}} Band
 */

const MOST_BOXES = 60;
/** In a crowded picture, a name with less than this part of the work and of the path has no box of its own. */
const LEAST_SHARE = 0.01;

/** Each node's longest chain of edges from one that has none. @param {GraphNode[]} nodes */
function depthsOf(nodes) {
  /** @type {Map<GraphNode, number>} */
  const depths = new Map();
  for (const node of nodes) {
    const deepest = node.before.reduce(
      (most, { from }) => Math.max(most, depths.get(from) ?? 0),
      -1,
    );
    depths.set(node, deepest + 1);
  }
  return depths;
}

/** @template T @param {T[]} items @param {(item: T) => unknown} keyOf */
export function groupsOf(items, keyOf) {
  /** @type {Map<unknown, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

/**
 * The nodes of each box, by band. A band is a graph, and a box its nodes of one name and depth. Where
 * that makes too many boxes, a band is all graphs of one name, and a box all their nodes of one name.
 * Then the names that matter least share a box.
 * @param {import("./nodes.js").Graph[]} graphs
 */
function gather(graphs) {
  const exact = graphs.map(({ nodes }) => {
    const depths = depthsOf(nodes);
    return groupsOf(nodes, (node) => `${depths.get(node)} ${node.name}`);
  });
  if (exact.flat().length <= MOST_BOXES) return exact;

  const named = groupsOf(graphs, (graph) => graph.name);
  const bands = named.length <= MOST_BOXES / 4 ? named : [graphs];
  return bands.map((band) => {
    const nodes = band.flatMap((graph) => graph.nodes);
    const weighed = groupsOf(nodes, (node) => node.name).map((group) => ({
      name: group[0].name,
      onPath: sum(group.map((node) => node.onPath)),
      cycles: sum(group.map((node) => node.cycles)),
    }));
    const path = sum(weighed.map((it) => it.onPath));
    const work = sum(weighed.map((it) => it.cycles));
    const notable = weighed.filter(
      (it) => it.onPath > LEAST_SHARE * path || it.cycles > LEAST_SHARE * work,
    );
    notable.sort((a, b) => b.onPath - a.onPath || b.cycles - a.cycles);
    const kept = new Set(notable.slice(0, MOST_BOXES / bands.length - 1).map((it) => it.name));
    return groupsOf(nodes, (node) => (kept.has(node.name) ? node.name : null));
  });
}

/** Gives boxes the arrows that lead from earlier ones. @param {Box[]} boxes */
function connect(boxes) {
  const boxOf = new Map(boxes.flatMap((box) => box.nodes.map((node) => [node, box])));
  /** @param {GraphNode} from @param {GraphNode} to */
  function arrow(from, to) {
    const [source, target] = [boxOf.get(from), boxOf.get(to)];
    if (!source || !target || source.index >= target.index) return undefined;
    if (!target.arrows.has(source))
      target.arrows.set(source, { isByRange: true, isCritical: false, isImplied: false });
    return target.arrows.get(source);
  }
  for (const { nodes } of new Set([...boxOf.keys()].map((node) => node.graph))) {
    for (const { from, to, isByRange } of nodes.flatMap((node) => node.before)) {
      const known = arrow(from, to);
      if (known) known.isByRange &&= isByRange;
    }
    const path = nodes.filter((node) => node.onPath > 0);
    for (let i = 1; i < path.length; i++) {
      const known = arrow(path[i - 1], path[i]);
      if (known) known.isCritical = true;
    }
  }
  /** @type {Set<Box>[]} */
  const ancestors = [];
  for (const box of boxes) {
    const sources = [...box.arrows.keys()];
    const further = new Set(sources.flatMap((source) => [...ancestors[source.index]]));
    for (const [source, arrow] of box.arrows) arrow.isImplied = further.has(source);
    ancestors.push(new Set([...further, ...sources]));
    box.row = Math.max(0, ...sources.map((source) => source.row + 1));
  }
}

/** Each box goes below the middle of those that lead to it. @param {Box[]} boxes */
function rowsOf(boxes) {
  const rows = groupsOf(boxes, (box) => box.row).sort((a, b) => a[0].row - b[0].row);
  for (const row of rows) {
    for (const box of row) {
      const direct = [...box.arrows].filter(([, arrow]) => !arrow.isImplied);
      box.place = sum(direct.map(([source]) => source.place)) / (direct.length || 1);
    }
    row.sort((a, b) => a.place - b.place);
    row.forEach((box, i) => (box.place = (i + 0.5) / row.length));
  }
  return rows;
}

/** @param {import("./nodes.js").Graph[]} graphs @returns {Band[]} */
export function layOut(graphs) {
  return gather(graphs).map((groups) => {
    const boxes = groups.map((nodes, index) => ({
      index,
      name: nodes.every((node) => node.name === nodes[0].name) ? nodes[0].name : "others",
      nodes,
      arrows: new Map(),
      row: 0,
      place: 0,
    }));
    connect(boxes);
    return { graphs: [...new Set(groups.flat().map((node) => node.graph))], rows: rowsOf(boxes) };
  });
}
