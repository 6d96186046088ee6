//! Nested dissection by multilevel vertex separators (Karypis and Kumar, 1998). On meshes and point
//! clouds it leaves much less fill than minimum degree does.

use std::collections::BinaryHeap;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::error::Result;
use crate::graph::Graph;
use crate::random::{Generator, stream};
use crate::runtime::Job;

/// Parts this small are not dissected.
const LEAF: usize = 24;
/// Graphs this small are not coarsened.
const SMALL: usize = 64;
/// The greatest share of the nodes on one side of a separator.
const BALANCE: f64 = 0.62;
/// A pass gives up after this many moves with no gain.
const PATIENCE: usize = 400;
const SEPARATOR: u8 = 2;
const NONE: u32 = u32::MAX;

/// A graph whose nodes and arcs each stand for several.
struct Weighted {
    starts: Vec<usize>,
    /// The far end and the weight.
    arcs: Vec<(u32, u32)>,
    weights: Vec<i64>,
}

/// Reorders `nodes` so that each separator follows the parts that it separates. Within a small
/// part, the order is kept.
pub fn dissect(graph: Graph, nodes: &[usize], job: &Job) -> Result<Vec<usize>> {
    let mut rank_of = vec![0; nodes.len()];
    (0..)
        .zip(nodes)
        .for_each(|(rank, &node)| rank_of[node] = rank);
    let mut whole = Weighted::new();
    for &node in nodes {
        let neighbors = graph.neighbors(node).iter();
        whole.push(1, neighbors.map(|&other| (rank_of[other as usize], 1)));
    }
    order_part(&whole, nodes.to_vec(), job)
}

fn order_part(graph: &Weighted, names: Vec<usize>, job: &Job) -> Result<Vec<usize>> {
    if names.len() <= LEAF {
        return Ok(names);
    }
    let sides = graph.separate(&mut stream(0, names[0] as u64), job)?.sides;
    let named = |side| std::iter::zip(&names, &sides).filter(move |(_, own)| **own == side);
    let order_side = |side| {
        let names = named(side).map(|(&name, _)| name).collect();
        order_part(&graph.on_side(&sides, side), names, job)
    };
    let (first, second) = rayon::join(|| order_side(0), || order_side(1));
    let separator = named(SEPARATOR).map(|(&name, _)| name);
    Ok(first?.into_iter().chain(second?).chain(separator).collect())
}

impl Weighted {
    fn new() -> Self {
        Self {
            starts: vec![0],
            arcs: Vec::new(),
            weights: Vec::new(),
        }
    }

    fn push(&mut self, weight: i64, arcs: impl IntoIterator<Item = (u32, u32)>) {
        self.weights.push(weight);
        self.arcs.extend(arcs);
        self.starts.push(self.arcs.len());
    }

    fn len(&self) -> usize {
        self.weights.len()
    }

    fn arcs(&self, node: usize) -> &[(u32, u32)] {
        &self.arcs[self.starts[node]..self.starts[node + 1]]
    }

    fn neighbors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.arcs(node).iter().map(|arc| arc.0 as usize)
    }

    fn on_side(&self, sides: &[u8], side: u8) -> Self {
        let kept = (0..self.len()).filter(|&node| sides[node] == side);
        let mut number = vec![NONE; self.len()];
        (0..)
            .zip(kept.clone())
            .for_each(|(new, old)| number[old] = new);
        let mut part = Self::new();
        for node in kept {
            let inside = self.neighbors(node).filter(|&other| sides[other] == side);
            part.push(1, inside.map(|other| (number[other], 1)));
        }
        part
    }

    /// Contracts a matching of heavy edges. Also gives each node's number in the result.
    fn coarsen(&self, generator: &mut Generator) -> (Self, Vec<u32>) {
        let mut number = vec![NONE; self.len()];
        let mut pairs = Vec::new();
        let mut nodes = Vec::from_iter(0..self.len());
        nodes.shuffle(generator);
        for node in nodes {
            if number[node] == NONE {
                let free = self
                    .arcs(node)
                    .iter()
                    .filter(|arc| number[arc.0 as usize] == NONE);
                let strength =
                    |arc: &&(u32, u32)| (i64::from(arc.1) << 16) / self.weights[arc.0 as usize];
                let mate = free.max_by_key(strength).map(|arc| arc.0 as usize);
                number[node] = pairs.len() as u32;
                number[mate.unwrap_or(node)] = pairs.len() as u32;
                pairs.push([Some(node), mate]);
            }
        }
        let mut coarse = Self::new();
        let (mut strengths, mut targets) = (vec![0; pairs.len()], Vec::new());
        for (own, pair) in (0..).zip(pairs) {
            let members = pair.into_iter().flatten();
            for &(other, strength) in members.clone().flat_map(|node| self.arcs(node)) {
                let target = number[other as usize];
                if target != own {
                    if strengths[target as usize] == 0 {
                        targets.push(target);
                    }
                    strengths[target as usize] += strength;
                }
            }
            let arc = |target: u32| (target, std::mem::take(&mut strengths[target as usize]));
            let weight = members.map(|node| self.weights[node]).sum();
            coarse.push(weight, targets.drain(..).map(arc));
        }
        (coarse, number)
    }

    fn separate(&self, generator: &mut Generator, job: &Job) -> Result<Cut> {
        job.check()?;
        if self.len() > SMALL {
            let (coarse, number) = self.coarsen(generator);
            if 10 * coarse.len() < 9 * self.len() {
                // The choice among a few tries is cheap while the graph is coarse.
                let total: i64 = self.weights.iter().sum();
                let is_middle = self.len() > 8 * SMALL && coarse.len() <= 8 * SMALL;
                let tries = if is_middle && total > 1000 { 4 } else { 1 };
                let mut attempt = || {
                    let sides = coarse.separate(generator, job)?.sides;
                    let projected = number.iter().map(|&node| sides[node as usize]);
                    Ok(Cut::refined(self, projected.collect()))
                };
                return Cut::best_of(tries, &mut attempt);
            }
        }
        Cut::best_of(4, || {
            let seed = generator.random_range(0..self.len());
            Ok(Cut::refined(self, self.grow_half(seed)))
        })
    }

    /// Grows side 0 breadth first until side 1 is no longer too heavy. Its frontier separates them.
    fn grow_half(&self, seed: usize) -> Vec<u8> {
        let mut sides = vec![1; self.len()];
        let total: i64 = self.weights.iter().sum();
        let mut far_weight = total;
        let mut frontier = std::collections::VecDeque::new();
        let mut seeds = (seed..self.len()).chain(0..seed);
        while 2 * far_weight > total {
            let mut reach = |node: usize, sides: &mut [u8]| {
                let is_new = sides[node] == 1;
                if is_new {
                    sides[node] = SEPARATOR;
                    far_weight -= self.weights[node];
                }
                is_new
            };
            if let Some(node) = frontier.pop_front() {
                sides[node] = 0;
                frontier.extend(
                    self.neighbors(node)
                        .filter(|&other| reach(other, &mut sides)),
                );
            } else {
                frontier.extend(seeds.find(|&node| reach(node, &mut sides)));
            }
        }
        sides
    }
}

struct Cut {
    sides: Vec<u8>,
    /// Of both sides and of the separator.
    weights: [i64; 3],
}

impl Cut {
    fn best_of(tries: usize, mut attempt: impl FnMut() -> Result<Self>) -> Result<Self> {
        let first = attempt()?;
        (1..tries).try_fold(first, |best, _| {
            Ok(std::cmp::min_by_key(best, attempt()?, Self::cost))
        })
    }

    fn cost(&self) -> (i64, i64) {
        let [first, second, separator] = self.weights;
        (separator, first.max(second))
    }

    fn refined(graph: &Weighted, sides: Vec<u8>) -> Self {
        let mut weights = [0; 3];
        for (&side, weight) in sides.iter().zip(&graph.weights) {
            weights[side as usize] += weight;
        }
        let mut cut = Self { sides, weights };
        let lighter = u8::from(weights[1] < weights[0]);
        for _ in 0..6 {
            let before = cut.cost();
            cut.push_into(graph, lighter);
            cut.push_into(graph, 1 - lighter);
            if cut.cost().0 == before.0 {
                break;
            }
        }
        cut
    }

    fn set(&mut self, graph: &Weighted, node: usize, side: u8) -> (usize, u8) {
        let old = std::mem::replace(&mut self.sides[node], side);
        self.weights[old as usize] -= graph.weights[node];
        self.weights[side as usize] += graph.weights[node];
        (node, old)
    }

    /// One pass of Fiduccia and Mattheyses: moves separator nodes to `side`, each drawing its
    /// neighbours on the other side into the separator, and keeps the best stage.
    fn push_into(&mut self, graph: &Weighted, side: u8) {
        let limit = (BALANCE * self.weights.iter().sum::<i64>() as f64) as i64;
        let gain = |node: usize, sides: &[u8]| {
            let drawn = graph.neighbors(node).filter(|&n| sides[n] == 1 - side);
            graph.weights[node] - drawn.map(|n| graph.weights[n]).sum::<i64>()
        };
        let mut gains = vec![0; graph.len()];
        let mut queue = BinaryHeap::new();
        for node in (0..graph.len()).filter(|&node| self.sides[node] == SEPARATOR) {
            gains[node] = gain(node, &self.sides);
            queue.push((gains[node], node));
        }
        let (mut least, mut undo, mut idle) = (self.cost(), Vec::new(), 0);
        while let Some((_, node)) = queue.pop() {
            // Gains only rise, so a node's stale entries come up after it has moved.
            if self.sides[node] != SEPARATOR {
                continue;
            }
            if idle > PATIENCE || self.weights[side as usize] + graph.weights[node] > limit {
                break;
            }
            undo.push(self.set(graph, node, side));
            for drawn in graph.neighbors(node) {
                if self.sides[drawn] != 1 - side {
                    continue;
                }
                undo.push(self.set(graph, drawn, SEPARATOR));
                gains[drawn] = gain(drawn, &self.sides);
                queue.push((gains[drawn], drawn));
                for freed in graph
                    .neighbors(drawn)
                    .filter(|&n| self.sides[n] == SEPARATOR)
                {
                    gains[freed] += graph.weights[drawn];
                    queue.push((gains[freed], freed));
                }
            }
            idle += 1;
            if self.cost() < least {
                (least, idle) = (self.cost(), 0);
                undo.clear();
            }
        }
        for (node, side) in undo.into_iter().rev() {
            self.set(graph, node, side);
        }
    }
}
