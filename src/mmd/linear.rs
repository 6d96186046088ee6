//! The linear kernel's terms from means, in time proportional to the entries.
//!
//! They are those of -‖x - y‖² / 2, which has the same MMD and does not cancel on large rows.
//! That is a sum over columns, so it is found band by band.

use foldhash::HashMap;

use super::by_column::Grouped;
use super::{Sample, Term, weighted_mean};
use crate::error::Result;
use crate::kernels::sums::{self, add_to};
use crate::kernels::{Block, Kernel, RowPairs, matrix};
use crate::memory;
use crate::rows::{self, Bands, RowBuffer, Rows};
use crate::runtime::Job;
use crate::work;

/// Rows from which the residual is estimated. It enters only the standard error.
const RESIDUAL_ROWS: usize = 512;

/// The terms within `x`, within `y` and across. Their means are in the order of the groups.
pub fn terms(sets: [Grouped; 2], job: &Job) -> Result<[Term; 3]> {
    let is_small = |x: usize, y: usize| {
        sets[x].distinct.len() * sets[y].distinct.len() <= RESIDUAL_ROWS * RESIDUAL_ROWS
    };
    let squares = match is_small(0, 0) && is_small(1, 1) {
        true => Default::default(),
        false => squared_distances(sets, job)?,
    };
    // Each row's mean over all members of `other`, itself included.
    let means = |side: usize, other: usize, scale: f64| -> Vec<f64> {
        let spread = weighted_mean(&squares[other][other], sets[other].weights);
        let mean = |square: &f64| -0.5 * scale * (square + spread);
        squares[side][other].iter().map(mean).collect()
    };
    let term = |x: usize, y: usize| {
        let within = x == y;
        if is_small(x, y) {
            return pair_by_pair(sets[x], (!within).then_some(sets[y]), job);
        }
        let (spaced, ones) = ([x, y].map(|side| spaced(sets[side])), [1.0; RESIDUAL_ROWS]);
        let few = |side: usize, distinct| Grouped {
            rows: sets[side].rows,
            distinct,
            weights: &ones[..<[i64]>::len(distinct)],
        };
        let few = pair_by_pair(
            few(x, &spaced[0]),
            (!within).then(|| few(y, &spaced[1])),
            job,
        )?;
        let (m, n) = (sets[x].size(), sets[y].size());
        let (row_means, column_means, pairs) = match within {
            true => (means(x, x, m / (m - 1.0)), Vec::new(), m * (m - 1.0) / 2.0),
            false => (means(x, y, 1.0), means(y, x, 1.0), m * n),
        };
        Ok(Term {
            mean: weighted_mean(&row_means, sets[x].weights),
            row_means,
            column_means,
            pairs,
            ..few
        })
    };
    let sides = [(0, 0), (1, 1), (0, 1)].into_iter();
    let terms = work::map(job, sides, |_, (x, y)| term(x, y))?;
    Ok(terms.try_into().expect("there are three"))
}

/// The root mean square distance between different members, whatever their order.
pub fn rms_distance(rows: Rows, job: &Job) -> Result<f64> {
    let (distinct, weights) = rows::group(rows, job)?;
    if distinct.len() < 2 {
        return Ok(0.0);
    }
    let set = Grouped {
        rows,
        distinct: &distinct,
        weights: &weights,
    };
    let [[squares]] = squared_distances([set], job)?;
    let size = set.size();
    Ok((2.0 * weighted_mean(&squares, &weights) * size / (size - 1.0)).sqrt())
}

/// The rows of evenly spaced members.
fn spaced(set: Grouped) -> Vec<i64> {
    let step = (set.size() as usize).div_ceil(RESIDUAL_ROWS);
    let copies = |(&row, &weight): (&i64, &f64)| std::iter::repeat_n(row, weight as usize);
    let members = set.distinct.iter().zip(set.weights).flat_map(copies);
    members.step_by(step).collect()
}

/// The term within `x`, or across `x` and `y`, over all pairs.
fn pair_by_pair(x: Grouped, y: Option<Grouped>, job: &Job) -> Result<Term> {
    const KERNEL: Kernel = Kernel::CentredLinear;
    let weights = (x.weights, y.unwrap_or(x).weights);
    let (height, width) = (weights.0.len(), weights.1.len());
    let sets = [Some(x), y].into_iter().flatten();
    let chosen: Vec<_> = sets.map(|set| (set.rows, set.distinct)).collect();
    let bands = Bands::new(&chosen, job)?;
    if let Some(band) = bands.single(job)? {
        let (down, along) = band.view().split_at(height);
        let sample = |rows, weights| Sample { rows, weights };
        let y = y.map(|y| sample(along, y.weights));
        return Term::of(sample(down, x.weights), y, KERNEL, job);
    }
    let of_band = |band: RowBuffer| {
        let pairs = match y {
            Some(_) => {
                let (down, along) = band.view().split_at(height);
                RowPairs::across(down, along, KERNEL.metric(), job)?
            }
            None => RowPairs::within(band.view(), KERNEL.metric(), job)?,
        };
        let (rows, columns) = (0..height, 0..width);
        let mut part = work::zeroed(height * width)?;
        matrix::fill_block(&pairs, &Block { rows, columns }, &[KERNEL], &mut part, job)?;
        Ok(part)
    };
    let mut values = work::zeroed(height * width)?;
    bands.fold(job, of_band, |part| add_to(&mut values, &part))?;
    let pairs = RowPairs::given(&values, (height, width), y.is_none());
    let margins = sums::margins(&pairs, Kernel::Given, weights, job)?;
    Ok(match y {
        Some(_) => Term::across(&margins, weights),
        None => Term::within(&margins, &vec![0.0; height], x.weights),
    })
}

/// For each set, each set's mean row, and each distinct row of the first: their squared distance.
type Squares<const SETS: usize> = [[Vec<f64>; SETS]; SETS];

fn squared_distances<const SETS: usize>(sets: [Grouped; SETS], job: &Job) -> Result<Squares<SETS>> {
    let bands = Bands::new(&sets.map(|set| (set.rows, set.distinct)), job)?;
    let weights = sets.map(|set| set.weights);
    let mut totals = work::zeroed(SETS * weights.iter().map(|set| set.len()).sum::<usize>())?;
    let of_band = |band| squares_in_band(band, weights, job);
    bands.fold(job, of_band, |part| {
        add_to(&mut totals, part.as_flattened())
    })?;
    let of_sets = work::cut(&mut totals, weights.map(|set| SETS * set.len()));
    Ok(std::array::from_fn(|side| {
        std::array::from_fn(|other| {
            of_sets[side]
                .iter()
                .skip(other)
                .step_by(SETS)
                .copied()
                .collect()
        })
    }))
}

/// A column's mean in one set is the sum of two parts, so that a huge constant costs no digits.
///
/// The offset is the first row's value if no row lacks the column, and else 0.
type Centre = [f64; 2];

/// The squared distance from each row of some sets to each set's mean, within one band.
fn squares_in_band<const SETS: usize>(
    mut band: RowBuffer,
    weights: [&[f64]; SETS],
    job: &Job,
) -> Result<Vec<[f64; SETS]>> {
    let width = renumber(&mut band.columns, job)?;
    let mut rest = band.view();
    let sets = weights.map(|weights| {
        let set;
        (set, rest) = rest.split_at(weights.len());
        set
    });
    let mut centres: Vec<Centre> = work::zeroed(SETS * width)?;
    let centres = centres.as_chunks_mut::<SETS>().0;
    for side in 0..SETS {
        find_centres(sets[side], weights[side], centres, side, job)?;
    }
    let mut squares = Vec::new();
    work::reserve(&mut squares, band.view().len())?;
    for (side, rows) in sets.into_iter().enumerate() {
        // What a column adds when a row lacks it. Columns that no row lacks would only add rounding.
        let if_absent = |centres: &[Centre; SETS], other: usize| match centres[side][0] == 0.0 {
            true => (centres[other][0] + centres[other][1]).powi(2),
            false => 0.0,
        };
        let all_absent: [f64; SETS] =
            std::array::from_fn(|other| centres.iter().map(|of| if_absent(of, other)).sum());
        for (columns, values) in (0..rows.len()).map(|row| rows.row(row)) {
            job.check()?;
            let (mut present, mut absent) = ([0.0; SETS], all_absent);
            for (&column, value) in columns.iter().zip(values) {
                let centres = &centres[column as usize];
                for (other, [offset, mean]) in centres.iter().enumerate() {
                    present[other] += (value - offset - mean).powi(2);
                    absent[other] -= if_absent(centres, other);
                }
            }
            squares.push(std::array::from_fn(|other| {
                present[other] + absent[other].max(0.0)
            }));
        }
    }
    Ok(squares)
}

fn find_centres<const SETS: usize>(
    rows: Rows,
    weights: &[f64],
    centres: &mut [[Centre; SETS]],
    side: usize,
    job: &Job,
) -> Result<()> {
    let mut holders: Vec<u32> = work::zeroed(centres.len())?;
    for columns in rows.entries().0.chunks(work::CHUNK) {
        job.check()?;
        columns
            .iter()
            .for_each(|&column| holders[column as usize] += 1);
    }
    let (columns, values) = rows.row(0);
    for (&column, &value) in columns.iter().zip(values) {
        if holders[column as usize] as usize == rows.len() {
            centres[column as usize][side][0] = value;
        }
    }
    let size: f64 = weights.iter().sum();
    for (row, weight) in weights.iter().enumerate() {
        job.check()?;
        let ((columns, values), share) = (rows.row(row), weight / size);
        for (&column, value) in columns.iter().zip(values) {
            let [offset, mean] = &mut centres[column as usize][side];
            *mean += share * (value - *offset);
        }
    }
    Ok(())
}

/// Replaces the columns by small numbers, in any order, and returns a bound on those.
fn renumber(columns: &mut [i64], job: &Job) -> Result<usize> {
    let widen = |(first, last): (i64, i64), &column: &i64| (first.min(column), last.max(column));
    let (first, last) = columns.iter().fold((i64::MAX, 0), widen);
    if (0..columns.len() as i64).contains(&(last - first)) {
        columns.iter_mut().for_each(|column| *column -= first);
        return Ok((last - first) as usize + 1);
    }
    let mut numbers = HashMap::default();
    for chunk in columns.chunks_mut(4096) {
        job.check()?;
        numbers
            .try_reserve(chunk.len())
            .map_err(|_| memory::out_of_memory())?;
        for column in chunk {
            let next = numbers.len() as i64;
            *column = *numbers.entry(*column).or_insert(next);
        }
    }
    Ok(numbers.len())
}
