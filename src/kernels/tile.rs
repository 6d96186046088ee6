//! A few measures, and the kernel values that they stand for.

use std::ops::Range;

use super::{Kernel, Line};

/// Further tables would push each other out of the cache.
const MOST_TABLES: usize = 16;

/// The measures of a few rows against up to [`super::TILE_WIDTH`] columns. Further lanes are
/// finite junk.
pub struct Tile<'a> {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub(super) measures: Measures<'a>,
    pub(super) values: &'a mut [Line],
    pub(super) tables: &'a mut Tables,
    pub(super) triangle: bool,
}

#[derive(Clone, Copy)]
pub enum Measures<'a> {
    Real(&'a [Line]),
    Whole(&'a [Line<u16>], Scale),
}

/// What whole-number measures mean.
#[derive(Clone, Copy)]
pub struct Scale {
    pub unit: f64,
    /// If there are many more pairs than measures, a number above every measure.
    pub table: Option<usize>,
}

/// Each kernel's value at every whole-number measure.
#[derive(Default)]
pub struct Tables(Vec<(Kernel, Box<Table>)>);

/// It has room for any measure, which spares a check of each.
pub type Table = [f64; 1 << 16];

impl Tables {
    fn of(&mut self, kernel: Kernel, scale: Scale) -> Option<&Table> {
        let len = scale.table?;
        let known = self.0.iter().position(|(other, _)| *other == kernel);
        let position = known.unwrap_or(self.0.len());
        if known.is_none() && position < MOST_TABLES {
            let measures: Vec<f64> = (0..len).map(|whole| whole as f64 * scale.unit).collect();
            let mut table = vec![0.0; 1 << 16];
            table[..len].copy_from_slice(&kernel.of_measures(&measures));
            self.0
                .push((kernel, table.try_into().expect("its length fits")));
        }
        self.0.get(position).map(|(_, table)| &**table)
    }
}

impl<'a> Tile<'a> {
    pub fn measures(&mut self) -> &[Line] {
        match self.measures {
            Measures::Real(measures) => measures,
            Measures::Whole(wholes, scale) => {
                Kernel::Given.apply_to_whole(wholes, scale.unit, self.values);
                self.values
            }
        }
    }

    /// The measures, if they are whole numbers and all pairs count.
    pub fn wholes(&self) -> Option<(&'a [Line<u16>], Scale)> {
        match self.measures {
            Measures::Whole(wholes, scale) if !self.meets_diagonal() => Some((wholes, scale)),
            _ => None,
        }
    }

    /// [`Self::wholes`] with the table of `kernel`'s values, if it has one.
    pub fn table(&mut self, kernel: Kernel) -> Option<(&[Line<u16>], &Table)> {
        let (wholes, scale) = self.wholes()?;
        Some((wholes, self.tables.of(kernel, scale)?))
    }

    fn meets_diagonal(&self) -> bool {
        self.triangle && self.rows.end > self.columns.start
    }

    /// The values of `kernel`, with 0 for the pairs that lie outside a triangle.
    pub fn values(&mut self, kernel: Kernel) -> &[Line] {
        match self.measures {
            Measures::Real(measures) => kernel.apply(measures, self.values),
            Measures::Whole(wholes, scale) => match self.tables.of(kernel, scale) {
                Some(table) => look_up(table, wholes, self.values),
                None => kernel.apply_to_whole(wholes, scale.unit, self.values),
            },
        }
        if self.meets_diagonal() {
            for (row, line) in self.rows.clone().zip(&mut *self.values) {
                line.0[..(row + 1).saturating_sub(self.columns.start)].fill(0.0);
            }
        }
        self.values
    }
}

fn look_up(table: &Table, wholes: &[Line<u16>], values: &mut [Line]) {
    for (wholes, values) in wholes.iter().zip(values) {
        for (&whole, value) in wholes.0.iter().zip(&mut values.0) {
            *value = table[usize::from(whole)];
        }
    }
}
