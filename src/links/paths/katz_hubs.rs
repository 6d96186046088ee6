//! The Katz index of many pairs in a network with hubs.
//!
//! Nearly all walks pass a hub, and each pair would follow them again. So walks are counted once
//! to and from each hub, and joined at the first hub on their way. Only those that meet no hub are
//! left to each pair. The counts are the same whole numbers, so the scores have the same bits.

use std::cmp::Reverse;

use super::batch::{LANES, Line};
use super::distance::Search;
use super::katz::{Series, bridge, extend, join};
use super::{Remainder, Steps, distinct_nodes, ends};
use crate::error::Result;
use crate::links::adjacency::{Adjacency, Marks};
use crate::links::pairs::Pairs;
use crate::links::sums::Sums;
use crate::runtime::Job;
use crate::{memory, with_simd, work};

/// The most that the tables may take.
const MOST_BYTES: usize = 2 << 30;
/// The nodes or pairs in one piece of work.
const RUN: usize = 4096;

/// The walks between one node and each of the hubs that are taken together.
type Counts = Line<u64>;

/// The hubs that it pays to take apart for these pairs, if any.
pub fn choose(
    job: &Job,
    steps: Steps,
    length: usize,
    pairs: Pairs,
    offset: u64,
) -> Result<Vec<u32>> {
    let (nodes, arcs) = (steps.forward.nodes(), steps.forward.arcs() as f64);
    let bytes = 2 * (length + 1) * size_of::<Counts>() * nodes + 8 * length * pairs.count();
    if length < 3 || bytes > MOST_BYTES || memory::check(2 * bytes).is_err() {
        return Ok(Vec::new());
    }
    // All costs are in steps along an arc. The pairs of one node share the walks from it.
    let count = pairs.count() as f64;
    let [sources, targets] = distinct_nodes(pairs, nodes, offset);
    let sharing = sources.min(targets) as f64 * length as f64 * arcs;
    let batch = 4.0 * length as f64 * (arcs + 4.0 * nodes as f64 + 6.0 * count);
    if sharing.min(count * arcs) < 2.0 * batch {
        return Ok(Vec::new());
    }
    let through = |node: u32| (steps.forward.degree(node) * steps.backward.degree(node)) as f64;
    let mut order = Vec::from_iter(0..nodes as u32);
    work::sort_by_key(job, &mut order, |&node| {
        (Reverse(through(node).to_bits()), node)
    })?;
    let (mut paths, mut left) = (order.iter().map(|&node| through(node)).sum::<f64>(), arcs);
    // As if the edges that are left joined their ends at random. Each pair goes half way.
    let each_pair = |paths: f64, left: f64| {
        let first = left * left / arcs;
        let reached = first / nodes as f64 * (paths / arcs).powi((length as i32 - 1) / 2);
        count * (200.0 + reached.min(first / 2.0))
    };
    let mut best = (each_pair(paths, left).min(sharing) / 2.0, 0);
    for (hubs, batches) in order.chunks_exact(LANES).zip(1..) {
        for &hub in hubs {
            paths -= through(hub);
            left -= steps.forward.degree(hub) as f64;
        }
        let cost = batches as f64 * batch + each_pair(paths, left);
        if cost < best.0 {
            best = (cost, batches * LANES);
        }
    }
    order.truncate(best.1);
    Ok(order)
}

/// The score of each pair, whose target `t` is the node `offset + t`.
pub fn score(
    job: &Job,
    steps: Steps,
    series: Series,
    hubs: &[u32],
    pairs: Pairs,
    offset: u64,
) -> Result<Vec<f64>> {
    let (nodes, length) = (steps.forward.nodes(), series.length);
    let mut is_hub = Marks::new(nodes);
    is_hub.add(hubs);
    let remainder = Remainder::new(job, steps, hubs)?;
    let rest = remainder.steps();

    // For each pair, its walks of 1 to `length` edges.
    let mut walks = work::zeroed::<u64>(pairs.count() * length)?;
    let tables = || -> Result<Vec<_>> { (0..=length).map(|_| work::zeroed(nodes)).collect() };
    let (mut to_hubs, mut from_hubs) = (tables()?, tables()?);
    for batch in hubs.chunks(LANES) {
        start(&mut to_hubs, batch, steps.backward, |node| {
            !is_hub.has(node)
        });
        start(&mut from_hubs, batch, steps.forward, |_| true);
        lengthen(job, &mut to_hubs, rest.forward)?;
        lengthen(job, &mut from_hubs, steps.backward)?;
        work::map(job, walks.chunks_mut(RUN * length), |run, walks| {
            with_simd!(_simd => for (walks, index) in walks.chunks_mut(length).zip(run * RUN..) {
                join_at_hubs(&to_hubs, &from_hubs, ends(pairs, index, offset), walks);
            });
            Ok(())
        })?;
    }
    drop((to_hubs, from_hubs));

    let powers = Vec::from_iter((1..=length as u32).map(|edges| series.term(edges, 1)));
    let mut scores = work::zeroed(pairs.count())?;
    let runs = scores.chunks_mut(64).zip(walks.chunks_mut(64 * length));
    let scratch = || ([(); 3].map(|()| Sums::new(nodes)), Search::new(nodes, true));
    work::map_with(job, runs, scratch, |(sums, search), run, (scores, all)| {
        for ((score, walks), index) in scores
            .iter_mut()
            .zip(all.chunks_mut(length))
            .zip(64 * run..)
        {
            let [source, target] = ends(pairs, index, offset);
            add_walks(job, rest, [source, target], sums, walks)?;
            for (power, &walks) in powers.iter().zip(&*walks) {
                *score += power * walks as f64;
            }
            if *score == 0.0 {
                search.start(steps, source);
                let found = search.reach(steps, target, 1);
                *score = found.map_or(0.0, |(distance, paths)| series.term(distance, paths));
            }
        }
        job.advance(scores.len())
    })?;
    Ok(scores)
}

/// Sets the walks of no edge, and those of one edge along `graph` to the nodes that are `open`.
fn start(tables: &mut [Vec<Counts>], hubs: &[u32], graph: &Adjacency, open: impl Fn(u32) -> bool) {
    for table in &mut tables[..2] {
        table.fill(Line::default());
    }
    for (lane, &hub) in hubs.iter().enumerate() {
        tables[0][hub as usize].0[lane] = 1;
        for &node in graph.of(hub).iter().filter(|&&node| open(node)) {
            tables[1][node as usize].0[lane] = 1;
        }
    }
}

/// Fills the later tables: each node sums the table before over its neighbours.
fn lengthen(job: &Job, tables: &mut [Vec<Counts>], graph: &Adjacency) -> Result<()> {
    for edges in 2..tables.len() {
        let (shorter, longer) = tables.split_at_mut(edges);
        let shorter = shorter[edges - 1].as_slice();
        work::map(job, longer[0].chunks_mut(RUN), |run, counts| {
            with_simd!(_simd => for (counts, node) in counts.iter_mut().zip((run * RUN) as u32..) {
                let mut sums = [0; LANES];
                for &other in graph.of(node) {
                    for (sum, count) in sums.iter_mut().zip(shorter[other as usize].0) {
                        *sum += count;
                    }
                }
                *counts = Line(sums);
            });
            Ok(())
        })?;
    }
    Ok(())
}

#[inline(always)]
fn join_at_hubs(to: &[Vec<Counts>], from: &[Vec<Counts>], ends: [u32; 2], walks: &mut [u64]) {
    for (edges, walks) in (1..).zip(walks) {
        let mut sums = [0; LANES];
        for (to, from) in to.iter().zip(from[..=edges].iter().rev()) {
            let (to, from) = (&to[ends[0] as usize].0, &from[ends[1] as usize].0);
            for lane in 0..LANES {
                sums[lane] += to[lane] * from[lane];
            }
        }
        *walks += sums.iter().sum::<u64>();
    }
}

/// Adds the walks of each length along `steps`, found from whichever end has less to do.
fn add_walks(
    job: &Job,
    steps: Steps,
    ends: [u32; 2],
    [from, to, spare]: &mut [Sums<u64>; 3],
    walks: &mut [u64],
) -> Result<()> {
    let (mut sides, graphs) = ([from, to], [steps.forward, steps.backward]);
    let mut arcs = [0, 1].map(|side| graphs[side].degree(ends[side]));
    for (side, end) in sides.iter_mut().zip(ends) {
        side.clear();
        side.add(&[end], 1);
    }
    let (last, shorter) = walks.split_last_mut().expect("the length is at least 1");
    for walks in shorter {
        job.check()?;
        let side = usize::from(arcs[1] < arcs[0]);
        extend(graphs[side], sides[side], spare);
        std::mem::swap(sides[side], spare);
        arcs[side] = sides[side].arcs(graphs[side]);
        *walks += join(sides[0], sides[1]);
    }
    let side = usize::from(arcs[1] < arcs[0]);
    *last += bridge(graphs[side], sides[side], sides[1 - side]);
    Ok(())
}
