//! The residual variance of each term, from the pairs of a sample of rows.
//!
//! A centred kernel value is at most the product of its rows' lengths in the kernel's feature
//! space, which the exact means give. Drawing long rows more often therefore bounds what any pair
//! adds, and a rare kind of graph cannot be missed.

use super::{Grouped, MEASURED_ROWS};
use crate::error::Result;
use crate::kernels::{Kernel, RowPairs, matrix};
use crate::mmd::Term;
use crate::mmd::term::per_degree_of_freedom;
use crate::rows::RowBuffer;
use crate::runtime::Job;

/// A distinct row, by its place in the groups, and the members that it stands for in the sample.
#[derive(Clone, Copy)]
struct Drawn {
    at: usize,
    weight: f64,
}

/// Sets the residuals of the terms within `x`, within `y` and across, whose means are known.
pub fn estimate(
    sets: [Grouped; 2],
    terms: &mut [Term; 3],
    kernel: Kernel,
    job: &Job,
) -> Result<()> {
    let drawn = [0, 1].map(|side| draw(sets[side], &terms[side]));
    let [x, y] = [0, 1].map(|side| sets[side].take(drawn[side].iter().map(|row| row.at), job));
    let pooled = RowBuffer::concat(vec![x?, y?])?;
    let pairs = RowPairs::across(pooled.view(), pooled.view(), kernel.metric(), job)?;
    let mut values = vec![0.0; pairs.rows * pairs.columns];
    matrix::fill(&pairs, kernel, &mut values, job)?;

    let firsts = [0, drawn[0].len()];
    let squares = |down: usize, along: usize, centre: &dyn Fn(usize, usize) -> f64| {
        let mut sum = 0.0;
        for (i, a) in (firsts[down]..).zip(&drawn[down]) {
            for (j, b) in (firsts[along]..)
                .zip(&drawn[along])
                .filter(|&(j, _)| j != i)
            {
                let centred = values[i * pairs.columns + j] - centre(a.at, b.at);
                sum += a.weight * b.weight * centred * centred;
            }
        }
        sum
    };
    for side in 0..2 {
        let (term, size) = (&terms[side], sets[side].size());
        // U-centring, as in `Term::within`.
        let centre = |a: usize, b: usize| {
            let touching = (size - 1.0) * (term.row_means[a] + term.row_means[b]);
            (touching - size * term.mean) / (size - 2.0)
        };
        let weights = sets[side].weights.iter().enumerate();
        let copies: f64 = weights
            .map(|(at, weight)| weight * (weight - 1.0) * centre(at, at).powi(2))
            .sum();
        let total = squares(side, side, &centre) + copies;
        terms[side].residual = per_degree_of_freedom(total, size * (size - 3.0));
    }
    let across = &terms[2];
    let centre = |a: usize, b: usize| across.row_means[a] + across.column_means[b] - across.mean;
    let degrees = (sets[0].size() - 1.0) * (sets[1].size() - 1.0);
    terms[2].residual = per_degree_of_freedom(squares(0, 1, &centre), degrees);
    Ok(())
}

/// Draws at even steps through the groups, whose order is that of a hash of their content.
fn draw(set: Grouped, own: &Term) -> Vec<Drawn> {
    let places = 0..set.weights.len();
    if places.len() <= MEASURED_ROWS {
        let whole = |at| Drawn {
            at,
            weight: set.weights[at],
        };
        return places.map(whole).collect();
    }
    // Half of the chance follows a row's squared length, whose mean is -`own.mean`; half is even.
    let importance = |at: usize| {
        let squared_length = (own.mean - 2.0 * own.row_means[at]).max(0.0);
        (squared_length - own.mean).max(f64::MIN_POSITIVE)
    };
    let chance = |at: usize| set.weights[at] * importance(at);
    let step = places.clone().map(chance).sum::<f64>() / MEASURED_ROWS as f64;
    let (mut drawn, mut reached, mut draws) = (Vec::new(), 0.5, 0);
    for at in places {
        reached += chance(at) / step;
        let times = reached as usize - draws;
        if times > 0 {
            let weight = times as f64 * step / importance(at);
            drawn.push(Drawn { at, weight });
            draws += times;
        }
    }
    drawn
}
