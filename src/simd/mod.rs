//! The instruction set that is chosen at run time, and its vectors.

mod real;
mod vector;

use std::sync::OnceLock;

pub use pulp::{self, Arch, Simd};
pub use real::Real;
pub use vector::{MAX_LANES, Packed, Vector};

/// The best instruction set of this processor.
///
/// `GRAPHGAUGE_SIMD=avx2` or `=scalar` lowers it, so that one machine can test every path.
pub fn arch() -> Arch {
    static ARCH: OnceLock<Arch> = OnceLock::new();
    *ARCH.get_or_init(|| match std::env::var("GRAPHGAUGE_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Compiles `body` once for each instruction set and runs the best one.
/// Whatever it calls must be `#[inline(always)]` to share that instruction set.
#[macro_export]
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        use $crate::simd::{Arch, compiled_for, pulp};
        match $crate::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            Arch::V4($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Arch::V3($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Arch::Neon($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = pulp::Scalar::new();
                compiled_for(
                    $simd,
                    #[inline(always)]
                    || $body,
                )
            }
        }
    }};
}

/// Runs `body` with the instructions of `simd` enabled.
///
/// The `FnOnce` bound matters: any other closure is called through a shim that may not be inlined,
/// and then every vector instruction becomes a function call.
#[inline(always)]
pub fn compiled_for<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Asks for the memory at `address`, which need not be valid, to be brought into the cache.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
