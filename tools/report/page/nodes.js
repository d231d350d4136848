// The graphs of the frames that were kept. A stage is a graph whose groups have no edges.
import { run } from "./data.js";
import { Packed } from "./packed.js";

/**
 * @typedef {{name: string, start: number, end: number, nodes: GraphNode[],
 *   excerpt: import("./data.js").Excerpt}} Graph From its kick until the PPU had waited for it.
 * @typedef {{from: GraphNode, to: GraphNode, isByRange: boolean, reason: string}} Edge
 *
 * @typedef {object} GraphNode
 * @property {Graph} graph
 * @property {number} index Its place in its graph, where it follows all that it waits for.
 * @property {string} name
 * @property {boolean} isPpu
 * @property {number} jobs
 * @property {number} start
 * @property {number} end
 * @property {number} cycles Of all its jobs.
 * @property {number} onPath The cycles of those on its graph's critical path.
 * @property {Edge[]} before
 * @property {Edge[]} after
 */

/** Reads what `src/timeline/graphs.rs` writes. @param {import("./data.js").Excerpt} excerpt */
function readGraphs(excerpt) {
  const packed = new Packed(excerpt.graphs);
  /** @type {[string[], string[]]} */
  const [names, reasons] = [[], []];

  /** @param {Graph} graph */
  function readNode(graph) {
    const name = packed.sharedText(names);
    const jobs = packed.number();
    const start = graph.start + packed.number();
    /** @type {GraphNode} */
    const node = {
      graph,
      index: graph.nodes.length,
      name,
      isPpu: jobs % 2 === 1,
      jobs: jobs >> 1,
      start,
      end: start + packed.number(),
      cycles: packed.number(),
      onPath: packed.number(),
      before: [],
      after: [],
    };
    for (let edges = packed.number(); edges > 0; edges--) {
      const back = packed.number();
      const from = graph.nodes[node.index - (back >> 1)];
      const edge = {
        from,
        to: node,
        isByRange: back % 2 === 1,
        reason: packed.sharedText(reasons),
      };
      node.before.push(edge);
      from.after.push(edge);
    }
    graph.nodes.push(node);
  }

  const graphs = [];
  while (!packed.done) {
    const name = packed.sharedText(names);
    const start = packed.number();
    /** @type {Graph} */
    const graph = { name, start, end: start + packed.number(), nodes: [], excerpt };
    for (let nodes = packed.number(); nodes > 0; nodes--) readNode(graph);
    graphs.push(graph);
  }
  return graphs;
}

/** The graphs that have ended in each excerpt. */
export const graphsOf = new Map(run.timeline.excerpts.map((it) => [it, readGraphs(it)]));

/** @param {import("./data.js").Excerpt} excerpt */
export const nodesOf = (excerpt) => (graphsOf.get(excerpt) ?? []).flatMap((graph) => graph.nodes);

/** The excerpts that have any. */
export const withGraphs = run.timeline.excerpts.filter((it) => graphsOf.get(it)?.length);

/** What tells a node from all others of the run. @param {GraphNode} node */
export const nodeKey = ({ graph, index }) => `${graph.start}..${graph.end}:${index}`;

/** @param {string | null} key */
export const findNode = (key) =>
  key ? withGraphs.flatMap(nodesOf).find((node) => nodeKey(node) === key) : undefined;
