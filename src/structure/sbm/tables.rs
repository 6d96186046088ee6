//! The counting functions of the description length, tabulated once for a set of graphs.

pub struct Tables {
    ln_factorials: Vec<f64>,
    /// `partitions[n][m]` is q(m, n), the number of ways to write `m` as a sum of at most `n`
    /// parts, as graph-tool 2.43 to 2.68 count it: the published test pins 2.45. Their values
    /// follow q(m, n) = q(m, n - 1) + q(m - n, n) without the last term where m < 2n. That
    /// undercounts, most of all for small blocks, and decides some verdicts.
    partitions: Vec<Vec<f64>>,
}

impl Tables {
    /// `most_arcs[n]` is the largest number of arcs in a graph of `n` nodes.
    pub fn new(mut most_arcs: Vec<usize>) -> Self {
        for nodes in (1..most_arcs.len()).rev() {
            most_arcs[nodes - 1] = most_arcs[nodes - 1].max(most_arcs[nodes]);
        }
        let longest = most_arcs.first().copied().unwrap_or(0);
        let mut partitions = vec![vec![0.0; longest + 1]];
        partitions[0][0] = 1.0;
        for (parts, &arcs) in most_arcs.iter().enumerate().skip(1) {
            let mut row = partitions[parts - 1][..=arcs].to_vec();
            let first = if parts == 1 { 1 } else { 2 * parts };
            for sum in first..=arcs {
                row[sum] += row[sum - parts];
            }
            partitions.push(row);
        }
        let arguments = 0..=longest.max(most_arcs.len());
        Self {
            ln_factorials: arguments.map(|n| libm::lgamma(n as f64 + 1.0)).collect(),
            partitions,
        }
    }

    #[inline]
    pub fn ln_factorial(&self, n: usize) -> f64 {
        self.ln_factorials[n]
    }

    #[inline]
    pub fn ln(&self, n: usize) -> f64 {
        self.ln_factorials[n] - self.ln_factorials[n - 1]
    }

    #[inline]
    pub fn ln_partitions(&self, sum: usize, parts: usize) -> f64 {
        libm::log(self.partitions[parts][sum])
    }
}

pub fn ln_binomial(n: usize, k: usize) -> f64 {
    let ln_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}
