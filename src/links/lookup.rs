//! Finding a key in a hash table or in a sorted list.

/// A slot for `key` in a table of `2^bits`, by Fibonacci hashing.
#[inline(always)]
pub fn hash(key: u64, bits: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}

/// The first index from `from` on at which `before` fails, in time logarithmic in the distance.
#[inline(always)]
pub fn gallop<T: Copy>(sorted: &[T], from: usize, before: impl Fn(T) -> bool) -> usize {
    const WINDOW: usize = 8;
    // Counting a short window has no branch to mispredict.
    if let Some(window) = sorted[from..].first_chunk::<WINDOW>() {
        let passed = window.iter().filter(|&&item| before(item)).count();
        if passed < WINDOW {
            return from + passed;
        }
    }
    let (mut low, mut step) = (from, 2 * WINDOW);
    while low + step <= sorted.len() && before(sorted[low + step - 1]) {
        low += step;
        step *= 2;
    }
    let rest = &sorted[low..sorted.len().min(low + step)];
    low + rest.partition_point(|&item| before(item))
}
