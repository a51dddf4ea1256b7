//! Lanes of doubles, their elementary functions, and the choice of instruction set at run time.
//!
//! A kernel is a function generic over [`Simd`], marked `#[simd]` so that it is compiled once for
//! each instruction set. A closure inside one is compiled for the baseline unless it is inlined,
//! so kernels use plain loops.

mod elementary;
mod gather;
mod lanes;
mod level;
pub mod tables;

pub use elementary::{Scaled, polynomial};
pub use fearless_simd::Simd;
pub use fearless_simd_macros::simd;
pub use gather::{Fields, Sorted, gather, scatter};
pub use lanes::{Lanes, Mask, set_bits};
pub(crate) use level::dispatch;
pub use level::{InstructionSet, instruction_set, instruction_sets, set_instruction_set};

/// Asks for a value's cache line ahead of its use, where the processor has a way to.
#[inline(always)]
pub fn prefetch(place: *const f64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction is in the x86-64 baseline, and reads nothing, so any address will do.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(place.cast());
    }
    let _ = place;
}

/// Elements that a kernel takes at once: enough to fill lanes, few enough to stay in cache.
pub const BLOCK: usize = 512;
