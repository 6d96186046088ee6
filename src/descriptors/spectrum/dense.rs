//! The spectrum of one large component, by faer's dense solver.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};

use super::pieces::Piece;
use super::tally::{Request, Tally};
use super::{SOLO_NODES, wavelet};
use crate::error::Result;
use crate::memory;
use crate::refuse;
use crate::runtime::Job;

/// The largest components, which take about 4 GB each.
const EIGENVALUE_NODES: usize = 16_000;
const EIGENVECTOR_NODES: usize = 8_000;

type Decomposition = (Diag<f64>, Option<Mat<f64>>);

pub fn solve(
    piece: &Piece,
    graph_index: usize,
    request: &Request,
    tally: &mut Tally,
    job: &Job,
) -> Result<()> {
    let (values, vectors) = eigenpairs(piece, graph_index, request.with_wavelet, job)?;
    let below = |&shift: &f64| values.partition_point(|&value| value < shift) as u32;
    tally.add_counts(piece.len(), request.shifts().iter().map(below));
    if let Some(vectors) = vectors {
        wavelet::add_eigenpairs(&values, vectors.as_ref(), tally);
    }
    job.check()
}

pub fn eigenpairs(
    piece: &Piece,
    graph_index: usize,
    with_vectors: bool,
    job: &Job,
) -> Result<(Vec<f64>, Option<Mat<f64>>)> {
    let n = piece.len();
    let (name, limit) = match with_vectors {
        true => ("wavelet", EIGENVECTOR_NODES),
        false => ("spectral", EIGENVALUE_NODES),
    };
    if n > limit {
        refuse!(
            "graph {graph_index} has a connected component of {n} nodes that needs a dense \
             spectrum, whose limit is {limit} nodes; leave out the {name} descriptor"
        );
    }
    // The matrix, the solver's copy of it, and with eigenvectors its other scratch space.
    let _room = memory::claim(8 * n * n * if with_vectors { 7 } else { 2 })?;
    let mut laplacian = Mat::zeros(n, n);
    piece.laplacian(&mut Vec::new(), |row, column, value| {
        laplacian[(row, column)] = value
    });
    let solved = match n > SOLO_NODES {
        true => job.abandonable(move || decompose(&laplacian, with_vectors, Par::rayon(0)))?,
        false => decompose(&laplacian, with_vectors, Par::Seq),
    };
    let Some((values, vectors)) = solved else {
        refuse!("the eigenvalues of graph {graph_index} did not converge");
    };
    Ok((values.column_vector().iter().copied().collect(), vectors))
}

/// The ascending eigenvalues of a symmetric matrix, given by its lower triangle.
fn decompose(matrix: &Mat<f64>, with_vectors: bool, threads: Par) -> Option<Decomposition> {
    let n = matrix.nrows();
    let (mut values, mut vectors) = (Diag::zeros(n), with_vectors.then(|| Mat::zeros(n, n)));
    let wanted = match with_vectors {
        true => ComputeEigenvectors::Yes,
        false => ComputeEigenvectors::No,
    };
    let scratch = self_adjoint_evd_scratch::<f64>(n, wanted, threads, Default::default());
    self_adjoint_evd(
        matrix.as_ref(),
        values.as_mut(),
        vectors.as_mut().map(Mat::as_mut),
        threads,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .ok()?;
    Some((values, vectors))
}
