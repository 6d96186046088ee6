//! Takes a graph apart along an equitable partition.
//!
//! Swapping edges and non-edges between two cells, or within one, changes no isomorphism that keeps
//! the cells. Once every pair of cells has the sparser of its two forms, the graph often falls into
//! pieces. These can be labelled one by one and then sorted, where a search would have to find out
//! that equal pieces can be exchanged.

use super::owned_graph::OwnedGraph;
use super::partition::Partition;
use super::search::best_order;
use crate::error::Result;
use crate::runtime::Job;
use crate::work;

/// Gives a cell of its own to each node outside the piece, if any, that has most of the open nodes.
///
/// That piece is left to the caller's search, which keeps the recursion logarithmically deep.
pub fn settle_small_pieces(graph: &OwnedGraph, partition: &mut Partition, job: &Job) -> Result<()> {
    if partition.is_discrete() {
        return Ok(());
    }
    let is_open = |&node: &u32| partition.members(partition.cell_of(node)).len() > 1;
    let open: Vec<u32> = partition.order().iter().copied().filter(is_open).collect();
    let sparse = sparser_form(graph, partition, &open, job)?;
    // From here on, a node is named by its index in `open`, which ascends with its cell.
    let cell_of = |node: u32| partition.cell_of(open[node as usize]);

    let mut settled = Vec::with_capacity(open.len());
    let mut forms = Vec::new();
    let mut pieces = Vec::new();
    let mut local = vec![u32::MAX; open.len()];
    let mut piece = Vec::new();
    for seed in 0..open.len() as u32 {
        if local[seed as usize] != u32::MAX {
            continue;
        }
        job.check()?;
        collect_piece(&sparse, seed, &mut piece, &mut local);
        if 2 * piece.len() > open.len() {
            continue;
        }
        let (first_node, first_word) = (settled.len(), forms.len());
        forms.push(piece.len() as u32);
        forms.extend(piece.iter().map(|&node| cell_of(node)));
        if piece.len() <= 2 {
            // A node or an edge has one form, and two ends in the same cell are interchangeable.
            settled.extend(&piece);
        } else {
            let arcs = piece.iter().map(|&node| sparse.neighbors(node).len()).sum();
            let mut part = OwnedGraph::with_capacity(piece.len(), arcs);
            for &node in &piece {
                part.push_node(sparse.neighbors(node).iter().map(|&n| local[n as usize]));
            }
            let starts_cell = |place: usize| cell_of(piece[place]) != cell_of(piece[place - 1]);
            let cells = Partition::new((0..piece.len() as u32).collect(), starts_cell);
            let order = best_order(&part, cells, job)?;
            part.write_form(&order, &mut forms);
            settled.extend(order.iter().map(|&node| piece[node as usize]));
        }
        work::reserve(&mut pieces, 1)?;
        pieces.push((first_word..forms.len(), first_node..settled.len()));
    }
    work::sort_by_key(job, &mut pieces, |(form, _)| &forms[form.clone()])?;
    for (_, nodes) in pieces {
        for &node in &settled[nodes] {
            partition.isolate(open[node as usize]);
        }
    }
    Ok(())
}

/// Lists the component of `seed` in ascending order, and notes each node's index in it.
fn collect_piece(graph: &OwnedGraph, seed: u32, piece: &mut Vec<u32>, local: &mut [u32]) {
    piece.clear();
    piece.push(seed);
    local[seed as usize] = 0;
    let mut head = 0;
    while let Some(&node) = piece.get(head) {
        head += 1;
        for &next in graph.neighbors(node) {
            if std::mem::replace(&mut local[next as usize], 0) == u32::MAX {
                piece.push(next);
            }
        }
    }
    piece.sort_unstable();
    for (index, &node) in (0..).zip(piece.iter()) {
        local[node as usize] = index;
    }
}

/// The graph on the `open` nodes, complemented between cells that are more than half joined.
fn sparser_form(
    graph: &OwnedGraph,
    partition: &Partition,
    open: &[u32],
    job: &Job,
) -> Result<OwnedGraph> {
    let size = partition.order().len();
    let mut index_of = vec![0; size];
    for (index, &node) in (0..).zip(open) {
        index_of[node as usize] = index;
    }
    let arcs = open.iter().map(|&node| graph.neighbors(node).len()).sum();
    let mut sparse = OwnedGraph::with_capacity(open.len(), arcs);
    let mut hits = vec![0; size];
    let mut last_joined_to = vec![u32::MAX; size];
    let mut row = Vec::new();
    for &node in open {
        job.check()?;
        let own = partition.cell_of(node);
        let neighbors = graph.neighbors(node);
        last_joined_to[node as usize] = node;
        for &neighbor in neighbors {
            hits[partition.cell_of(neighbor) as usize] += 1;
            last_joined_to[neighbor as usize] = node;
        }
        let is_dense = |cell: u32, hits: usize| {
            2 * hits + usize::from(cell == own) > partition.members(cell).len()
        };
        for &neighbor in neighbors {
            let cell = partition.cell_of(neighbor);
            if !is_dense(cell, hits[cell as usize]) {
                row.push(neighbor);
            }
        }
        for &neighbor in neighbors {
            let cell = partition.cell_of(neighbor);
            if is_dense(cell, std::mem::take(&mut hits[cell as usize])) {
                let members = partition.members(cell).iter();
                row.extend(members.filter(|&&other| last_joined_to[other as usize] != node));
            }
        }
        sparse.push_node(row.drain(..).map(|other: u32| index_of[other as usize]));
    }
    Ok(sparse)
}
