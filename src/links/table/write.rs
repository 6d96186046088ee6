//! Writes pairs as lines of CSV.

use crate::error::Result;
use crate::links::pairs::Pairs;
use crate::runtime::Job;
use crate::work;

/// How the nodes of one side are spelled.
#[derive(Clone, Copy)]
pub enum Names<'a> {
    /// By their own numbers.
    Plain,
    Numbers(&'a [i64]),
    /// Fields that are ready to write, and where each starts and the last one ends.
    Text(&'a [u8], &'a [i64]),
}

impl Names<'_> {
    #[inline]
    fn write(self, node: usize, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        out.extend_from_slice(match self {
            Self::Plain => digits.format(node).as_bytes(),
            Self::Numbers(labels) => digits.format(labels[node]).as_bytes(),
            Self::Text(text, starts) => &text[starts[node] as usize..starts[node + 1] as usize],
        });
    }
}

/// The lines, in several pieces.
pub fn lines(job: &Job, pairs: Pairs, sources: Names, targets: Names) -> Result<Vec<Vec<u8>>> {
    work::map(job, work::ranges(pairs.count(), work::CHUNK), |_, range| {
        let mut out = Vec::with_capacity(16 * range.len());
        for (source, target) in range.map(|index| pairs.get(index)) {
            sources.write(source as usize, &mut out);
            out.push(b',');
            targets.write(target as usize, &mut out);
            out.push(b'\n');
        }
        Ok(out)
    })
}
