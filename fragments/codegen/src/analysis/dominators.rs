//! Immediate dominators, by the simple form of Lengauer and Tarjan's algorithm (1979). Unlike those
//! that climb the tree, it stays near linear when many edges leave one long chain of tests.
//!
//! A *node* is a block by its number in a depth-first preorder.

const NONE: usize = usize::MAX;

struct Node {
    block: usize,
    /// In the depth-first tree.
    parent: usize,
    semidominator: usize,
    dominator: usize,
    /// In the forest of finished nodes, whose paths are compressed.
    ancestor: usize,
    /// The node with the least semidominator from here up to `ancestor`, which is left out.
    best: usize,
    /// The nodes whose semidominator this is, as a linked list.
    first_waiting: usize,
    next_waiting: usize,
}

/// The immediate dominator of each of `count` blocks that can be reached from block 0. Only such blocks may
/// be given as `predecessors`.
pub fn find_dominators<S: Iterator<Item = usize>, P: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> S,
    predecessors: impl Fn(usize) -> P,
) -> Vec<usize> {
    let (mut nodes, number) = preorder(count, successors);
    let mut path = Vec::new();
    for node in (1..nodes.len()).rev() {
        for from in predecessors(nodes[node].block) {
            let best = evaluate(&mut nodes, number[from], &mut path);
            nodes[node].semidominator = nodes[node].semidominator.min(nodes[best].semidominator);
        }
        let Node { parent, semidominator, .. } = nodes[node];
        nodes[node].next_waiting = std::mem::replace(&mut nodes[semidominator].first_waiting, node);
        nodes[node].ancestor = parent;
        let mut waiting = std::mem::replace(&mut nodes[parent].first_waiting, NONE);
        while waiting != NONE {
            let best = evaluate(&mut nodes, waiting, &mut path);
            nodes[waiting].dominator =
                if nodes[best].semidominator < parent { best } else { parent };
            waiting = nodes[waiting].next_waiting;
        }
    }
    let mut dominators = vec![0; count];
    for node in 1..nodes.len() {
        if nodes[node].dominator != nodes[node].semidominator {
            nodes[node].dominator = nodes[nodes[node].dominator].dominator;
        }
        dominators[nodes[node].block] = nodes[nodes[node].dominator].block;
    }
    dominators
}

/// The nodes, and the number of each block.
fn preorder<S: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> S,
) -> (Vec<Node>, Vec<usize>) {
    let mut nodes = Vec::with_capacity(count);
    let mut number = vec![NONE; count];
    let mut pending = vec![(0, 0)];
    while let Some((block, parent)) = pending.pop() {
        if number[block] != NONE {
            continue;
        }
        let own = nodes.len();
        number[block] = own;
        nodes.push(Node {
            block,
            parent,
            semidominator: own,
            dominator: 0,
            ancestor: NONE,
            best: own,
            first_waiting: NONE,
            next_waiting: NONE,
        });
        pending.extend(successors(block).map(|to| (to, own)));
    }
    (nodes, number)
}

/// The node with the least semidominator on the way from `start` up to its root in the forest.
fn evaluate(nodes: &mut [Node], start: usize, path: &mut Vec<usize>) -> usize {
    let mut node = start;
    while nodes.get(nodes[node].ancestor).is_some_and(|above| above.ancestor != NONE) {
        path.push(node);
        node = nodes[node].ancestor;
    }
    while let Some(node) = path.pop() {
        let Node { ancestor, best, .. } = nodes[nodes[node].ancestor];
        if nodes[best].semidominator < nodes[nodes[node].best].semidominator {
            nodes[node].best = best;
        }
        nodes[node].ancestor = ancestor;
    }
    nodes[start].best
}

#[cfg(test)]
mod tests {
    use crate::analysis::cfg::Cfg;
    use crate::analysis::frontier::Frontiers;
    use crate::ir::{Block, Function};

    /// Whether a path from the entry gets to `goal` without passing `avoided`.
    fn reaches(function: &Function, goal: Block, avoided: Block) -> bool {
        let mut seen = vec![Function::ENTRY];
        let mut next = 0;
        while let Some(&block) = seen.get(next) {
            for edge in function[block].exit.edges.iter().filter(|_| block != avoided) {
                if !seen.contains(&edge.to) {
                    seen.push(edge.to);
                }
            }
            next += 1;
        }
        goal != avoided && seen.contains(&goal)
    }

    #[test]
    fn dominators_and_frontiers_of_random_graphs_meet_their_definitions() {
        let mut state = 1u32;
        let mut below = |limit: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 16) % limit
        };
        for _ in 0..500 {
            let mut function = Function::default();
            let count = 2 + below(14);
            for _ in 0..count {
                let block = function.add_block();
                let edges = (0..1 + below(2)).map(|_| Block(1 + below(count - 1)).into());
                function[block].exit.edges = edges.collect();
            }
            let cfg = Cfg::new(&function);
            let mut frontiers = Frontiers::new(&function, &cfg);
            for &above in &cfg.order {
                let mut frontier = Vec::new();
                frontiers.take(above, &mut frontier);
                frontiers.restore();
                for &block in &cfg.order {
                    let dominates = !reaches(&function, block, above);
                    assert_eq!(cfg.dominates(above, block), dominates);
                    let borders = cfg.incoming(block).iter().any(|it| cfg.dominates(above, it.0));
                    assert_eq!(
                        frontier.contains(&block),
                        borders && (!dominates || block == above)
                    );
                }
            }
        }
    }
}
