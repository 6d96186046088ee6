//! The text in which DiGress dumps its samples: `N=` and a size, `X:` and a class for each node,
//! then `E:` and a matrix of edge classes, with 0 for no edge.

use super::integers::Cursor;
use crate::error::Result;
use crate::graph::matrices::{Entries, Matrix, Rule};
use crate::graph::{Built, GraphBuilder, LabelKinds, build, check_size};
use crate::runtime::Job;

pub fn read(text: &[u8], labels: LabelKinds, job: &Job) -> Result<Built> {
    let mut starts: Vec<usize> = memchr::memchr_iter(b'N', text).collect();
    starts.retain(|&start| text.get(start + 1) == Some(&b'='));
    starts.push(text.len());
    // The first graph answers for whatever comes before it.
    starts[0] = 0;
    build(0..starts.len() - 1, labels, job, |number, builder| {
        let cursor = Cursor {
            text: &text[..starts[number + 1]],
            position: starts[number],
        };
        read_graph(cursor, number, labels, builder, job)
    })
}

fn read_graph(
    mut cursor: Cursor,
    number: usize,
    labels: LabelKinds,
    builder: &mut GraphBuilder,
    job: &Job,
) -> Result<()> {
    let expect = |cursor: &mut Cursor, word: &str| {
        cursor.skip_blanks();
        if !cursor.text[cursor.position..].starts_with(word.as_bytes()) {
            return Err(cursor.error(format!("expected {word:?} in graph {number}")));
        }
        cursor.position += word.len();
        Ok(())
    };
    let read_row = |cursor: &mut Cursor, values: &mut Vec<i64>, width: usize| {
        cursor.skip_blanks();
        match cursor.read_line(values)? {
            found if found == width => Ok(()),
            found => Err(cursor.error(format!(
                "expected {width} numbers in graph {number}, but found {found}; is the file cut short?"
            ))),
        }
    };
    let mut values = Vec::with_capacity((cursor.text.len() - cursor.position).min(1 << 16) / 2);
    expect(&mut cursor, "N=")?;
    read_row(&mut cursor, &mut values, 1)?;
    let Ok(size) = u64::try_from(values[0]) else {
        return Err(cursor.error("N can't be negative"));
    };
    let size = check_size(number, size)?;
    values.clear();
    expect(&mut cursor, "X:")?;
    if size > 0 {
        read_row(&mut cursor, &mut values, size)?;
    }
    expect(&mut cursor, "E:")?;
    for _ in 0..size {
        job.check()?;
        read_row(&mut cursor, &mut values, size)?;
    }
    if cursor.skip_blanks() {
        return Err(cursor.error(format!("graph {number} goes on after its {size} rows")));
    }
    let (classes, entries) = values.split_at(size);
    let matrix = Matrix {
        size,
        entries: Entries::I64(entries),
        mask: None,
        node_labels: labels.nodes.then_some(classes),
        entries_are_labels: labels.edges,
    };
    matrix.read(number, Rule::default(), builder, job)
}
