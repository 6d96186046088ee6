//! Exact structural tests: isomorphism, planarity and block models.

pub mod canonical;
pub mod certificates;
mod planarity;
pub mod sbm;
pub mod shapes;

use rayon::prelude::*;

use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::runtime::Job;

/// Applies `work` to every graph, in parallel, and counts the graphs off on `job`.
pub fn map_graphs<T: Send>(
    graphs: GraphSet,
    job: &Job,
    work: impl Fn(Graph) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let runs = map_runs(graphs, job, |run: &mut Vec<T>, graph| {
        run.push(work(graph)?);
        Ok(())
    })?;
    Ok(runs.into_iter().flatten().collect())
}

/// Folds short runs of consecutive graphs in parallel, and returns the runs in order.
fn map_runs<T: Default + Send>(
    graphs: GraphSet,
    job: &Job,
    work: impl Fn(&mut T, Graph) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let length = (graphs.len() / (64 * rayon::current_num_threads())).clamp(1, 256);
    let firsts = (0..graphs.len()).into_par_iter().step_by(length);
    firsts
        .with_max_len(1)
        .map(|first| {
            let run = first..graphs.len().min(first + length);
            let mut folded = T::default();
            for index in run.clone() {
                job.check()?;
                work(&mut folded, graphs.graph(index))?;
            }
            job.advance(run.len())?;
            Ok(folded)
        })
        .collect()
}
