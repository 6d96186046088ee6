//! Graphs from dense adjacency matrices, and the rule by which an entry is an edge.

use std::ops::Range;

use super::GraphBuilder;
use crate::error::{Error, Result};
use crate::refuse;
use crate::runtime::Job;
use crate::with_simd;

/// A run of matrix entries, in the type in which the caller holds them.
#[derive(Clone, Copy)]
pub enum Entries<'a> {
    U8(&'a [u8]),
    I8(&'a [i8]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

macro_rules! with_entries {
    ($entries:expr, $slice:ident => $body:expr) => {
        match $entries {
            Entries::U8($slice) => $body,
            Entries::I8($slice) => $body,
            Entries::I32($slice) => $body,
            Entries::I64($slice) => $body,
            Entries::F32($slice) => $body,
            Entries::F64($slice) => $body,
        }
    };
}

impl Entries<'_> {
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::U8(entries) => Self::U8(&entries[range]),
            Self::I8(entries) => Self::I8(&entries[range]),
            Self::I32(entries) => Self::I32(&entries[range]),
            Self::I64(entries) => Self::I64(&entries[range]),
            Self::F32(entries) => Self::F32(&entries[range]),
            Self::F64(entries) => Self::F64(&entries[range]),
        }
    }
}

trait Entry: Copy + Default + PartialOrd + std::fmt::Display {
    fn value(self) -> f64;

    /// Whether a non-negative entry is a whole number.
    #[inline(always)]
    fn is_whole(self) -> bool {
        self.value().fract() == 0.0
    }

    /// Compares as NumPy does, so that a float32 0.3 is not above the threshold 0.3.
    fn exceeds(self, threshold: f64) -> bool {
        self.value() > threshold
    }
}

macro_rules! exact_entries {
    ($($type:ty),*) => {$(
        impl Entry for $type {
            fn value(self) -> f64 {
                self as f64
            }
        }
    )*};
}
exact_entries!(u8, i8, i32, i64, f64);

impl Entry for f32 {
    fn value(self) -> f64 {
        self.into()
    }

    fn exceeds(self, threshold: f64) -> bool {
        self > threshold as f32
    }
}

/// Which entries are edges: those above the threshold, or without one, positive whole numbers.
#[derive(Clone, Copy, Default)]
pub struct Rule {
    pub threshold: Option<f64>,
    /// Whether the caller said which nodes are real. If not, a negative entry may be padding.
    pub masked: bool,
}

impl Rule {
    /// Whether the entry at `position` is an edge. `place` is its graph, row and column.
    pub fn admits(self, entries: Entries, position: usize, place: [usize; 3]) -> Result<bool> {
        with_entries!(entries, entries => self.is_edge(entries[position], place))
    }

    #[inline(always)]
    fn is_edge<T: Entry>(self, entry: T, place: [usize; 3]) -> Result<bool> {
        let value = entry.value();
        match self.threshold {
            None if value >= 0.0 && entry.is_whole() => Ok(value > 0.0),
            Some(threshold) if value >= 0.0 || (self.masked && value < 0.0) => {
                Ok(entry.exceeds(threshold))
            }
            _ => Err(self.refusal(entry, place)),
        }
    }

    #[cold]
    fn refusal<T: Entry>(self, entry: T, [graph, row, column]: [usize; 3]) -> Error {
        let remedy = match entry.value() {
            value if value.is_nan() || value == f64::INFINITY => "entries must be finite numbers",
            value if value < 0.0 && !self.masked => {
                "negative entries may be padding, so pass node_mask to GraphSet.from_adjacency \
                 (for logits without padding, node_mask=True and a threshold)"
            }
            value if value < 0.0 => {
                "it is negative and inside node_mask, so mend the mask or pass a threshold"
            }
            _ => "for a matrix of fractions pass threshold, above which an entry is an edge",
        };
        Error::Input(format!(
            "graph {graph} has the entry {entry} in row {row}, column {column}; {remedy}"
        ))
    }
}

/// A square matrix, stored row by row.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub size: usize,
    pub entries: Entries<'a>,
    /// Which rows are nodes; all, if there is no mask.
    pub mask: Option<&'a [bool]>,
    /// One label for each row.
    pub node_labels: Option<&'a [i64]>,
    /// Whether the entries are also the labels of the edges.
    pub entries_are_labels: bool,
}

impl Matrix<'_> {
    /// Fills in the empty `builder` of graph `number`.
    pub fn read(
        self,
        number: usize,
        rule: Rule,
        builder: &mut GraphBuilder,
        job: &Job,
    ) -> Result<()> {
        let is_node = |row: &usize| self.mask.is_none_or(|mask| mask[*row]);
        builder.num_nodes = (0..self.size).filter(is_node).count();
        builder.is_matrix = true;
        if let Some(labels) = self.node_labels {
            builder
                .node_labels
                .extend((0..self.size).filter(is_node).map(|row| labels[row]));
            if let Some(label) = builder.node_labels.iter().find(|&&label| label < 0) {
                refuse!(
                    "graph {number} has the node label {label}, which may be padding; pass \
                     node_mask to GraphSet.from_adjacency"
                );
            }
        }
        // Padding is usually at the end, where it costs nothing to skip.
        let gaps = self
            .mask
            .filter(|mask| mask[..builder.num_nodes].contains(&false));
        let rows: Option<Vec<usize>> = gaps.map(|_| (0..self.size).filter(is_node).collect());
        with_simd!(_simd => with_entries!(self.entries, entries => self.read_edges(entries, rows.as_deref(), number, rule, builder, job)))
    }

    #[inline(always)]
    fn read_edges<T: Entry>(
        self,
        entries: &[T],
        rows: Option<&[usize]>,
        number: usize,
        rule: Rule,
        builder: &mut GraphBuilder,
        job: &Job,
    ) -> Result<()> {
        let row_of = |node: usize| rows.map_or(node, |rows| rows[node]);
        let zero_is_edge = rule.threshold.is_some_and(|threshold| threshold < 0.0);
        let mut gathered = Vec::new();
        for a in 0..builder.num_nodes {
            job.check()?;
            builder.reserve(builder.num_nodes, self.entries_are_labels)?;
            let mut line = &entries[row_of(a) * self.size..][..self.size];
            if let Some(rows) = rows {
                gathered.clear();
                gathered.extend(rows.iter().map(|&column| line[column]));
                line = &gathered;
            }
            for (block, chunk) in line[..builder.num_nodes].chunks(64).enumerate() {
                let mut candidates = match rule.threshold {
                    None => positions(chunk, |entry| entry != T::default()),
                    Some(_) if zero_is_edge => positions(chunk, |_| true),
                    Some(threshold) => positions(chunk, |entry| {
                        let harmless =
                            (entry >= T::default()) | (rule.masked & (entry < T::default()));
                        entry.exceeds(threshold) | !harmless
                    }),
                };
                while candidates != 0 {
                    let b = 64 * block + candidates.trailing_zeros() as usize;
                    candidates &= candidates - 1;
                    if rule.is_edge(line[b], [number, row_of(a), row_of(b)])? {
                        builder.edges.push((a as u32, b as u32));
                        if self.entries_are_labels {
                            builder.edge_labels.push(line[b].value() as i64);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// One bit for each of up to 64 entries that pass `test`, found without branches.
#[inline(always)]
fn positions<T: Copy>(chunk: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut flags = [0u8; 64];
    for (flag, &entry) in flags.iter_mut().zip(chunk) {
        *flag = test(entry).into();
    }
    // The product moves the low bit of each of eight bytes into the top byte.
    let pack =
        |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .rfold(0, |bits, bytes| bits << 8 | pack(bytes))
}
