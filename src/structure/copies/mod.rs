//! The search for each graph's nearest in a training set, counted in edits.
//!
//! The edit distance is NP-hard. So an index of local features names a few candidates, a matching
//! of the nodes is grown with each, and its edits are counted: an upper bound that can be shown.
//! Isomorphic graphs are always found, by their certificates.

mod growth;
mod index;
mod matching;
mod profile;

use std::borrow::Cow;

use foldhash::HashMap;

use growth::{Growth, NONE};
use index::{Index, Tally};
use matching::Matching;
use profile::Profile;

use super::certificates::write_graph;
use crate::error::Result;
use crate::graph::{Graph, GraphSet, LabelKinds};
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// How many training graphs a query is matched with, if one of them looks close.
const CANDIDATES: usize = 8;
/// How many of those matchings are improved.
const FINALISTS: usize = 2;
/// Profiles are kept for this many nodes and edges of the training set. The rest are made again.
const KEPT_SIZE: usize = 1 << 20;

/// What the training set holds near one graph.
pub struct Neighbors {
    /// The first training graph that is isomorphic to it, and how many are.
    pub equal: Option<(usize, usize)>,
    /// The nearest of the others, and its edits.
    pub nearest: Option<(usize, usize)>,
    /// The edits to the next nearest, which is isomorphic to neither, if it is close as well.
    pub runner_up: Option<usize>,
}

/// The neighbours in `train` of each of `queries`. Both have the same kinds of label.
pub fn search(queries: GraphSet, train: GraphSet, job: &Job) -> Result<Vec<Neighbors>> {
    let library = Library::new(train, job)?;
    let start = || (Tally::default(), Growth::default());
    let (found, _) = work::map_with(job, 0..queries.len(), start, |(tally, growth), _, query| {
        let found = library.neighbors(queries.graph(query), tally, growth, job)?;
        job.advance(1)?;
        Ok(found)
    })?;
    Ok(found)
}

/// For each node of `ours`, its partner in `theirs`: the matching whose edits [`search`] counts.
pub fn align(
    ours: Graph,
    theirs: Graph,
    labels: LabelKinds,
    job: &Job,
) -> Result<Vec<Option<u32>>> {
    let profiles = [
        Profile::of(ours, labels, job)?,
        Profile::of(theirs, labels, job)?,
    ];
    let (pair, growth) = (profiles.each_ref(), &mut Growth::default());
    let partners = match certificate(ours, pair[0], job)? == certificate(theirs, pair[1], job)? {
        true => (0..ours.num_nodes() as u32).collect(),
        false => {
            Matching::first(pair, growth, job)?
                .improved(pair, growth, job)?
                .partners
        }
    };
    let mut given = vec![None; partners.len()];
    for (&node, partner) in pair[0].order.iter().zip(partners) {
        given[node as usize] = (partner != NONE).then(|| pair[1].order[partner as usize]);
    }
    Ok(given)
}

fn certificate(graph: Graph, profile: &Profile, job: &Job) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size(graph) + 8);
    write_graph(graph, &profile.order, &mut bytes, job)?;
    Ok(bytes)
}

fn size(graph: Graph) -> usize {
    graph.num_nodes() + graph.num_edges()
}

/// Training graphs that are isomorphic to one another.
struct Class {
    first: usize,
    count: usize,
    profile: Option<Box<Profile>>,
}

/// A training set, ready to be searched. Repeats are indexed once.
struct Library<'a> {
    train: GraphSet<'a>,
    classes: Vec<Class>,
    by_certificate: HashMap<Vec<u8>, usize>,
    index: Index,
}

impl<'a> Library<'a> {
    fn new(train: GraphSet<'a>, job: &Job) -> Result<Self> {
        let runs = work::map_runs(job, train.len(), |run| {
            let prepare = |position| {
                let graph = train.graph(position);
                let profile = Profile::of(graph, train.label_kinds(), job)?;
                let (bytes, features) = (certificate(graph, &profile, job)?, profile.features());
                let nodes = train.node_starts[position + 1] as usize;
                let is_kept = nodes + train.arc_starts[nodes] as usize / 2 <= KEPT_SIZE;
                Ok((bytes, features, is_kept.then(|| Box::new(profile))))
            };
            run.map(prepare).collect::<Result<Vec<_>>>()
        })?;
        let (mut classes, mut features, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        memory::check(256 * train.len())?;
        let mut by_certificate = HashMap::default();
        for (first, (bytes, own, profile)) in runs.into_iter().flatten().enumerate() {
            job.check()?;
            let class = *by_certificate.entry(bytes).or_insert(classes.len());
            if class == classes.len() {
                classes.push(Class {
                    first,
                    count: 0,
                    profile,
                });
                features.push(own);
                sizes.push(size(train.graph(first)));
            }
            classes[class].count += 1;
        }
        let index = Index::new(&features, sizes, job)?;
        Ok(Self {
            train,
            classes,
            by_certificate,
            index,
        })
    }

    fn profile(&self, class: &'a Class, job: &Job) -> Result<Cow<'a, Profile>> {
        if let Some(kept) = &class.profile {
            return Ok(Cow::Borrowed(kept));
        }
        let graph = self.train.graph(class.first);
        Profile::of(graph, self.train.label_kinds(), job).map(Cow::Owned)
    }

    fn neighbors(
        &self,
        graph: Graph,
        tally: &mut Tally,
        growth: &mut Growth,
        job: &Job,
    ) -> Result<Neighbors> {
        let ours = Profile::of(graph, self.train.label_kinds(), job)?;
        let equal = self
            .by_certificate
            .get(&certificate(graph, &ours, job)?)
            .copied();
        let mut candidates =
            self.index
                .likest(&ours.features(), size(graph), CANDIDATES + 1, tally);
        candidates.retain(|&class| Some(class as usize) != equal);

        let mut matched: Vec<(Matching, usize, Cow<Profile>)> = Vec::new();
        for &class in candidates.iter().take(CANDIDATES) {
            let class = &self.classes[class as usize];
            let theirs = self.profile(class, job)?;
            if let Some((best, _, nearest)) = matched.first() {
                if !best.is_promising([&ours, nearest]) {
                    break;
                }
                if ours.least_edits(&theirs) > 2 * best.edits + 2 {
                    continue;
                }
            }
            let matching = Matching::first([&ours, &theirs], growth, job)?;
            matched.push((matching, class.first, theirs));
            matched.sort_by_key(|(matching, first, _)| (matching.edits, *first));
        }

        let mut ranked: Vec<(usize, usize)> = Vec::new();
        for (rank, (mut matching, first, theirs)) in matched.into_iter().enumerate() {
            let may_win = ranked
                .first()
                .is_none_or(|best| matching.edits <= 2 * best.0 + 4);
            if rank < FINALISTS && may_win {
                matching = matching.improved([&ours, &theirs], growth, job)?;
            }
            ranked.push((matching.edits, first));
        }
        ranked.sort_by_key(|&(edits, _)| edits);
        Ok(Neighbors {
            equal: equal.map(|class| (self.classes[class].first, self.classes[class].count)),
            nearest: ranked.first().map(|&(edits, first)| (first, edits)),
            runner_up: ranked.get(1).map(|&(edits, _)| edits),
        })
    }
}
