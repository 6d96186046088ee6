//! Rows laid out for the tile engine: dense without their empty columns, or sparse.

use super::Metric;
use crate::rows::{Columns, Rows};

/// Below this share of filled entries, visiting only those beats the dense loop.
const SPARSE_BELOW: f64 = 0.4;
/// Up to this width the dense loop wins whatever the share.
const NARROW: usize = 16;

pub enum Layout {
    Dense(Vec<Dense>),
    Sparse { sides: Vec<Sparse>, features: usize },
}

pub struct Dense {
    pub width: usize,
    values: Vec<f64>,
}

/// Only features that two rows can share. The others are in the norms alone.
#[derive(Default)]
pub struct Sparse {
    starts: Vec<usize>,
    features: Vec<u32>,
    values: Vec<f64>,
    /// Each row's measure against a row of zeros.
    pub norms: Vec<f64>,
}

impl Layout {
    /// Lays out two sets of rows, or the one set whose own pairs are wanted.
    pub fn new(sides: &[Rows], metric: Metric) -> Self {
        let columns = Columns::of(sides);
        let width = columns.used.len();
        let cells = width as f64 * sides.iter().map(Rows::len).sum::<usize>() as f64;
        let filled: usize = sides.iter().map(|rows| rows.entries().0.len()).sum();
        let cumulative = matches!(metric, Metric::EarthMover { .. });
        if cumulative || width <= NARROW || filled as f64 >= SPARSE_BELOW * cells {
            Self::Dense(
                sides
                    .iter()
                    .map(|&rows| Dense::new(rows, &columns, metric))
                    .collect(),
            )
        } else {
            Self::sparse(sides, &columns, metric)
        }
    }

    fn sparse(sides: &[Rows], columns: &Columns, metric: Metric) -> Self {
        // |x - y| = x + y - 2 min(x, y) needs x, y >= 0, so each sign gets a feature of its own.
        let by_sign = metric == Metric::Manhattan;
        let key =
            |column, value: f64| 2 * columns.number(column) + usize::from(by_sign && value < 0.0);
        let keys: Vec<Vec<u32>> = (sides.iter().map(Rows::entries))
            .map(|(columns, values)| {
                let entries = columns.iter().zip(values);
                entries
                    .map(|(&column, &value)| key(column, value) as u32)
                    .collect()
            })
            .collect();
        let mut seen = vec![[0u8; 2]; 2 * columns.used.len()];
        for (side, keys) in keys.iter().enumerate() {
            for &key in keys {
                let count = &mut seen[key as usize][side];
                *count = count.saturating_add(1);
            }
        }
        let mut features = 0;
        let number = |&[a, b]: &[u8; 2]| {
            let shared = if sides.len() == 1 {
                a > 1
            } else {
                a > 0 && b > 0
            };
            features += u32::from(shared);
            shared.then(|| features - 1)
        };
        let numbers: Vec<Option<u32>> = seen.iter().map(number).collect();
        let lay_out = |(rows, keys): (&Rows, &Vec<u32>)| {
            let mut sparse = Sparse::default();
            let mut keys = keys.iter();
            sparse.starts.push(0);
            for values in (0..rows.len()).map(|index| rows.row(index).1) {
                let mut norm = 0.0;
                for (&value, &key) in values.iter().zip(&mut keys) {
                    norm += if by_sign { value.abs() } else { value * value };
                    if let Some(feature) = numbers[key as usize] {
                        sparse.features.push(feature);
                        sparse
                            .values
                            .push(if by_sign { value.abs() } else { value });
                    }
                }
                sparse.norms.push(norm);
                sparse.starts.push(sparse.values.len());
            }
            sparse
        };
        Self::Sparse {
            sides: sides.iter().zip(&keys).map(lay_out).collect(),
            features: features as usize,
        }
    }
}

impl Dense {
    fn new(rows: Rows, columns: &Columns, metric: Metric) -> Self {
        let width = columns.used.len();
        let mut values = vec![0.0; rows.len() * width];
        for (index, dense) in values.chunks_exact_mut(width.max(1)).enumerate() {
            let (filled, entries) = rows.row(index);
            for (&column, &value) in filled.iter().zip(entries) {
                dense[columns.number(column)] = value;
            }
            if let Metric::EarthMover { width: end } = metric {
                // A cumulative sum stands for its column and the empty ones that follow.
                let mut sum = 0.0;
                for (number, value) in dense.iter_mut().enumerate() {
                    let next = columns.used.get(number + 1).unwrap_or(&end);
                    sum += *value;
                    *value = sum * (next - columns.used[number]) as f64;
                }
            }
        }
        Self { width, values }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }
}

impl Sparse {
    #[inline(always)]
    pub fn row(&self, index: usize) -> (&[u32], &[f64]) {
        let entries = self.starts[index]..self.starts[index + 1];
        (&self.features[entries.clone()], &self.values[entries])
    }
}
