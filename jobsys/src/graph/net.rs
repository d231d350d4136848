//! The points that a graph's work passes, and which must come before which.
//!
//! A node has a start, a point for each of its jobs, and an end. Its start comes before its jobs and its
//! end after them, with no edges to say so.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use spu_sim::graph::{Cause, JobId, Reason};

/// More points than this wait in a join, if several others are to follow them all.
pub(super) const FEW: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Place {
    Start(usize),
    Job(JobId),
    End(usize),
    /// It stands for the points before it, so that m of those and n after it need not m times n edges.
    Join,
}

pub(super) struct Point {
    pub place: Place,
    /// The edges that leave it.
    pub edges: Vec<usize>,
    /// How many things it has yet to wait for, and the last of those so far.
    pub waiting: u32,
    pub cause: Option<Cause>,
}

pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub reason: Reason,
}

/// The points of one node.
#[derive(Clone, Copy, Default)]
pub(super) struct Points {
    pub start: usize,
    pub end: usize,
}

impl Points {
    pub fn job(self, job: usize) -> usize {
        self.start + 1 + job
    }
}

#[derive(Default)]
pub(super) struct Net {
    pub points: Vec<Point>,
    /// Once the nodes are in order, all edges to a node or a join come before all that leave it.
    pub edges: Vec<Edge>,
    nodes: usize,
}

impl Net {
    pub fn add_node(&mut self, jobs: usize) -> Points {
        let node = self.nodes;
        self.nodes += 1;
        let start = self.add(Place::Start(node), 0);
        for job in 0..jobs {
            self.add(Place::Job(JobId { node, job }), 1);
        }
        Points { start, end: self.add(Place::End(node), 0) }
    }

    fn add(&mut self, place: Place, waiting: u32) -> usize {
        self.points.push(Point { place, edges: Vec::new(), waiting, cause: None });
        self.points.len() - 1
    }

    pub fn link(&mut self, from: usize, to: usize, reason: Reason) {
        self.points[from].edges.push(self.edges.len());
        self.points[to].waiting += 1;
        self.edges.push(Edge { from, to, reason });
    }

    /// Has `to` wait for each of `sources` once.
    pub fn link_all(&mut self, sources: &mut Vec<usize>, to: usize, reason: &Reason) {
        sources.sort_unstable();
        sources.dedup();
        for &from in &*sources {
            self.link(from, to, reason.clone());
        }
    }

    /// Puts one point in the place of `sources`, if they are more than `most`.
    pub fn join(&mut self, sources: &mut Vec<usize>, most: usize, reason: &Reason) {
        if sources.len() > most {
            let join = self.add(Place::Join, 0);
            self.link_all(sources, join, reason);
            *sources = vec![join];
        }
    }

    /// The node that a point belongs to. Each join counts as one of its own, after all the real ones.
    pub fn owner(&self, point: usize) -> usize {
        match self.points[point].place {
            Place::Start(node) | Place::End(node) | Place::Job(JobId { node, .. }) => node,
            Place::Join => self.nodes + point,
        }
    }

    pub fn owners(&self) -> usize {
        self.nodes + self.points.len()
    }

    /// The nodes in an order that all edges agree with, and otherwise as they are. If there is none, the
    /// error has a cycle: each node in it, and why it waits for the next.
    pub fn serial_order(&self) -> Result<Vec<usize>, Vec<(usize, Reason)>> {
        let mut waiting = vec![0; self.owners()];
        let mut followers = vec![Vec::new(); self.owners()];
        for edge in &self.edges {
            waiting[self.owner(edge.to)] += 1;
            followers[self.owner(edge.from)].push(self.owner(edge.to));
        }
        // Joins go first, so that they hold no node back.
        let key = |owner: usize| Reverse((owner < self.nodes, owner));
        let mut free: BinaryHeap<_> =
            (0..self.nodes).filter(|&it| waiting[it] == 0).map(key).collect();
        let mut order = Vec::new();
        while let Some(Reverse((is_node, owner))) = free.pop() {
            order.extend(is_node.then_some(owner));
            for &follower in &followers[owner] {
                waiting[follower] -= 1;
                free.extend((waiting[follower] == 0).then(|| key(follower)));
            }
        }
        match (0..self.nodes).find(|&node| waiting[node] > 0) {
            None => Ok(order),
            Some(stuck) => Err(self.cycle_before(stuck, &waiting)),
        }
    }

    /// Goes back from a node among those that are still `waiting`, until it meets its own trail.
    fn cycle_before(&self, stuck: usize, waiting: &[u32]) -> Vec<(usize, Reason)> {
        let mut awaited = vec![None; self.owners()];
        for edge in self.edges.iter().filter(|edge| waiting[self.owner(edge.from)] > 0) {
            awaited[self.owner(edge.to)] = Some(edge);
        }
        let mut trail = Vec::new();
        let mut owner = stuck;
        while let Some(edge) = awaited[owner].take() {
            trail.push((owner, edge.reason.clone()));
            owner = self.owner(edge.from);
        }
        let cycle = trail.into_iter().skip_while(|&(it, _)| it != owner);
        cycle.filter(|&(it, _)| it < self.nodes).collect()
    }
}
