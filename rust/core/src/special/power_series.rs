//! The series for a shape of at most 1, where the lower tail can be too near 1 to subtract from.

use super::{NEGLIGIBLE, Tail};
use crate::simd::{Lanes, Simd, simd};

/// The smaller tail, where the lower is exp(`ln_front`) · (1 + a Σ (1 − b)ₙxⁿ/(n! (a + n))).
///
/// This is DLMF 8.17.7 for x ≤ 1/2 and `bx` ≲ 1. With x = 0 it is the gamma series 8.7.1 in `bx`.
/// `decay` is the density's other factor, (1 − x)ᵇ.
#[simd]
pub fn tail<S: Simd>(
    a: Lanes<S>,
    x: Lanes<S>,
    bx: Lanes<S>,
    ln_front: Lanes<S>,
    decay: Lanes<S>,
) -> Tail<S> {
    let mut power = x - bx;
    let (head, mut sum) = (power / (a + 1.0), Lanes::splat(a.simd(), 0.0));
    // The terms at least halve, so they are negligible before the last.
    for n in (2..64).step_by(2) {
        let n = f64::from(n);
        let even = power * bx.mul_add(-1.0 / n, x);
        let live = even.abs().gt(NEGLIGIBLE);
        let even = live.select(even, 0.0);
        power = even * bx.mul_add(-1.0 / (n + 1.0), x);
        // Two terms share a division.
        let (first, second) = (a + n, a + (n + 1.0));
        sum += even.mul_add(second, power * first) / (first * second);
        if !live.any() {
            break;
        }
    }
    let series = a * (head + sum);
    let lower = Tail::new(1.0 + series, ln_front, a * decay / (1.0 + series));
    Tail::from_lower(lower, ln_front + series.ln_1p())
}
