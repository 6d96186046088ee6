//! Seeded random graphs from the families on which generators are usually trained.

pub mod sampling;

use std::ops::Range;

use rand::RngExt;

use crate::error::Result;
use crate::graph::{GraphBuffer, GraphBuilder, LabelKinds, build};
use crate::memory;
use crate::perturb::Rewirer;
use crate::random::{Generator, mix, stream};
use crate::runtime::Job;
use sampling::{check_request, random_pairs, successes};

/// The least and the greatest value of a size that is drawn uniformly for each graph.
pub type Size = (u32, u32);

#[derive(Debug, Clone, Copy)]
pub enum Family {
    Planar {
        nodes: Size,
    },
    Tree {
        nodes: Size,
    },
    Lobster {
        nodes: Size,
        p_leg: f64,
        p_foot: f64,
    },
    Sbm {
        blocks: Size,
        block_nodes: Size,
        p_in: f64,
        p_out: f64,
    },
    Community {
        nodes: Size,
        communities: Size,
        p_in: f64,
        bridges: f64,
    },
    Grid {
        rows: Size,
        columns: Size,
    },
    ErdosRenyi {
        nodes: Size,
        p: f64,
    },
    BarabasiAlbert {
        nodes: Size,
        m: u32,
    },
    WattsStrogatz {
        nodes: Size,
        k: u32,
        p: f64,
    },
}

/// Draws `count` graphs. A longer run with the same seed starts with the same graphs.
pub fn generate(family: Family, count: usize, seed: u64, job: &Job) -> Result<GraphBuffer> {
    let (most_nodes, most_edges) = family.expected_size(|size| size.1.into());
    let (nodes, edges) = family.expected_size(|size| f64::from(size.0 + size.1) / 2.0);
    check_request(most_edges, count as f64 * (1.0 + nodes + edges))?;
    // Salted, so that these graphs are independent of whatever else is given the same seed.
    let seed = mix(seed, u64::from_le_bytes(*b"datasets"));
    let make = |index, builder: &mut GraphBuilder| {
        let _room = memory::claim((128.0 * most_nodes + 16.0 * most_edges) as usize)?;
        family.draw(&mut stream(seed, index as u64), builder, job)
    };
    Ok(build(0..count, LabelKinds::default(), job, make)?.graphs)
}

impl Family {
    /// Roughly the nodes and edges of a graph whose sizes are picked by `pick`.
    fn expected_size(self, pick: impl Fn(Size) -> f64) -> (f64, f64) {
        let (nodes, degree) = match self {
            Self::Planar { nodes } => (pick(nodes), 6.0),
            Self::Tree { nodes } | Self::Lobster { nodes, .. } => (pick(nodes), 2.0),
            Self::Sbm {
                blocks,
                block_nodes,
                p_in,
                p_out,
            } => {
                let (blocks, size) = (pick(blocks), pick(block_nodes));
                (blocks * size, size * (p_in + (blocks - 1.0) * p_out))
            }
            Self::Community {
                nodes,
                communities,
                p_in,
                bridges,
            } => {
                let (nodes, parts) = (pick(nodes), pick(communities));
                (
                    nodes,
                    p_in * nodes / f64::from(communities.0) + 2.0 * bridges + parts * parts / nodes,
                )
            }
            Self::Grid { rows, columns } => (pick(rows) * pick(columns), 4.0),
            Self::ErdosRenyi { nodes, p } => (pick(nodes), p * pick(nodes)),
            Self::BarabasiAlbert { nodes, m } => (pick(nodes), 2.0 * f64::from(m)),
            Self::WattsStrogatz { nodes, k, .. } => (pick(nodes), k.into()),
        };
        (nodes, nodes * degree / 2.0)
    }

    fn draw(self, random: &mut Generator, builder: &mut GraphBuilder, job: &Job) -> Result<()> {
        let mut pick = |size: Size| random.random_range(size.0..=size.1);
        let edges = &mut builder.edges;
        builder.num_nodes = match self {
            Self::Planar { nodes } => delaunay(pick(nodes), random, edges, job)?,
            Self::Tree { nodes } => tree(pick(nodes), random, edges),
            Self::Lobster {
                nodes,
                p_leg,
                p_foot,
            } => lobster(pick(nodes), p_leg, p_foot, random, edges),
            Self::Sbm {
                blocks,
                block_nodes,
                p_in,
                p_out,
            } => {
                let sizes: Vec<u32> = (0..pick(blocks)).map(|_| pick(block_nodes)).collect();
                block_model(&sizes, p_in, p_out, random, edges, job)?
            }
            Self::Community {
                nodes,
                communities,
                p_in,
                bridges,
            } => community(
                pick(nodes),
                pick(communities),
                p_in,
                bridges,
                random,
                edges,
                job,
            )?,
            Self::Grid { rows, columns } => grid(pick(rows), pick(columns), edges),
            Self::ErdosRenyi { nodes, p } => {
                block_model(&[pick(nodes)], p, 0.0, random, edges, job)?
            }
            Self::BarabasiAlbert { nodes, m } => preferential(pick(nodes), m, random, edges, job)?,
            Self::WattsStrogatz { nodes, k, p } => {
                small_world(pick(nodes), k, p, random, edges, job)?
            }
        } as usize;
        Ok(())
    }
}

// Each of the following adds the edges of one graph, and returns its number of nodes.
type Edges = Vec<(u32, u32)>;

fn delaunay(nodes: u32, random: &mut Generator, edges: &mut Edges, job: &Job) -> Result<u32> {
    let point = |_| delaunator::Point {
        x: random.random(),
        y: random.random(),
    };
    let points: Vec<_> = (0..nodes).map(point).collect();
    let mesh = match nodes > 200_000 {
        true => job.abandonable(move || delaunator::triangulate(&points))?,
        false => delaunator::triangulate(&points),
    };
    for (side, &twin) in mesh.halfedges.iter().enumerate() {
        // A side on the hull has the greatest possible number for a twin.
        if side < twin {
            let next = delaunator::next_halfedge(side);
            edges.push((mesh.triangles[side] as u32, mesh.triangles[next] as u32));
        }
    }
    if mesh.triangles.is_empty() {
        edges.extend((1..nodes).map(|node| (node - 1, node)));
    }
    Ok(nodes)
}

/// Decodes a uniform Prüfer sequence, in linear time.
fn tree(nodes: u32, random: &mut Generator, edges: &mut Edges) -> u32 {
    if nodes < 2 {
        return nodes;
    }
    let mut parents: Vec<u32> = (2..nodes).map(|_| random.random_range(0..nodes)).collect();
    parents.push(nodes - 1);
    let mut children = vec![0u32; nodes as usize];
    parents
        .iter()
        .for_each(|&parent| children[parent as usize] += 1);
    let (mut scanned, mut exposed) = (0, None);
    for parent in parents {
        let leaf = exposed.take().unwrap_or_else(|| {
            while children[scanned as usize] > 0 {
                scanned += 1;
            }
            scanned += 1;
            scanned - 1
        });
        edges.push((leaf, parent));
        children[parent as usize] -= 1;
        if children[parent as usize] == 0 && parent < scanned {
            exposed = Some(parent);
        }
    }
    nodes
}

/// Grows a path, on which each node gets legs and each leg gets feet for as long as a coin allows.
fn lobster(nodes: u32, p_leg: f64, p_foot: f64, random: &mut Generator, edges: &mut Edges) -> u32 {
    let (mut spine, mut leg) = (0, None);
    for node in 1..nodes {
        let parent = match leg {
            Some(leg) if random.random_bool(p_foot) => leg,
            _ if random.random_bool(p_leg) => {
                leg = Some(node);
                spine
            }
            _ => {
                leg = None;
                std::mem::replace(&mut spine, node)
            }
        };
        edges.push((parent, node));
    }
    nodes
}

fn block_model(
    sizes: &[u32],
    p_in: f64,
    p_out: f64,
    random: &mut Generator,
    edges: &mut Edges,
    job: &Job,
) -> Result<u32> {
    let mut first = 0;
    for &size in sizes {
        random_pairs(size as usize, p_in, random, job, |(a, b)| {
            edges.push((first + a, first + b))
        })?;
        join(
            &(0..first),
            &(first..first + size),
            p_out,
            random,
            edges,
            job,
        )?;
        first += size;
    }
    Ok(first)
}

fn join(
    one: &Range<u32>,
    other: &Range<u32>,
    p: f64,
    random: &mut Generator,
    edges: &mut Edges,
    job: &Job,
) -> Result<()> {
    let width = other.len() as u64;
    successes(one.len() as u64 * width, p, random, job, |pair| {
        edges.push((
            one.start + (pair / width) as u32,
            other.start + (pair % width) as u32,
        ));
    })
}

/// Communities of equal size, with about `bridges` × `nodes` edges between them in all, and at
/// least one between any two.
fn community(
    nodes: u32,
    count: u32,
    p_in: f64,
    bridges: f64,
    random: &mut Generator,
    edges: &mut Edges,
    job: &Job,
) -> Result<u32> {
    let start = |part: u32| (u64::from(nodes) * u64::from(part) / u64::from(count)) as u32;
    let parts: Vec<Range<u32>> = (0..count)
        .map(|part| start(part)..start(part + 1))
        .collect();
    let sizes: Vec<u32> = parts.iter().map(|part| part.end - part.start).collect();
    block_model(&sizes, p_in, 0.0, random, edges, job)?;
    let p_out = 2.0 * bridges * f64::from(count) / (f64::from(nodes) * f64::from(count - 1));
    for (index, one) in parts.iter().enumerate() {
        for other in &parts[..index] {
            job.check()?;
            let before = edges.len();
            join(one, other, p_out, random, edges, job)?;
            if edges.len() == before {
                edges.push((
                    random.random_range(one.clone()),
                    random.random_range(other.clone()),
                ));
            }
        }
    }
    Ok(nodes)
}

fn grid(rows: u32, columns: u32, edges: &mut Edges) -> u32 {
    let nodes = rows * columns;
    edges.extend(
        (1..nodes)
            .filter(|node| node % columns > 0)
            .map(|node| (node - 1, node)),
    );
    edges.extend((columns..nodes).map(|node| (node - columns, node)));
    nodes
}

/// Starts from a star. Each further node joins `m` others, chosen in proportion to their degrees.
fn preferential(
    nodes: u32,
    m: u32,
    random: &mut Generator,
    edges: &mut Edges,
    job: &Job,
) -> Result<u32> {
    edges.extend((1..=m).map(|leaf| (0, leaf)));
    let mut last_chosen_by = vec![0; nodes as usize];
    for node in m + 1..nodes {
        job.check()?;
        let earlier = edges.len();
        while edges.len() < earlier + m as usize {
            let end = random.random_range(0..2 * earlier as u32) as usize;
            let other = <[u32; 2]>::from(edges[end / 2])[end % 2];
            if std::mem::replace(&mut last_chosen_by[other as usize], node) != node {
                edges.push((other, node));
            }
        }
    }
    Ok(nodes)
}

/// A ring with `k` neighbours for each node, whose edges each move their far end with probability `p`.
fn small_world(
    nodes: u32,
    k: u32,
    p: f64,
    random: &mut Generator,
    edges: &mut Edges,
    job: &Job,
) -> Result<u32> {
    for step in 1..=k / 2 {
        edges.extend((0..nodes).map(|node| (node, (node + step) % nodes)));
    }
    let mut rewirer = Rewirer::new(nodes as usize, edges, job)?;
    for edge in edges {
        job.check()?;
        if random.random_bool(p) {
            edge.1 = rewirer.move_end(edge.0, edge.1, random);
        }
    }
    Ok(nodes)
}
