//! The search for each graph's nearest in a training set, counted in edits.
//!
//! The edit distance is NP-hard. So an index of local features names a few candidates, a matching
//! of the nodes is grown with each, and its edits are counted: an upper bound that can be shown.
//! Isomorphic graphs are always found, by their certificates.

mod growth;
mod index;
mod matching;
mod outlines;
mod profile;
mod seeds;
mod shortlist;
mod swaps;

use std::borrow::Cow;

use foldhash::HashMap;

use growth::{Growth, NONE};
use index::{Index, Tally};
use matching::{Matching, SLACK};
use outlines::{Outline, Outlines};
use profile::Profile;

use super::certificates::write_graph;
use crate::error::Result;
use crate::graph::{Graph, GraphSet, LabelKinds};
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// How many candidates the index names, and how many the outlines do.
const BY_FEATURES: usize = 5;
const BY_OUTLINE: usize = 8;
/// Above this many nodes, a copy's original is nearly always the first candidate, and the search
/// ends with the first that is far. A smaller graph, which is cheaper to match, tries more.
const DECISIVE_NODES: usize = 48;
/// How many of a query's matchings are improved: the nearest and the runner-up.
const FINALISTS: usize = 2;
/// Profiles are kept for this many nodes and edges of the training set. The rest are made again.
const KEPT_SIZE: usize = 1 << 20;

/// What the training set holds near one graph.
pub struct Neighbors {
    /// The first training graph that is isomorphic to it, and how many are.
    pub equal: Option<(usize, usize)>,
    /// The nearest of the others, and its edits.
    pub nearest: Option<(usize, usize)>,
    /// The edits to the next nearest, which is isomorphic to neither, if one was found. If even the
    /// nearest is far, the search has ended early and others may be as near, so these are its edits.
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
            let first = Matching::first(pair, usize::MAX, growth, job)?;
            let first = first.expect("there is no limit");
            first.improved(pair, growth, job)?.partners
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

/// A matching with a training graph, that graph's position, and its profile.
type Matched<'a> = (Matching, usize, Cow<'a, Profile>);

/// A training set, ready to be searched. Repeats are indexed once.
struct Library<'a> {
    train: GraphSet<'a>,
    classes: Vec<Class>,
    by_certificate: HashMap<Vec<u8>, usize>,
    index: Index,
    outlines: Outlines,
}

impl<'a> Library<'a> {
    fn new(train: GraphSet<'a>, job: &Job) -> Result<Self> {
        // The certificates, features and outlines.
        memory::check(768 * train.len() + 20 * train.arc_starts.len() + 2 * train.neighbors.len())?;
        let runs = work::map_runs(job, train.len(), |run| {
            let prepare = |position| {
                let graph = train.graph(position);
                let profile = Profile::of(graph, train.label_kinds(), job)?;
                let (bytes, features) = (certificate(graph, &profile, job)?, profile.features());
                let nodes = train.node_starts[position + 1] as usize;
                let is_kept = nodes + train.arc_starts[nodes] as usize / 2 <= KEPT_SIZE;
                let outline = Outline::of(&profile.plain);
                Ok((bytes, features, outline, is_kept.then(|| Box::new(profile))))
            };
            run.map(prepare).collect::<Result<Vec<_>>>()
        })?;
        let (mut classes, mut features, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        let mut outlines = Vec::new();
        let mut by_certificate = HashMap::default();
        for (first, (bytes, own, outline, profile)) in runs.into_iter().flatten().enumerate() {
            job.check()?;
            let class = *by_certificate.entry(bytes).or_insert(classes.len());
            if class == classes.len() {
                classes.push(Class {
                    first,
                    count: 0,
                    profile,
                });
                features.push(own);
                outlines.push(outline);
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
            outlines: Outlines::new(outlines),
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
        let bytes = certificate(graph, &ours, job)?;
        let equal = self.by_certificate.get(&bytes).copied();
        let (mut candidates, patience) = self.candidates(&ours, tally);
        candidates.retain(|&class| Some(class as usize) != equal);
        let matched = self.first_matchings(&ours, &candidates, patience, growth, job)?;

        let (mut ranked, mut is_close) = (Vec::<(usize, usize)>::new(), false);
        for (rank, (mut matching, position, theirs)) in matched.into_iter().enumerate() {
            let may_win = ranked
                .first()
                .is_none_or(|best| matching.edits <= 2 * best.0 + SLACK);
            if rank < FINALISTS && may_win {
                matching = matching.improved([&ours, &theirs], growth, job)?;
            }
            is_close |= matching.is_promising([&ours, &theirs]);
            ranked.push((matching.edits, position));
        }
        // The sort is stable, so the winner is one that was improved, as `align` does it.
        ranked.sort_by_key(|&(edits, _)| edits);
        let runner_up = if is_close {
            ranked.get(1)
        } else {
            ranked.first()
        };
        Ok(Neighbors {
            equal: equal.map(|class| (self.classes[class].first, self.classes[class].count)),
            nearest: ranked.first().map(|&(edits, position)| (position, edits)),
            runner_up: runner_up.map(|&(edits, _)| edits),
        })
    }

    /// The classes to try, in order, and how many of them may be far before the search ends.
    fn candidates(&self, ours: &Profile, tally: &mut Tally) -> (Vec<u32>, usize) {
        let graph = ours.plain.graph();
        let features = ours.features();
        let mut candidates = self
            .index
            .likest(&features, size(graph), BY_FEATURES, tally);
        let (mut alike, stands_out) = self.outlines.nearest(&Outline::of(&ours.plain), BY_OUTLINE);
        let mut nodes = graph.num_nodes();
        if let Some(&class) = alike.first() {
            let position = self.classes[class as usize].first;
            nodes = nodes.max(self.train.graph(position).num_nodes());
        }
        let mut patience = DECISIVE_NODES.pow(2) / nodes.max(1).pow(2);
        if stands_out && candidates.first().is_some_and(|&first| first != alike[0]) {
            candidates.retain(|&class| class != alike[0]);
            candidates.insert(1, alike[0]);
            patience += 1;
        }
        alike.retain(|class| !candidates.contains(class));
        candidates.extend(alike);
        (candidates, patience)
    }

    /// A matching with each candidate that could be the nearest, or a close second, best first.
    fn first_matchings(
        &'a self,
        ours: &Profile,
        candidates: &[u32],
        patience: usize,
        growth: &mut Growth,
        job: &Job,
    ) -> Result<Vec<Matched<'a>>> {
        let (mut matched, mut far) = (Vec::<Matched>::new(), 0);
        for &class in candidates {
            let class = &self.classes[class as usize];
            let theirs = self.profile(class, job)?;
            // A runner-up matters if it is at most about twice as far as the best.
            let of_interest = match &matched[..] {
                [] => usize::MAX,
                [best] => 2 * best.0.edits + 2,
                [best, next, ..] => next.0.edits.min(2 * best.0.edits + 2),
            };
            // Nor does one that could at best draw level with the runner-up.
            let least = ours.least_edits(&theirs);
            if least > of_interest || matched.get(1).is_some_and(|next| least >= next.0.edits) {
                continue;
            }
            let limit = of_interest.saturating_add(SLACK);
            let mut is_far = true;
            if let Some(matching) = Matching::first([ours, &theirs], limit, growth, job)? {
                is_far = !matching.is_promising([ours, &theirs]);
                matched.push((matching, class.first, theirs));
                matched.sort_by_key(|(matching, position, _)| (matching.edits, *position));
            }
            far += usize::from(is_far);
            // The looser a likeness, the more it matters whether other graphs have it too.
            let close = matched
                .first()
                .filter(|best| best.0.is_promising([ours, &best.2]));
            if far > patience + close.map_or(0, |best| best.0.edits / 2) {
                break;
            }
        }
        Ok(matched)
    }
}
