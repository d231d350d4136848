//! A scheduler of its own, on the machine interface: a merge sort whose jobs form a tree. A merge is
//! ready as soon as its two halves are sorted, and the largest job that is ready goes first.
//!
//! `cargo run --example scheduler -- [--trace FILE] [--debug]`

use std::collections::{BinaryHeap, HashMap};
use std::error::Error;
use std::fs::File;

use spu_jobs::sim::{Event, Ticket, Until, Work};
use spu_jobs::{Buffer, Build, Config, Debugger, Simulator};

const WORDS: usize = 16_384;
const LEAVES: usize = 32;

/// The jobs are numbered as in a heap: 1 is the root, and the halves of job n are 2n and 2n + 1.
fn job(sort: &Work, node: usize, address: u32) -> Work {
    let level = 1 << node.ilog2();
    let count = WORDS / level;
    let first = (node - level) * count;
    sort.clone()
        .label(format!("words {first}..{}", first + count))
        .argument_u64(u64::from(address) + 4 * first as u64)
        .argument_u64(count as u64)
        .argument_u64((node >= LEAVES).into())
}

/// Sorts `words`, and gives the cycles that it took.
fn sort(simulator: &Simulator, words: &mut Buffer<u32>) -> Result<u64, Box<dyn Error>> {
    let program = Build::new().source("sort.c", include_str!("sort.c")).program()?;
    let work = Work::isolated("sort", program.image().clone());
    let address = words.address(0).address();
    let grant = simulator.grant("sort", [words.lend_mut()]);

    // By the job's size, which falls as its number rises.
    let mut ready: BinaryHeap<(usize, Ticket)> = BinaryHeap::new();
    let mut nodes: HashMap<Ticket, usize> = HashMap::new();
    let mut newly_ready: Vec<usize> = (LEAVES..2 * LEAVES).collect();
    let mut is_sorted = [false; 2 * LEAVES];
    loop {
        for node in newly_ready.drain(..) {
            let ticket = grant.prepare(job(&work, node, address))?;
            nodes.insert(ticket, node);
            ready.push((WORDS >> node.ilog2(), ticket));
        }
        while let Some(spu) = simulator.free_spu()
            && let Some((_, ticket)) = ready.pop()
        {
            simulator.start(ticket, spu)?;
        }
        match simulator.run_until(Until::Event) {
            Event::Ended { ticket, .. } => {
                // Whatever is prepared from now on reads what this job has put.
                simulator.commit(ticket)?;
                let node = nodes[&ticket];
                is_sorted[node] = true;
                if node > 1 && is_sorted[node ^ 1] {
                    newly_ready.push(node / 2);
                }
            }
            Event::Faulted { .. } | Event::Idle => return Ok(grant.close()?.cycles),
            _ => {}
        }
    }
}

fn shuffled(simulator: &Simulator) -> Result<Buffer<u32>, Box<dyn Error>> {
    let words: Vec<u32> = (0..WORDS as u32).map(|n| n * 7919 % WORDS as u32).collect();
    Ok(simulator.memory().alloc_from("words", &words)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut simulator = Simulator::new(Config::default())?;
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--debug" => Debugger::new().attach(&mut simulator),
            "--trace" => {
                let path = arguments.next().ok_or("--trace needs a file's name")?;
                simulator.start_trace(File::create(path)?);
            }
            _ => return Err(format!("`{argument}` is not --trace or --debug").into()),
        }
    }
    let mut words = shuffled(&simulator)?;
    let cycles = sort(&simulator, &mut words)?;
    println!("{cycles} cycles; in order: {}", words.to_vec().is_sorted());
    Ok(simulator.finish_trace()?)
}

#[cfg(test)]
mod tests;
