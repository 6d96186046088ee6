//! Brendan McKay's graph6 and sparse6: one graph on each line, six bits in each character.

use super::error_at;
use crate::error::{Error, Result};
use crate::graph::{Built, GraphBuilder, LabelKinds, MAX_NODES, build, check_size};
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// The character that stands for six zero bits.
const ZERO: u8 = 63;

struct Line<'a> {
    position: usize,
    sparse: bool,
    nodes: usize,
    data: &'a [u8],
}

pub fn read(text: &[u8], job: &Job) -> Result<Built> {
    let mut lines = Vec::new();
    // A few bytes of sparse6 can claim millions of isolated nodes.
    let mut nodes_allowed = MAX_NODES + 16 * text.len();
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
        job.check()?;
        let position = std::mem::replace(&mut start, end + 1);
        let content = text[position..end].trim_ascii();
        let headers = [&b">>graph6<<"[..], b">>sparse6<<"];
        let content = headers
            .iter()
            .find_map(|header| content.strip_prefix(*header))
            .unwrap_or(content);
        if content.is_empty() {
            continue;
        }
        let line = Line::new(content, position, lines.len())
            .map_err(|cause| error_at(text, position, cause))?;
        nodes_allowed = nodes_allowed.checked_sub(line.nodes).ok_or_else(|| {
            error_at(
                text,
                position,
                "the file is past the limit of 10,000,000 nodes plus 16 for each byte",
            )
        })?;
        work::reserve(&mut lines, 1)?;
        lines.push(line);
    }
    build(
        0..lines.len(),
        LabelKinds::default(),
        job,
        |number, builder| {
            let line = &lines[number];
            line.read(builder, job)
                .map_err(|cause| error_at(text, line.position, cause))
        },
    )
}

fn check_characters(data: &[u8]) -> Result<()> {
    match data.iter().find(|byte| !(ZERO..ZERO + 64).contains(byte)) {
        Some(byte) => Err(Error::Input(format!(
            "'{}' is no character of graph6 or sparse6",
            byte.escape_ascii()
        ))),
        None => Ok(()),
    }
}

impl<'a> Line<'a> {
    fn new(content: &'a [u8], position: usize, number: usize) -> Result<Self> {
        let sparse = content[0] == b':';
        let (digits, rest) = match &content[usize::from(sparse)..] {
            [b'&' | b';', ..] => {
                refuse!("digraph6 and incremental sparse6 are not read; convert the file to graph6")
            }
            [b'~', b'~', rest @ ..] => (6, rest),
            [b'~', rest @ ..] => (3, rest),
            rest => (1, rest),
        };
        let Some((size, data)) = rest.split_at_checked(digits) else {
            refuse!("the number of nodes is cut short");
        };
        check_characters(size)?;
        let nodes = size
            .iter()
            .fold(0, |nodes, byte| nodes << 6 | u64::from(byte - ZERO));
        Ok(Self {
            position,
            sparse,
            nodes: check_size(number, nodes)?,
            data,
        })
    }

    fn read(&self, builder: &mut GraphBuilder, job: &Job) -> Result<()> {
        check_characters(self.data)?;
        builder.num_nodes = self.nodes;
        if self.sparse {
            return self.read_sparse(builder, job);
        }
        let (nodes, found) = (self.nodes, self.data.len());
        let pairs = nodes * nodes.saturating_sub(1) / 2;
        if found != pairs.div_ceil(6) {
            refuse!(
                "a graph of {nodes} nodes needs {} characters after its size, not {found}",
                pairs.div_ceil(6)
            );
        }
        // The bits are the upper triangle, column by column.
        let (mut column, mut column_start) = (1, 0);
        for (index, chunk) in self.data.chunks(10).enumerate() {
            job.check()?;
            builder.reserve(60, false)?;
            let packed = chunk
                .iter()
                .fold(0, |bits, byte| bits << 6 | u64::from(byte - ZERO));
            let mut bits = packed.reverse_bits() >> (64 - 6 * chunk.len());
            while bits != 0 {
                let pair = 60 * index + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if pair >= pairs {
                    refuse!("the line ends in bits that belong to no pair of nodes");
                }
                while pair >= column_start + column {
                    column_start += column;
                    column += 1;
                }
                builder
                    .edges
                    .push(((pair - column_start) as u32, column as u32));
            }
        }
        Ok(())
    }

    /// Each record is a bit that advances the current node, then a node to jump to or to join.
    fn read_sparse(&self, builder: &mut GraphBuilder, job: &Job) -> Result<()> {
        let width = self.nodes.max(2).next_power_of_two().trailing_zeros();
        let (mut bits, mut available, mut current) = (0u64, 0, 0);
        for byte in self.data {
            job.check()?;
            builder.reserve(3, false)?;
            bits = bits << 6 | u64::from(byte - ZERO);
            available += 6;
            while available > width {
                available -= width + 1;
                current += (bits >> (available + width)) as usize & 1;
                let node = (bits >> available) as usize & ((1 << width) - 1);
                if node.max(current) >= self.nodes {
                    return Ok(());
                } else if node > current {
                    current = node;
                } else {
                    builder.edges.push((node as u32, current as u32));
                }
            }
        }
        Ok(())
    }
}
