//! The spectrum of one large component, from its dense Laplacian. Eigenvectors are faer's.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};

use super::pieces::Piece;
use super::tally::{Request, Tally};
use super::{SOLO_NODES, wavelet};
use crate::descriptors::dense_spectrum::{self, Symmetric};
use crate::error::Result;
use crate::memory;
use crate::refuse;
use crate::runtime::Job;

/// The largest component, which takes about 4 GB.
const EIGENVECTOR_NODES: usize = 8_000;

pub fn solve(
    piece: &Piece,
    graph_index: usize,
    request: &Request,
    tally: &mut Tally,
    job: &Job,
) -> Result<()> {
    if !request.with_wavelet {
        check_size(piece, graph_index, "spectral", dense_spectrum::MOST_NODES)?;
        let _room = memory::claim(4 * piece.len().pow(2))?;
        let mut laplacian = Symmetric::zeros(piece.len())?;
        piece.laplacian(&mut Vec::new(), |row, column, value| {
            laplacian.set(row, column, value)
        });
        let counts = dense_spectrum::count_below(laplacian, request.shifts(), job)?;
        tally.add_counts(piece.len(), counts);
        return Ok(());
    }
    let (values, vectors) = eigenpairs(piece, graph_index, job)?;
    tally.add_eigenvalues(&values, request.shifts());
    wavelet::add_eigenpairs(&values, vectors.as_ref(), tally);
    job.check()
}

fn check_size(piece: &Piece, graph_index: usize, name: &str, limit: usize) -> Result<()> {
    let n = piece.len();
    if n > limit {
        refuse!(
            "graph {graph_index} has a connected component of {n} nodes that needs a dense \
             spectrum, whose limit is {limit} nodes; leave out the {name} descriptor"
        );
    }
    Ok(())
}

pub fn eigenpairs(piece: &Piece, graph_index: usize, job: &Job) -> Result<(Vec<f64>, Mat<f64>)> {
    check_size(piece, graph_index, "wavelet", EIGENVECTOR_NODES)?;
    let n = piece.len();
    // The matrix, the solver's copy of it, and its other scratch space.
    let _room = memory::claim(7 * 8 * n * n)?;
    let mut laplacian = Mat::zeros(n, n);
    piece.laplacian(&mut Vec::new(), |row, column, value| {
        laplacian[(row, column)] = value
    });
    let solved = match n > SOLO_NODES {
        true => job.abandonable(move || decompose(&laplacian, Par::rayon(0)))?,
        false => decompose(&laplacian, Par::Seq),
    };
    let Some((values, vectors)) = solved else {
        refuse!("the eigenvalues of graph {graph_index} did not converge");
    };
    Ok((values.column_vector().iter().copied().collect(), vectors))
}

/// The ascending eigenvalues and the eigenvectors of a symmetric matrix, from its lower triangle.
pub fn decompose(matrix: &Mat<f64>, threads: Par) -> Option<(Diag<f64>, Mat<f64>)> {
    let n = matrix.nrows();
    let (mut values, mut vectors) = (Diag::zeros(n), Mat::zeros(n, n));
    let wanted = ComputeEigenvectors::Yes;
    let scratch = self_adjoint_evd_scratch::<f64>(n, wanted, threads, Default::default());
    self_adjoint_evd(
        matrix.as_ref(),
        values.as_mut(),
        Some(vectors.as_mut()),
        threads,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .ok()?;
    Some((values, vectors))
}
