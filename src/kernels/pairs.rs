//! All pairs of two sets of rows, block by block and tile by tile.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::layout::{Layout, Panel};
use super::tile::{Measures, Tables, Tile};
use super::{Line, Metric, TILE_HEIGHT, TILE_WIDTH};
use crate::error::Result;
use crate::rows::Rows;
use crate::runtime::Job;

/// Blocks whose results are held at once, which bounds memory.
const WAVE: usize = 512;

/// Where the measures of pairs come from.
enum Source<'a> {
    Rows(Layout<'a>),
    /// A row-major matrix of this width, from a caller's own kernel.
    Matrix(&'a [f64], usize),
}

pub struct RowPairs<'a> {
    source: Source<'a>,
    pub rows: usize,
    pub columns: usize,
    /// Whether both sides are one set, of whose pairs only those with `row < column` count.
    pub triangle: bool,
    /// Kept between blocks, since a wide layout makes them costly to set up.
    idle: Mutex<Vec<Workspace>>,
}

/// What one thread needs.
#[derive(Default)]
struct Workspace {
    panel: Panel,
    tables: Tables,
    values: [Line; TILE_HEIGHT],
}

#[derive(Clone)]
pub struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<'a> RowPairs<'a> {
    /// Every row of `a` against every row of `b`.
    pub fn across(a: Rows<'a>, b: Rows<'a>, metric: Metric, job: &Job) -> Result<Self> {
        Self::of_rows(vec![a, b], metric, job)
    }

    /// Each pair of different rows, once.
    pub fn within(rows: Rows<'a>, metric: Metric, job: &Job) -> Result<Self> {
        Self::of_rows(vec![rows], metric, job)
    }

    /// The pairs of a kernel matrix that is already computed.
    pub fn given(values: &'a [f64], (rows, columns): (usize, usize), triangle: bool) -> Self {
        Self::new(Source::Matrix(values, columns), (rows, columns), triangle)
    }

    fn of_rows(sides: Vec<Rows<'a>>, metric: Metric, job: &Job) -> Result<Self> {
        let (shape, triangle) = (
            (sides[0].len(), sides[sides.len() - 1].len()),
            sides.len() == 1,
        );
        let layout = Layout::new(sides, metric, job)?;
        Ok(Self::new(Source::Rows(layout), shape, triangle))
    }

    fn new(source: Source<'a>, (rows, columns): (usize, usize), triangle: bool) -> Self {
        Self {
            source,
            rows,
            columns,
            triangle,
            idle: Mutex::default(),
        }
    }

    /// Blocks of `size` by `size`, a multiple of the tile's sides, that cover all pairs.
    pub fn blocks(&self, size: usize) -> impl Iterator<Item = Block> {
        spans(0..self.columns, size).flat_map(move |columns| {
            let end = if self.triangle {
                columns.end
            } else {
                self.rows
            };
            spans(0..end, size).map(move |rows| Block {
                rows,
                columns: columns.clone(),
            })
        })
    }

    /// A block size that leaves work for several threads. The shape alone decides it.
    pub fn block_size(&self) -> usize {
        if self.rows * self.columns <= 1 << 20 {
            128
        } else {
            512
        }
    }

    /// Works on blocks in parallel and merges the results in a fixed order, so that floating-point
    /// sums are the same at any thread count.
    pub fn fold<Partial: Send>(
        &self,
        size: usize,
        work: impl Fn(&Block) -> Result<Partial> + Sync,
        mut merge: impl FnMut(&Block, Partial),
    ) -> Result<()> {
        let mut blocks = self.blocks(size);
        loop {
            let wave: Vec<Block> = blocks.by_ref().take(WAVE).collect();
            if wave.is_empty() {
                return Ok(());
            }
            let parts: Result<Vec<Partial>> = wave.par_iter().with_max_len(1).map(&work).collect();
            wave.iter()
                .zip(parts?)
                .for_each(|(block, part)| merge(block, part));
        }
    }

    /// Shows `visit` each tile of a block, and counts its pairs as progress.
    pub fn tiles(&self, block: &Block, job: &Job, mut visit: impl FnMut(&mut Tile)) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut workspace = idle().pop().unwrap_or_default();
        let Workspace {
            panel,
            tables,
            values,
        } = &mut workspace;
        let panel_width = match &self.source {
            Source::Rows(layout) => layout.panel_width(),
            Source::Matrix(..) => TILE_WIDTH,
        };
        let mut pairs = 0;
        for held in spans(block.columns.clone(), panel_width) {
            if let Source::Rows(layout) = &self.source {
                layout.load(panel, held.clone());
            }
            let end = if self.triangle {
                block.rows.end.min(held.end)
            } else {
                block.rows.end
            };
            for rows in spans(block.rows.start..end, TILE_HEIGHT) {
                job.check()?;
                self.measure(panel, &rows, &held);
                for (number, columns) in spans(held.clone(), TILE_WIDTH).enumerate() {
                    if self.triangle && rows.start >= columns.end {
                        continue;
                    }
                    pairs += rows.len() * columns.len();
                    visit(&mut Tile {
                        measures: match &self.source {
                            Source::Rows(layout) => layout.measures(panel, number, rows.len()),
                            Source::Matrix(..) => Measures::Real(&panel.reals[..rows.len()]),
                        },
                        values: &mut values[..rows.len()],
                        rows: rows.clone(),
                        columns,
                        tables,
                        triangle: self.triangle,
                    });
                }
            }
        }
        idle().push(workspace);
        job.advance(pairs)
    }

    fn measure(&self, panel: &mut Panel, rows: &Range<usize>, columns: &Range<usize>) {
        match &self.source {
            Source::Rows(layout) => layout.measure(panel, rows.clone(), columns.start),
            Source::Matrix(values, width) => {
                for (row, line) in rows.clone().zip(&mut panel.reals) {
                    *line = Line::of(&values[row * width..][columns.clone()]);
                }
            }
        }
    }
}

/// `range` cut into runs of `size`.
pub fn spans(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(size)
        .map(move |first| first..end.min(first + size))
}
