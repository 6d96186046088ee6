//! Walks from several starts at once, one in each vector lane, which share the passes over the arcs.

use crate::links::adjacency::Adjacency;

/// The starts that are walked together. Their numbers for one node fill a cache line.
pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line<T>(pub [T; LANES]);

// SAFETY: it is an array of `T`, and any padding may hold zeros too.
unsafe impl<T: bytemuck::Zeroable> bytemuck::Zeroable for Line<T> {}

impl Line<f64> {
    #[inline(always)]
    pub fn plus(mut self, other: Self) -> Self {
        for (sum, term) in self.0.iter_mut().zip(other.0) {
            *sum += term;
        }
        self
    }

    #[inline(always)]
    pub fn times(mut self, factor: f64) -> Self {
        self.0.iter_mut().for_each(|value| *value *= factor);
        self
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0 == [0.0; LANES]
    }
}

/// The starts that are in the lanes, and those that will be asked for.
#[derive(Default)]
pub struct Batch {
    held: Vec<u32>,
    /// The address of the arcs that they followed.
    followed: usize,
    expected: Vec<u32>,
}

impl Batch {
    pub fn expect(&mut self, starts: &[u32]) {
        starts.clone_into(&mut self.expected);
    }

    pub fn lane_of(&self, graph: &Adjacency, start: u32) -> Option<usize> {
        let lane = self.held.iter().position(|&held| held == start);
        lane.filter(|_| self.followed == std::ptr::from_ref(graph).addr())
    }

    /// `start` and as many of those that are expected after it as fit.
    pub fn following(&self, start: u32) -> Vec<u32> {
        let later = self.expected.iter().skip_while(|&&other| other != start);
        let starts = std::iter::once(start).chain(later.skip(1).copied());
        starts.take(LANES).collect()
    }

    pub fn hold(&mut self, graph: &Adjacency, starts: Vec<u32>) {
        (self.held, self.followed) = (starts, std::ptr::from_ref(graph).addr());
    }
}
