//! The series for a shape of at most 1, where the lower tail can be too near 1 to subtract from.

use super::{NEGLIGIBLE, Tail};
use crate::simd::{Lanes, Simd, simd};

/// The smaller tail, where the lower is exp(`ln_front`) · (1 + a Σ (1 − b)ₙxⁿ/(n! (a + n))).
///
/// This is DLMF 8.17.7 for x ≤ 1/2 and `bx` ≲ 1. With x = 0 it is the gamma series 8.7.1 in `bx`.
/// `decay` is the density's other factor, (1 − x)ᵇ.
#[simd]
pub fn tail<S: Simd>(a: Lanes<S>, x: Lanes<S>, bx: Lanes<S>, ln_front: Lanes<S>, decay: Lanes<S>) -> Tail<S> {
    let mut power = x - bx;
    let (head, mut sum) = (power / (a + 1.0), Lanes::splat(a.simd(), 0.0));
    // The terms at least halve, so they are negligible before the last.
    for n in 2..64 {
        let n = f64::from(n);
        power *= bx.mul_add(-1.0 / n, x);
        let live = power.abs().gt(NEGLIGIBLE);
        power = live.select(power, 0.0);
        sum += power / (a + n);
        if !live.any() {
            break;
        }
    }
    let series = a * (head + sum);
    let lower = Tail::new(1.0 + series, ln_front, a * decay / (1.0 + series));
    Tail::from_lower(lower, ln_front + series.ln_1p())
}
