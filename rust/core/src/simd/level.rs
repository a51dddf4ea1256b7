//! Which instruction set the kernels run on.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;

use crate::error::{Result, invalid};

/// An instruction set, with the proof that this processor has it.
#[derive(Clone, Copy, Debug)]
pub enum InstructionSet {
    /// AVX-512, from Ice Lake and Zen 4 on.
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// The x86-64 baseline.
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    /// The aarch64 baseline.
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

static AVAILABLE: LazyLock<Vec<(&str, InstructionSet)>> = LazyLock::new(|| {
    let level = Level::new();
    #[cfg(target_arch = "x86_64")]
    let sets = [
        ("avx512", level.as_avx512().map(InstructionSet::Avx512)),
        ("avx2", level.as_avx2().map(InstructionSet::Avx2)),
        ("sse2", level.as_sse2().map(InstructionSet::Sse2)),
    ];
    #[cfg(target_arch = "aarch64")]
    let sets = [("neon", level.as_neon().map(InstructionSet::Neon))];
    sets.into_iter().filter_map(|(name, set)| Some((name, set?))).collect()
});
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// The names of the instruction sets that this processor has, fastest first.
pub fn instruction_sets() -> Vec<&'static str> {
    AVAILABLE.iter().map(|&(name, _)| name).collect()
}

/// The instruction set in use.
pub fn instruction_set() -> InstructionSet {
    AVAILABLE[CHOSEN.load(Ordering::Relaxed)].1
}

/// Makes the whole process use one of [`instruction_sets`], so that tests can reach each.
pub fn set_instruction_set(name: &str) -> Result<()> {
    let names = instruction_sets();
    let index = names.iter().position(|&known| known == name);
    let index = index.ok_or_else(|| invalid!("this processor has {names:?}, not {name:?}"))?;
    CHOSEN.store(index, Ordering::Relaxed);
    Ok(())
}

/// Evaluates an expression with `$simd` bound to the token of the instruction set in use.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {
        match $crate::simd::instruction_set() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Sse2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::simd::InstructionSet::Neon($simd) => $body,
        }
    };
}
pub(crate) use dispatch;
