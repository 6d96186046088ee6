//! Each kernel is a profile applied to one of a few measures of a pair of rows.

use std::f64::consts::LOG2_E;

use super::{Line, TILE_HEIGHT, TILE_WIDTH};
use crate::simd::{Simd, Vector};
use crate::with_simd;

type Row<'a> = (&'a [i64], &'a [f64]);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Manhattan,
    SquaredEuclidean,
    Product,
    /// The Manhattan distance of the cumulative sums over so many columns.
    EarthMover {
        width: i64,
    },
    /// The Manhattan distance after a change of each row.
    Rescaled(Rescaling),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rescaling {
    /// ln(1 + x) of each value.
    Log,
    /// The row divided by its sum.
    Shares,
}

impl Rescaling {
    /// Negative values mirror positive ones.
    pub fn logarithm(value: f64) -> f64 {
        libm::log1p(value.abs()).copysign(value)
    }

    pub fn divisor(values: &[f64]) -> f64 {
        Metric::Manhattan.norm(values)
    }

    pub fn of(self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Log => values.iter().copied().map(Self::logarithm).collect(),
            Self::Shares => {
                let divisor = Self::divisor(values);
                values.iter().map(|value| value / divisor).collect()
            }
        }
    }
}

impl Metric {
    /// Σ|x| for the Manhattan metric, and else Σx².
    pub fn norm(self, values: &[f64]) -> f64 {
        match self {
            Self::Manhattan => values.iter().map(|value| value.abs()).sum(),
            _ => values.iter().map(|value| value * value).sum(),
        }
    }

    /// The measure of one pair, by direct differences.
    pub fn between(self, a: Row, b: Row) -> f64 {
        if let Self::Rescaled(rescaling) = self {
            return Self::Manhattan.between((a.0, &rescaling.of(a.1)), (b.0, &rescaling.of(b.1)));
        }
        let (mut i, mut j, mut total, mut surplus) = (0, 0, 0.0, 0.0);
        let column_at = |row: Row, index: usize| row.0.get(index).copied().unwrap_or(i64::MAX);
        while i < a.0.len() || j < b.0.len() {
            let column = column_at(a, i).min(column_at(b, j));
            let take = |row: Row, index: &mut usize| match column_at(row, *index) == column {
                true => row.1[std::mem::replace(index, *index + 1)],
                false => 0.0,
            };
            let (x, y) = (take(a, &mut i), take(b, &mut j));
            total += match self {
                Self::Manhattan | Self::Rescaled(_) => (x - y).abs(),
                Self::SquaredEuclidean => (x - y) * (x - y),
                Self::Product => x * y,
                Self::EarthMover { width } => {
                    surplus += x - y;
                    let next = column_at(a, i).min(column_at(b, j)).min(width);
                    f64::abs(surplus) * (next - column) as f64
                }
            };
        }
        total
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    Gaussian {
        sigma: f64,
    },
    Laplacian {
        sigma: f64,
    },
    Linear,
    Energy,
    GaussianTv {
        sigma: f64,
    },
    /// `sigma` includes the distance scaling.
    GaussianEmd {
        sigma: f64,
        width: i64,
    },
    /// Minus `factor` times a distance that is a sum over columns.
    ByColumn {
        metric: Metric,
        factor: f64,
    },
    /// -‖x - y‖² / 2. It gives the MMD of `Linear` without the cancellation of large products.
    CentredLinear,
    /// The values of a matrix that a caller's own kernel made.
    Given,
}

impl Kernel {
    pub fn metric(self) -> Metric {
        match self {
            Self::Gaussian { .. } | Self::Energy | Self::CentredLinear => Metric::SquaredEuclidean,
            Self::Laplacian { .. } | Self::GaussianTv { .. } => Metric::Manhattan,
            Self::GaussianEmd { width, .. } => Metric::EarthMover { width },
            Self::ByColumn { metric, .. } => metric,
            Self::Linear | Self::Given => Metric::Product,
        }
    }

    /// The kernel with the same MMD that is best to sum.
    pub fn for_mmd(self) -> Self {
        match self {
            Self::Linear => Self::CentredLinear,
            other => other,
        }
    }

    /// The value at distance 0, which a row has with itself unless the kernel is a product.
    pub fn at_zero(self) -> f64 {
        let mut value = [Line::default()];
        self.apply(&[Line::default()], &mut value);
        value[0].0[0]
    }

    /// Turns measures into kernel values.
    pub fn apply(self, measures: &[Line], values: &mut [Line]) {
        with_simd!(simd => self.apply_with(simd, measures, values));
    }

    /// The same for measures that are whole numbers of `unit`.
    pub fn apply_to_whole(self, wholes: &[Line<u16>], unit: f64, values: &mut [Line]) {
        let mut measures = [Line::default(); TILE_HEIGHT];
        with_simd!(_simd => for (wholes, measures) in wholes.iter().zip(&mut measures) {
            for (&whole, measure) in wholes.0.iter().zip(&mut measures.0) {
                *measure = f64::from(whole) * unit;
            }
        });
        self.apply(&measures, values);
    }

    #[inline(always)]
    fn apply_with<S: Simd>(self, simd: S, measures: &[Line], values: &mut [Line]) {
        macro_rules! each {
            (|$measure:ident| $value:expr) => {
                for (from, to) in measures.iter().zip(values) {
                    for index in 0..TILE_WIDTH / Vector::<S>::LANES {
                        let $measure = Vector::load(simd, &from.0, index);
                        $value.store(&mut to.0, index);
                    }
                }
            };
        }
        // Kept finite, so that a distance of 0 gives 1 at any width. TV is half of Manhattan.
        let factor = match self {
            Self::Gaussian { sigma } | Self::GaussianEmd { sigma, .. } => {
                -LOG2_E / (2.0 * sigma * sigma)
            }
            Self::GaussianTv { sigma } => -LOG2_E / (8.0 * sigma * sigma),
            Self::Laplacian { sigma } => -LOG2_E / (2.0 * sigma),
            Self::CentredLinear => -0.5,
            Self::Energy => -1.0,
            Self::ByColumn { factor, .. } => -factor,
            Self::Linear | Self::Given => 1.0,
        };
        let factor = Vector::splat(simd, factor.max(f64::MIN));
        match self {
            Self::Gaussian { .. } | Self::Laplacian { .. } => each!(|d| (d * factor).exp2()),
            Self::GaussianTv { .. } | Self::GaussianEmd { .. } => {
                each!(|d| (d * d * factor).exp2())
            }
            Self::Energy => each!(|d| (d.sqrt() * factor)),
            Self::Linear | Self::CentredLinear | Self::ByColumn { .. } | Self::Given => {
                each!(|d| (d * factor))
            }
        }
    }

    /// The kernel's value for each of some pairs of rows.
    pub fn of_pairs<'a>(self, pairs: impl Iterator<Item = (Row<'a>, Row<'a>)>) -> Vec<f64> {
        let measures: Vec<f64> = pairs.map(|(a, b)| self.metric().between(a, b)).collect();
        self.of_measures(&measures)
    }

    pub fn of_measures(self, measures: &[f64]) -> Vec<f64> {
        let mut values = Vec::with_capacity(measures.len());
        for run in measures.chunks(TILE_WIDTH) {
            let mut line = [Line::default()];
            self.apply(&[Line::of(run)], &mut line);
            values.extend(&line[0].0[..run.len()]);
        }
        values
    }
}
