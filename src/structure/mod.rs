//! Structural tests: isomorphism, near copies, planarity and block models.

pub mod canonical;
pub mod certificates;
pub mod copies;
mod planarity;
pub mod sbm;
pub mod shapes;

use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::runtime::Job;
use crate::work;

/// Applies `work` to every graph, in parallel, and counts the graphs off on `job`.
pub fn map_graphs<T: Send>(
    graphs: GraphSet,
    job: &Job,
    work: impl Fn(Graph) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let runs = work::map_runs(job, graphs.len(), |run| {
        let one = |index| job.check().and_then(|()| work(graphs.graph(index)));
        run.map(one).collect::<Result<Vec<T>>>()
    })?;
    Ok(runs.into_iter().flatten().collect())
}
