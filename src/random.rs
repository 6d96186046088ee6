//! Seeded randomness and hashing whose output is the same in every release and on every machine.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Generator = Xoshiro256PlusPlus;

/// Folds `value` into `state` with SplitMix64's finaliser. The order of folding matters.
#[inline]
pub fn mix(state: u64, value: u64) -> u64 {
    let mut z = (state.rotate_left(23) ^ value.wrapping_mul(0xd134_2543_de82_ef95))
        .wrapping_add(0x9e37_79b9_7f4a_7c15);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The independent stream of one graph or one fixed chunk of work, never of one thread.
pub fn stream(seed: u64, index: u64) -> Generator {
    Generator::seed_from_u64(mix(mix(0, seed), index))
}
