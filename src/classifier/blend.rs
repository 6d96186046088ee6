//! A logistic model of two margins, on Platt's softened targets so that it is finite for classes
//! that can be separated.

/// The precision of a weak normal prior on the weights.
const PRIOR: f64 = 0.02;

/// The weights of the two margins, and the constant.
#[derive(Clone, Copy)]
pub struct Blend([f64; 3]);

impl Blend {
    /// The first half of `margins` is the first class. Only the constant may be negative: leaving
    /// a graph out tilts a model against that graph's class, which is nothing to learn.
    pub fn fit(margins: &[[f64; 2]]) -> Self {
        let is_allowed = |blend: &Self| blend.0[0] >= 0.0 && blend.0[1] >= 0.0;
        let both = Self::newton(margins, [1.0, 1.0]);
        if is_allowed(&both) {
            return both;
        }
        // The loss is convex, so the best allowed weights have a zero. The classes are equally
        // large, so with two zeros the constant is 0 too.
        let singles = [[1.0, 0.0], [0.0, 1.0]].map(|used| Self::newton(margins, used));
        let allowed = singles.into_iter().filter(is_allowed);
        let best = allowed.min_by(|a, b| a.loss(margins).total_cmp(&b.loss(margins)));
        best.unwrap_or(Self([0.0; 3]))
    }

    pub fn probabilities(&self, margins: &[[f64; 2]]) -> Vec<f64> {
        margins
            .iter()
            .map(|pair| sigmoid(self.logit(pair)))
            .collect()
    }

    fn logit(&self, pair: &[f64; 2]) -> f64 {
        self.0[0] * pair[0] + self.0[1] * pair[1] + self.0[2]
    }

    fn loss(&self, margins: &[[f64; 2]]) -> f64 {
        let of_graph = |(pair, target): (&[f64; 2], f64)| {
            let logit = self.logit(pair);
            logit.max(0.0) + (-logit.abs()).exp().ln_1p() - target * logit
        };
        let prior = PRIOR * self.0.iter().map(|weight| weight * weight).sum::<f64>() / 2.0;
        with_targets(margins).map(of_graph).sum::<f64>() + prior
    }

    /// The best weights of any sign for the margins at which `used` is 1.
    fn newton(margins: &[[f64; 2]], used: [f64; 2]) -> Self {
        let mut blend = Self([0.0; 3]);
        let mut loss = blend.loss(margins);
        for _ in 0..100 {
            // Each row of the Hessian, and then that of the gradient.
            let mut system = [[0.0; 4]; 3];
            for (at, row) in system.iter_mut().enumerate() {
                (row[at], row[3]) = (PRIOR, PRIOR * blend.0[at]);
            }
            for (pair, target) in with_targets(margins) {
                let said = sigmoid(blend.logit(pair));
                let (a, b, slope) = (used[0] * pair[0], used[1] * pair[1], said * (1.0 - said));
                let terms = [slope * a, slope * b, slope, said - target];
                for (row, input) in system.iter_mut().zip([a, b, 1.0]) {
                    row.iter_mut()
                        .zip(terms)
                        .for_each(|(sum, term)| *sum += input * term);
                }
            }
            let step = solve(system);
            if step.iter().all(|change| change.abs() < 1e-7) {
                break;
            }
            let mut tried = (0..20).map(|halvings| {
                let next = Self([0, 1, 2].map(|at| blend.0[at] - step[at] * 0.5f64.powi(halvings)));
                (next, next.loss(margins))
            });
            match tried.find(|&(_, lower)| lower < loss) {
                Some(better) => (blend, loss) = better,
                None => break,
            }
        }
        blend
    }
}

fn with_targets(margins: &[[f64; 2]]) -> impl Iterator<Item = (&[f64; 2], f64)> {
    let half = margins.len() / 2;
    let doubt = 1.0 / (half + 2) as f64;
    let target = move |index| if index < half { 1.0 - doubt } else { doubt };
    margins.iter().zip((0..).map(target))
}

fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Elimination needs no pivots, as the matrix is positive definite.
fn solve(mut system: [[f64; 4]; 3]) -> [f64; 3] {
    for at in 0..3 {
        let pivot = system[at].map(|entry| entry / system[at][at]);
        for row in &mut system {
            let factor = row[at];
            row.iter_mut()
                .zip(pivot)
                .for_each(|(entry, own)| *entry -= factor * own);
        }
        system[at] = pivot;
    }
    system.map(|row| row[3])
}
