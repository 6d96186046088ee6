//! The few graphs with the highest scores.

pub struct Shortlist {
    /// Scores and graphs, best first.
    pub entries: Vec<(u32, u32)>,
    count: usize,
    /// What a score must exceed to enter.
    pub bar: u32,
}

impl Shortlist {
    pub fn new(count: usize) -> Self {
        let entries = Vec::with_capacity(count + 1);
        Self {
            entries,
            count,
            bar: 0,
        }
    }

    /// Of equal scores, the earlier wins.
    #[inline(always)]
    pub fn offer(&mut self, score: u32, graph: u32) {
        if score <= self.bar {
            return;
        }
        let place = self.entries.partition_point(|better| better.0 >= score);
        self.entries.insert(place, (score, graph));
        self.entries.truncate(self.count);
        self.bar = self.entries.get(self.count - 1).map_or(0, |last| last.0);
    }

    pub fn graphs(self) -> Vec<u32> {
        self.entries.into_iter().map(|(_, graph)| graph).collect()
    }
}
