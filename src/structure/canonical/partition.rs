//! Ordered partitions of the nodes, and their refinement until they are equitable: until the nodes
//! of a cell all have the same number of neighbours in each cell.

use std::collections::VecDeque;
use std::ops::Range;

use super::owned_graph::OwnedGraph;
use crate::error::Result;
use crate::random::mix;
use crate::runtime::Job;

#[derive(Clone, Copy, Default)]
struct Node {
    place: u32,
    cell: u32,
    /// Its neighbours in the cell that is being used to split the others.
    hits: u32,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    end: u32,
    /// How many of its nodes have hits. They are gathered at its end.
    touched: u32,
    queued: bool,
}

/// A cell is a range of places in `order`, and is named by the first of them.
pub struct Partition {
    order: Vec<u32>,
    nodes: Vec<Node>,
    cells: Vec<Cell>,
    /// Every cell but the first, in order of creation, so that splits can be undone.
    splits: Vec<u32>,
    queue: VecDeque<u32>,
    touched_cells: Vec<u32>,
    splitter: Vec<u32>,
}

impl Partition {
    pub fn by_colour<T: Ord>(colours: &[T]) -> Self {
        let mut order: Vec<u32> = (0..colours.len() as u32).collect();
        order.sort_unstable_by_key(|&node| &colours[node as usize]);
        let colour = |place: usize| &colours[order[place] as usize];
        Self::new(order.clone(), |place| colour(place) != colour(place - 1))
    }

    /// The nodes in `order`, with a new cell at each later place for which `starts_cell` holds.
    pub fn new(order: Vec<u32>, starts_cell: impl Fn(usize) -> bool) -> Self {
        let size = order.len();
        let mut nodes = vec![Node::default(); size];
        let mut cells = vec![Cell::default(); size];
        let mut splits = Vec::with_capacity(size);
        let mut cell = 0;
        for (place, &node) in (0..).zip(&order) {
            if place > 0 && starts_cell(place as usize) {
                cell = place;
                splits.push(cell);
            }
            let hits = 0;
            nodes[node as usize] = Node { place, cell, hits };
            cells[cell as usize].end = place + 1;
        }
        Self {
            order,
            nodes,
            cells,
            splits,
            queue: VecDeque::new(),
            touched_cells: Vec::new(),
            splitter: Vec::new(),
        }
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    pub fn into_order(self) -> Vec<u32> {
        self.order
    }

    pub fn is_discrete(&self) -> bool {
        self.splits.len() + 1 >= self.order.len()
    }

    #[inline]
    pub fn cell_of(&self, node: u32) -> u32 {
        self.nodes[node as usize].cell
    }

    #[inline]
    pub fn members(&self, cell: u32) -> &[u32] {
        &self.order[self.span(cell)]
    }

    pub fn cells(&self) -> impl Iterator<Item = u32> {
        let next = |&cell: &u32| self.cells.get(cell as usize).map(|cell| cell.end);
        std::iter::successors(Some(0), next).take_while(|&cell| (cell as usize) < self.order.len())
    }

    #[inline]
    fn span(&self, cell: u32) -> Range<usize> {
        cell as usize..self.cells[cell as usize].end as usize
    }

    /// A state to which [`Self::undo`] can return.
    pub fn mark(&self) -> usize {
        self.splits.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for cell in self.splits.drain(mark..).rev() {
            let end = self.cells[cell as usize].end;
            let previous = self.nodes[self.order[cell as usize - 1] as usize].cell;
            self.cells[previous as usize].end = end;
            for &node in &self.order[cell as usize..end as usize] {
                self.nodes[node as usize].cell = previous;
            }
        }
    }

    /// Gives `node` a cell of its own, after the rest of its old one.
    pub fn isolate(&mut self, node: u32) {
        let cell = self.cell_of(node);
        let last = self.cells[cell as usize].end - 1;
        if last > cell {
            self.move_to(node, last);
            self.split_off(cell, last);
        }
    }

    #[inline]
    fn move_to(&mut self, node: u32, place: u32) {
        let old = std::mem::replace(&mut self.nodes[node as usize].place, place);
        let displaced = std::mem::replace(&mut self.order[place as usize], node);
        self.order[old as usize] = displaced;
        self.nodes[displaced as usize].place = old;
    }

    /// Makes a new cell of the places of `cell` from `first` on.
    #[inline]
    fn split_off(&mut self, cell: u32, first: u32) {
        let end = std::mem::replace(&mut self.cells[cell as usize].end, first);
        self.cells[first as usize].end = end;
        self.splits.push(first);
        for &node in &self.order[first as usize..end as usize] {
            self.nodes[node as usize].cell = first;
        }
    }

    #[inline]
    pub fn queue(&mut self, cell: u32) {
        if !std::mem::replace(&mut self.cells[cell as usize].queued, true) {
            self.queue.push_back(cell);
        }
    }

    pub fn queue_all(&mut self) {
        self.queue.reserve(self.order.len());
        let mut cell = 0;
        while (cell as usize) < self.order.len() {
            self.queue(cell);
            cell = self.cells[cell as usize].end;
        }
    }

    /// Splits cells by their neighbours in the queued cells, until the partition is equitable.
    ///
    /// `observe` sees a digest of each step that does not depend on how nodes are numbered. When it
    /// returns false, so does this, with the work half done.
    pub fn refine(
        &mut self,
        graph: &OwnedGraph,
        job: &Job,
        mut observe: impl FnMut(u64) -> bool,
    ) -> Result<bool> {
        let mut wanted = true;
        while let Some(cell) = self.queue.pop_front() {
            self.cells[cell as usize].queued = false;
            if wanted && !self.is_discrete() {
                job.check()?;
                self.count_hits(graph, cell, job)?;
                self.touched_cells.sort_unstable();
                let mut digest = 0;
                while let Some(touched) = self.touched_cells.pop() {
                    digest = self.split_by_hits(touched, digest);
                }
                wanted = observe(mix(digest, cell.into()));
            }
        }
        Ok(wanted)
    }

    fn count_hits(&mut self, graph: &OwnedGraph, splitter: u32, job: &Job) -> Result<()> {
        // A copy, since the splitter's own nodes move when they are hit.
        let mut members = std::mem::take(&mut self.splitter);
        members.extend_from_slice(self.members(splitter));
        for member in members.drain(..) {
            job.check()?;
            for &neighbor in graph.neighbors(member) {
                let node = &mut self.nodes[neighbor as usize];
                let cell = &mut self.cells[node.cell as usize];
                if cell.end == node.cell + 1 {
                    continue;
                }
                node.hits += 1;
                if node.hits == 1 {
                    if cell.touched == 0 {
                        self.touched_cells.push(node.cell);
                    }
                    cell.touched += 1;
                    let place = cell.end - cell.touched;
                    self.move_to(neighbor, place);
                }
            }
        }
        self.splitter = members;
        Ok(())
    }

    /// Takes time in proportion to the nodes that were hit, however large the cell is.
    fn split_by_hits(&mut self, cell: u32, mut digest: u64) -> u64 {
        let state = &mut self.cells[cell as usize];
        let (end, queued) = (state.end, state.queued);
        let first_hit = end - std::mem::take(&mut state.touched);
        let hit = &mut self.order[first_hit as usize..end as usize];
        hit.sort_unstable_by_key(|&node| self.nodes[node as usize].hits);

        let mark = self.mark();
        let mut largest = (0, cell);
        for place in (first_hit..end).rev() {
            let node = &mut self.nodes[self.order[place as usize] as usize];
            node.place = place;
            let hits = std::mem::take(&mut node.hits);
            if place == first_hit || self.nodes[self.order[place as usize - 1] as usize].hits < hits
            {
                digest = digest.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                digest = digest.wrapping_add(u64::from(hits) << 32 | u64::from(place));
                if place > cell {
                    largest = largest.max((self.cells[cell as usize].end - place, place));
                    self.split_off(cell, place);
                }
            }
        }
        // Hopcroft's rule: what the largest part would split follows from the whole and the rest.
        if queued || self.span(cell).len() >= largest.0 as usize {
            largest.1 = cell;
        }
        for index in mark..=self.mark() {
            let part = self.splits.get(index).copied().unwrap_or(cell);
            if part != largest.1 {
                self.queue(part);
            }
        }
        digest
    }
}
