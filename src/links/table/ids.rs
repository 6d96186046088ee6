//! Numbers the distinct names of nodes from 0, in sorted order.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::error::Result;
use crate::links::sort;
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// The names in one piece of a file.
pub enum Ids {
    Numbers(Vec<i64>),
    /// Names are dealt into shards by their hash, so that each shard's table fits the cache.
    Text {
        shard_of: Vec<u8>,
        shards: Vec<Shard>,
    },
}

#[derive(Default, Clone)]
pub struct Shard {
    text: Vec<u8>,
    lengths: Vec<u32>,
}

pub enum Labels {
    Numbers(Vec<i64>),
    Text(Vec<Vec<u8>>),
}

/// Each name's number, and the name that each number stands for.
pub struct Numbered {
    pub codes: Vec<i64>,
    pub labels: Labels,
}

impl Default for Ids {
    fn default() -> Self {
        Self::Numbers(Vec::new())
    }
}

pub fn shards_for(bytes: usize) -> usize {
    (bytes >> 20).next_power_of_two().min(256)
}

/// The number that `text` spells in the one usual way, so that `007` and `7` stay apart.
#[inline]
pub fn whole_number(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text {
        [b'0'] => return Some(0),
        [b'-', digits @ ..] => (-1, digits),
        _ => (1, text),
    };
    if !matches!(digits, [b'1'..=b'9', ..]) || digits.len() > 19 {
        return None;
    }
    let mut value = 0;
    for digit in digits.iter().map(|byte| byte.wrapping_sub(b'0')) {
        if digit > 9 {
            return None;
        }
        value = value * 10 + u64::from(digit);
    }
    i64::try_from(sign * i128::from(value)).ok()
}

impl Ids {
    #[inline]
    pub fn push_text(&mut self, name: &[u8], shard_count: usize) {
        self.make_text(shard_count);
        if let Self::Text { shard_of, shards } = self {
            let shard = (FixedState::default().hash_one(name) >> 32) as usize & (shard_count - 1);
            shard_of.push(shard as u8);
            shards[shard].text.extend_from_slice(name);
            shards[shard].lengths.push(name.len() as u32);
        }
    }

    #[inline]
    fn make_text(&mut self, shard_count: usize) {
        if let Self::Numbers(numbers) = self {
            let numbers = std::mem::take(numbers);
            *self = Self::Text {
                shard_of: Vec::new(),
                shards: vec![Shard::default(); shard_count],
            };
            for number in numbers {
                self.push_text(number.to_string().as_bytes(), shard_count);
            }
        }
    }
}

/// Numbers the names of all pieces, as whole numbers if all are and `as_text` is not set.
pub fn number(
    job: &Job,
    mut pieces: Vec<Ids>,
    shard_count: usize,
    as_text: bool,
) -> Result<Numbered> {
    let numbers = pieces.iter().map(|piece| match piece {
        Ids::Numbers(numbers) if !as_text => Some(numbers.as_slice()),
        _ => None,
    });
    if let Some(parts) = numbers.collect::<Option<Vec<_>>>() {
        return number_integers(job, &parts);
    }
    work::map(job, pieces.iter_mut(), |_, piece| {
        piece.make_text(shard_count);
        Ok(())
    })?;
    let text = pieces.iter().filter_map(|piece| match piece {
        Ids::Text { shard_of, shards } => Some((shard_of.as_slice(), shards.as_slice())),
        Ids::Numbers(_) => None,
    });
    number_text(job, &text.collect::<Vec<_>>(), shard_count)
}

/// Numbers names that each end with a zero byte.
pub fn number_names(job: &Job, names: &[u8]) -> Result<Numbered> {
    let shard_count = shards_for(names.len());
    let ranges = super::pieces(names, 0, |byte| byte == 0);
    let pieces = work::map(job, ranges.into_iter(), |_, range| {
        let mut ids = Ids::default();
        for name in names[range.start..range.end - 1].split(|&byte| byte == 0) {
            ids.push_text(name, shard_count);
        }
        Ok(ids)
    })?;
    number(job, pieces, shard_count, true)
}

fn number_text(job: &Job, pieces: &[(&[u8], &[Shard])], shard_count: usize) -> Result<Numbered> {
    // For each shard: its distinct names, and for each piece the places of its names among those.
    let found = work::map(job, 0..shard_count, |_, shard| {
        let (mut places, mut names) = (HashMap::<&[u8], u32>::default(), Vec::new());
        let mut place_all = |shard: &'_ Shard, mut text| -> Vec<u32> {
            let place = |&length: &u32| {
                let name = <[u8]>::split_off(&mut text, ..length as usize).unwrap_or_default();
                *places.entry(name).or_insert_with(|| {
                    names.push(name);
                    names.len() as u32 - 1
                })
            };
            shard.lengths.iter().map(place).collect()
        };
        let of_piece = pieces
            .iter()
            .map(|(_, shards)| place_all(&shards[shard], &shards[shard].text[..]));
        let of_piece: Vec<_> = of_piece.collect();
        Ok((names, of_piece))
    })?;
    let mut order = Vec::new();
    let distinct = found.iter().map(|(names, _)| names.len()).sum();
    work::reserve(&mut order, distinct)?;
    for (shard, (names, _)) in found.iter().enumerate() {
        for (place, &name) in names.iter().enumerate() {
            // The first bytes settle most comparisons without a visit to the text.
            let head: [u8; 16] = std::array::from_fn(|at| name.get(at).copied().unwrap_or(0));
            order.push((u128::from_be_bytes(head), name, shard as u32, place as u32));
        }
    }
    work::sort_by_key(job, &mut order, |&(head, name, ..)| (head, name))?;
    let mut ranks: Vec<_> = found
        .iter()
        .map(|(names, _)| vec![0_u32; names.len()])
        .collect();
    for (rank, &(_, _, shard, place)) in (0..).zip(&order) {
        ranks[shard as usize][place as usize] = rank;
    }
    let lengths = || pieces.iter().map(|(shard_of, _)| shard_of.len());
    let mut codes = work::zeroed(lengths().sum())?;
    work::map(
        job,
        work::cut(&mut codes, lengths()).into_iter(),
        |piece, codes: &mut [i64]| {
            let mut places: Vec<_> = found
                .iter()
                .map(|(_, of_piece)| of_piece[piece].iter())
                .collect();
            for (code, &shard) in codes.iter_mut().zip(pieces[piece].0) {
                let place = places[shard as usize].next().expect("each name was placed");
                *code = ranks[shard as usize][*place as usize].into();
            }
            Ok(())
        },
    )?;
    let mut names = Vec::new();
    work::reserve(&mut names, distinct)?;
    for (_, name, ..) in order {
        job.check()?;
        names.push(name.to_vec());
    }
    let labels = Labels::Text(names);
    Ok(Numbered { codes, labels })
}

/// Numbers the integers of all `parts`.
pub fn number_integers(job: &Job, parts: &[&[i64]]) -> Result<Numbered> {
    let parts: Vec<_> = parts
        .iter()
        .flat_map(|part| part.chunks(work::CHUNK))
        .collect();
    let total: usize = parts.iter().map(|part| part.len()).sum();
    let widen = |a: (i64, i64), b: (i64, i64)| (a.0.min(b.0), a.1.max(b.1));
    let spans = work::map(job, parts.iter(), |_, part| {
        Ok(part
            .iter()
            .map(|&id| (id, id))
            .fold((i64::MAX, i64::MIN), widen))
    })?;
    let (low, high) = spans.into_iter().reduce(widen).unwrap_or_default();
    let offset = |id: i64| id.abs_diff(low);
    let mut codes: Vec<i64> = work::zeroed(total)?;
    let slots = work::cut(&mut codes, parts.iter().map(|part| part.len()));
    work::map(job, slots.into_iter(), |index, slots| {
        slots.copy_from_slice(parts[index]);
        Ok(())
    })?;
    let offsets = if offset(high) / 64 <= total as u64 {
        // One bit for each possible id; an id's number is the count of the bits before it.
        let mut present = work::zeroed::<u64>(offset(high) as usize / 64 + 1)?;
        for &id in &codes {
            job.check()?;
            present[offset(id) as usize / 64] |= 1 << (offset(id) % 64);
        }
        let (mut offsets, mut before) = (Vec::new(), Vec::new());
        work::reserve(&mut before, present.len())?;
        for (word, mut bits) in (0..).zip(present.iter().copied()) {
            before.push(offsets.len() as i64);
            work::reserve(&mut offsets, 64)?;
            while bits != 0 {
                offsets.push(64 * word + u64::from(bits.trailing_zeros()));
                bits &= bits - 1;
            }
        }
        recode(job, &mut codes, |id| {
            let (word, bit) = (offset(id) as usize / 64, offset(id) % 64);
            before[word] + i64::from((present[word] & ((1 << bit) - 1)).count_ones())
        })?;
        offsets
    } else {
        let offsets = sort::distinct(job, total, sort::each(|index| offset(codes[index])))?;
        memory::check(40 * offsets.len())?;
        let mut numbers = HashMap::with_capacity_and_hasher(offsets.len(), Default::default());
        for (&offset, number) in offsets.iter().zip(0_i64..) {
            job.check()?;
            numbers.insert(offset, number);
        }
        recode(job, &mut codes, |id| numbers[&offset(id)])?;
        offsets
    };
    let labels = offsets
        .into_iter()
        .map(|offset| low.wrapping_add_unsigned(offset));
    Ok(Numbered {
        codes,
        labels: Labels::Numbers(labels.collect()),
    })
}

fn recode(job: &Job, ids: &mut [i64], code: impl Fn(i64) -> i64 + Sync) -> Result<()> {
    work::map(job, ids.chunks_mut(work::CHUNK), |_, ids: &mut [i64]| {
        ids.iter_mut().for_each(|id| *id = code(*id));
        Ok(())
    })
    .map(drop)
}
