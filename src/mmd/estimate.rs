//! MMD² and its standard error from the three terms.
//!
//! The variance of a U-statistic has a first-order part, which vanishes when the distributions are
//! equal, and a second-order part, which then remains (Sutherland, 2019). Both are estimated
//! without bias.

use super::{Term, scatter};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimator {
    Unbiased,
    Biased,
}

impl Estimator {
    /// The mean within a sample of `size`, from the means off and on the diagonal.
    pub fn within(self, off_diagonal: f64, diagonal: f64, size: f64) -> f64 {
        match self {
            Self::Unbiased => off_diagonal,
            Self::Biased => (off_diagonal * (size - 1.0) + diagonal) / size,
        }
    }

    /// As [`Self::within`], from the total over each pair of different members once.
    pub fn within_from_total(self, total: f64, diagonal: f64, size: f64) -> f64 {
        self.within(2.0 * total / (size * (size - 1.0)).max(1.0), diagonal, size)
    }
}

/// A sample's own term, and the weights of the rows in it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub own: &'a Term,
    pub weights: &'a [f64],
}

impl Side<'_> {
    fn size(&self) -> f64 {
        self.weights.iter().sum()
    }

    fn mean(&self, estimator: Estimator) -> f64 {
        estimator.within(self.own.mean, self.own.diagonal, self.size())
    }

    /// The first-order variance that this sample adds, given its rows' means across.
    fn first_order(&self, across: &Term, means_across: &[f64]) -> f64 {
        let partners = 2.0 * self.own.pairs / self.size();
        // Leaving a member out of its own mean shrinks its effect by this factor.
        let stretch = partners / (partners - 1.0);
        let own = self.own.row_means.iter().map(|mean| mean * stretch);
        let noise = self.own.residual / (partners - 1.0) + self.noise(across);
        self.witness_variance(own.zip(means_across).map(|(own, other)| own - other), noise)
    }

    /// The variance that a row's mean across has from using finitely many partners.
    fn noise(&self, across: &Term) -> f64 {
        across.residual * self.size() / across.pairs
    }

    fn witness_variance(&self, witness: impl Iterator<Item = f64>, noise: f64) -> f64 {
        let witness: Vec<f64> = witness.collect();
        4.0 * (scatter(&witness, self.weights) / (self.size() - 1.0) - noise) / self.size()
    }
}

/// A figure and its standard error, which is NaN with fewer than four members on a side.
pub type Estimate = (f64, f64);

pub fn mmd2(x: Side, y: Side, across: &Term, estimator: Estimator) -> Estimate {
    let members = x.size() + y.size();
    let value = combine(x.mean(estimator), y.mean(estimator), across.mean, members);
    let (first, second) = variances(x, y, across);
    (value, standard_error(first, second))
}

/// MMD² from its three means. What their rounding alone could make is 0.
pub fn combine(xx: f64, yy: f64, xy: f64, members: f64) -> f64 {
    let value = xx + yy - 2.0 * xy;
    let rounding = f64::EPSILON * members.sqrt() * (xx.abs() + yy.abs() + 2.0 * xy.abs());
    if value.abs() <= rounding { 0.0 } else { value }
}

/// The first-order and second-order parts of the variance. The first can be negative by chance.
pub fn variances(x: Side, y: Side, across: &Term) -> (f64, f64) {
    let first =
        x.first_order(across, &across.row_means) + y.first_order(across, &across.column_means);
    let second = second_order(x.own) + second_order(y.own) + 4.0 * second_order(across);
    (first, second)
}

/// For equal distributions `first` is pure noise, of the size of `second`, and keeping only its
/// positive values would make the error up to 40% too large. So it is shrunk while it is that small.
///
/// In the limit, MMD² is a weighted sum of χ² variables. These constants keep the mean error within
/// a quarter of the true spread, for few or many weights and from equal to distant distributions.
fn standard_error(first: f64, second: f64) -> f64 {
    let kept = match first > 0.0 {
        true => first / (1.0 + (2.4 * second / first).powi(2)),
        false => 0.25 * first.max(-2.0 * second),
    };
    (kept + second).sqrt()
}

/// The standard deviation of the estimate around the one that uses all pairs.
pub fn approximation_error(x: Side, y: Side, across: &Term) -> f64 {
    let (m, n) = (x.size(), y.size());
    let excess = |term: &Term, all: f64| second_order(term) * (1.0 - term.pairs / all);
    let within = excess(x.own, m * (m - 1.0) / 2.0) + excess(y.own, n * (n - 1.0) / 2.0);
    (within + 4.0 * excess(across, m * n)).sqrt()
}

/// Unbiased MMD²(x, a) - MMD²(x, b). The term within `x` cancels, and so does much of the noise across.
pub fn difference(x: Side, a: (Side, &Term), b: (Side, &Term)) -> Estimate {
    let value = |(model, across): (Side, &Term)| model.own.mean - 2.0 * across.mean;
    let own_first =
        |(model, across): (Side, &Term)| model.first_order(across, &across.column_means);
    let second =
        |(model, across): (Side, &Term)| second_order(model.own) + 4.0 * second_order(across);
    let witness = a.1.row_means.iter().zip(&b.1.row_means).map(|(a, b)| a - b);
    let shared_first = x.witness_variance(witness, x.noise(a.1) + x.noise(b.1));
    let first = shared_first + own_first(a) + own_first(b);
    (
        value(a) - value(b),
        (first.max(0.0) + second(a) + second(b)).sqrt(),
    )
}

fn second_order(term: &Term) -> f64 {
    term.residual / term.pairs
}

/// What leaving out the matched pairs `k(xᵢ, yᵢ)` adds to the unbiased estimate.
pub fn paired_correction(across: &Term, matched: &[f64]) -> f64 {
    let size = matched.len() as f64;
    2.0 * (matched.iter().sum::<f64>() / size - across.mean) / (size - 1.0)
}

/// The linear-time estimate, from the kernel on (x₁, x₂), (y₁, y₂), (x₁, y₂) and (x₂, y₁) of each
/// two consecutive rows.
pub fn linear_time([xx, yy, xy, yx]: [&[f64]; 4]) -> Estimate {
    let terms: Vec<f64> = (0..xx.len())
        .map(|i| xx[i] + yy[i] - xy[i] - yx[i])
        .collect();
    let count = terms.len() as f64;
    let variance = scatter(&terms, &vec![1.0; terms.len()]) / (count - 1.0);
    (terms.iter().sum::<f64>() / count, (variance / count).sqrt())
}
