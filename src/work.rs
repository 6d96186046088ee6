//! Parallel loops and large buffers.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::error::Result;
use crate::memory;
use crate::runtime::Job;

/// The items in one piece of work: few enough to stay in the cache.
pub const CHUNK: usize = 1 << 16;

/// `0..len` in pieces of `size`.
pub fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}

/// Outside the pool the calling thread works alone, so that a small call wakes no other.
pub fn workers() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// `work(index, item)` for every item, in order. Of several errors, the first is returned.
pub fn map<I, R: Send>(
    job: &Job,
    items: impl ExactSizeIterator<Item = I> + Send,
    work: impl Fn(usize, I) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    Ok(map_with(job, items, || (), |(), index, item| work(index, item))?.0)
}

/// [`map`] with one scratch state for each worker, and those states.
pub fn map_with<I, S: Send, R: Send>(
    job: &Job,
    mut items: impl ExactSizeIterator<Item = I> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize, I) -> Result<R> + Sync,
) -> Result<(Vec<R>, Vec<S>)> {
    share_out(job, &mut items, &start, &work)
}

type Work<'a, I, S, R> = dyn Fn(&mut S, usize, I) -> Result<R> + Sync + 'a;

/// Generic over the data alone, so that it is compiled for each type and not for every loop.
fn share_out<I, S: Send, R: Send>(
    job: &Job,
    items: &mut (dyn ExactSizeIterator<Item = I> + Send),
    start: &(dyn Fn() -> S + Sync),
    work: &Work<I, S, R>,
) -> Result<(Vec<R>, Vec<S>)> {
    let mut outcomes: Vec<Option<Result<R>>> = (0..items.len()).map(|_| None).collect();
    let workers = workers().min(items.len());
    let queue = Mutex::new(items.zip(&mut outcomes).enumerate());
    let next = || queue.lock().ok()?.next();
    let states = Mutex::new(Vec::new());
    on_workers(workers, &|| {
        let mut state = start();
        while let Some((index, (item, outcome))) = next() {
            let done = job.check().and_then(|()| work(&mut state, index, item));
            if outcome.insert(done).is_err() {
                break;
            }
        }
        states.lock().expect("a push cannot panic").push(state);
    });
    // Items are taken in order, so any that was left comes after an error.
    let mut results = Vec::with_capacity(outcomes.len());
    for outcome in outcomes.into_iter().flatten() {
        results.push(outcome?);
    }
    Ok((results, states.into_inner().expect("a push cannot panic")))
}

/// Not generic, so that the machinery of the pool is compiled once and not for every loop.
fn on_workers(workers: usize, task: &(dyn Fn() + Sync)) {
    match workers {
        0 | 1 => task(),
        _ => (0..workers).into_par_iter().for_each(|_| task()),
    }
}

/// `work(run)` for short runs of `0..len`, such as the graphs of a set, in order. The items are
/// counted off on `job`. Their costs may differ widely, so each worker gets many runs.
pub fn map_runs<R: Send>(
    job: &Job,
    len: usize,
    work: impl Fn(Range<usize>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let runs = ranges(len, (len / (32 * workers())).clamp(1, 256));
    map(job, runs, |_, run| {
        let result = work(run.clone())?;
        job.advance(run.len())?;
        Ok(result)
    })
}

/// The vector of `item(0)`, `item(1)` and so on.
pub fn tabulate<T: Zeroable + Send>(
    job: &Job,
    len: usize,
    item: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    let mut out = zeroed(len)?;
    map(job, out.chunks_mut(CHUNK), |chunk, slots| {
        for (offset, slot) in slots.iter_mut().enumerate() {
            *slot = item(chunk * CHUNK + offset);
        }
        Ok(())
    })?;
    Ok(out)
}

/// `slice` cut into consecutive pieces of the given lengths.
pub fn cut<T>(mut slice: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let piece = |length| slice.split_off_mut(..length).expect("the lengths fit");
    lengths.into_iter().map(piece).collect()
}

/// A vector of zeros. A large one asks for huge pages, as faults would cost more than the work.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    memory::check(bytes)?;
    let buffer = try_zeroed::<T>(len).ok_or_else(|| memory::too_much(bytes))?;
    #[cfg(target_os = "linux")]
    if size_of_val(buffer.as_slice()) >= 4 << 20 {
        let skip = buffer.as_ptr().addr().wrapping_neg() % (1 << 16);
        let bytes = size_of_val(buffer.as_slice()) - skip;
        // SAFETY: the range lies inside the buffer, and the advice changes none of its contents.
        unsafe {
            let first = buffer.as_ptr().byte_add(skip).cast_mut();
            libc::madvise(first.cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
    Ok(buffer)
}

/// Makes room for `more` items, and fails where `Vec::reserve` would end the process.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    match buffer.capacity() - buffer.len() >= more {
        true => Ok(()),
        false => grow(buffer, more),
    }
}

#[cold]
fn grow<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    // A small buffer doubles. A large one is moved by the system, so short steps cost little.
    let doubled = buffer.len().min((16 << 20) / size_of::<T>());
    let more = more.max(doubled).max(buffer.len() / 8);
    memory::check(more.saturating_mul(size_of::<T>()))?;
    let grown = buffer.try_reserve_exact(more);
    grown.map_err(|_| memory::out_of_memory())
}

/// Appends `items`, and fails where `Vec::extend` would end the process.
#[inline]
pub fn extend<T>(buffer: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    reserve(buffer, items.len())?;
    buffer.extend(items);
    Ok(())
}

/// `parts` one after another.
pub fn concat<T: Copy>(job: &Job, parts: &[impl AsRef<[T]>]) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, parts.iter().map(|part| part.as_ref().len()).sum())?;
    for part in parts {
        job.check()?;
        all.extend_from_slice(part.as_ref());
    }
    Ok(all)
}

/// An unstable sort that can be cancelled: a long slice is halved at its median first.
pub fn sort_by_key<T, K: Ord>(
    job: &Job,
    items: &mut [T],
    key: impl Fn(&T) -> K + Copy,
) -> Result<()> {
    if items.len() <= 32 * CHUNK {
        items.sort_unstable_by_key(key);
    } else if !items.is_sorted_by_key(key) {
        let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
        for half in [low, high] {
            job.check()?;
            sort_by_key(job, half, key)?;
        }
    }
    Ok(())
}

/// Unlike `vec!`, it survives a refusal, and touches no page whatever the type is.
fn try_zeroed<T: Zeroable>(len: usize) -> Option<Vec<T>> {
    let layout = std::alloc::Layout::array::<T>(len).ok()?;
    if layout.size() == 0 {
        return Some(Vec::new());
    }
    // SAFETY: the global allocator made the block for `len` items, and zeros are a valid `T`.
    unsafe {
        let start = std::alloc::alloc_zeroed(layout).cast::<T>();
        (!start.is_null()).then(|| Vec::from_raw_parts(start, len, len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::random::mix;

    #[test]
    fn a_long_sort_is_right_and_can_be_cancelled() {
        let items: Vec<u8> = (0..33 * CHUNK as u64).map(|at| mix(0, at) as u8).collect();
        let (job, mut sorted, mut expected) = (Job::default(), items.clone(), items.clone());
        sort_by_key(&job, &mut sorted, |&item| item).unwrap();
        expected.sort();
        assert_eq!(sorted, expected);
        job.cancel();
        let cancelled = sort_by_key(&job, &mut items.clone(), |&item| item);
        assert_eq!(cancelled, Err(Error::Interrupted));
    }
}
