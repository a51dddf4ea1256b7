//! Temme's uniform expansion, for large shapes near the mean (Temme 1979, 1992).
//!
//! With N = ab/(a + b) and Nζ²/2 the deviance, a beta density is proportional to e^(−Nζ²/2) f(ζ).
//! The function f depends only on the skew δ = (b − a)/(a + b), and a gamma density is the case
//! δ = 1, N = a. Integrating f's Taylor series by parts leaves a normal tail and a polynomial.

use super::log_gamma::ROOT_TAU;
use super::{Tail, normal};
use crate::simd::tables::UNIFORM;
use crate::simd::{Lanes, Mask, Simd, simd};

/// Whether the expansion is accurate to the last digit: N ≥ 13 and |ζ| ≤ 1.
#[inline(always)]
pub fn covers<S: Simd>(size: Lanes<S>, deviance: Lanes<S>) -> Mask<S> {
    size.ge(13.0) & deviance.le(size * 0.5)
}

/// The coefficient of ζᵏ in f, for k ≥ 1.
#[inline(always)]
fn coefficient<S: Simd>(k: usize, skew: Lanes<S>, square: Lanes<S>) -> Lanes<S> {
    let row = &UNIFORM[k - 1];
    let mut value = Lanes::splat(skew.simd(), row[k / 2]);
    for &entry in row[..k / 2].iter().rev() {
        value = value.mul_add(square, entry);
    }
    if k % 2 == 1 { value * skew } else { value }
}

/// The tail beyond a point, from N, δ, and the deviance with the sign of the point's side.
#[simd]
pub fn tail<S: Simd>(size: Lanes<S>, skew: Lanes<S>, signed_deviance: Lanes<S>) -> Tail<S> {
    let (inverse, square, deviance) = (1.0 / size, skew * skew, signed_deviance.abs());
    let (root, z) = (size.sqrt(), (deviance + deviance).sqrt());
    let zeta = (z * root * inverse).copysign(signed_deviance);

    // The polynomial is Σ cₘζᵐ, where cₘ = fₘ₊₁ + (m + 2) cₘ₊₂/N.
    let zero = Lanes::splat(size.simd(), 0.0);
    let (mut sum, mut next, mut after_next) = (zero, zero, zero);
    macro_rules! unrolled {
        ($($m:literal)*) => {$(
            let current = (after_next * inverse).mul_add(f64::from($m + 2), coefficient($m + 1, skew, square));
            (after_next, next) = (next, current);
            sum = sum.mul_add(zeta, current);
        )*};
    }
    const { assert!(UNIFORM.len() == 28) };
    unrolled!(27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0);
    let _ = next;

    let scale = 1.0 / (after_next.mul_add(inverse, 1.0) * ROOT_TAU * root);
    let scale = scale.copysign(signed_deviance);
    let factor = sum.mul_add(scale, normal::mills(z));
    Tail::new(factor, -deviance, -size * scale / factor)
}

/// (f(ζ) − 1)/ζ to about four digits, for |ζ| ≤ [`START_REACH`].
#[simd]
fn rough_slope<S: Simd>(zeta: Lanes<S>, skew: Lanes<S>) -> Lanes<S> {
    let (square, mut sum) = (skew * skew, Lanes::splat(zeta.simd(), 0.0));
    for k in (1..=10).rev() {
        sum = sum.mul_add(zeta, coefficient(k, skew, square));
    }
    sum
}

/// The largest |ζ| at which [`start`] is of use.
const START_REACH: f64 = 2.0;
/// From this N on, [`start`] is exact to the last digit.
pub const START_IS_EXACT: f64 = 1e9;

/// Estimates a quantile from its normal score, as u = ζ/f(ζ), and says in which lanes that is good.
///
/// A gamma quantile is a(1 + u), and a beta quantile is p(1 + (1 − p)u) for the mean p.
#[simd]
pub fn start<S: Simd>(size: Lanes<S>, skew: Lanes<S>, score: Lanes<S>) -> (Lanes<S>, Mask<S>) {
    let inverse = 1.0 / size;
    let first = score * inverse.sqrt();
    // ζ = ζ₀ + ln f(ζ₀)/(Nζ₀) + O(1/N²); the last term is taken at ζ₀ = 0.
    let slope = rough_slope(first, skew);
    let rise = first * slope;
    let shift = slope * rise.abs().lt(1e-100).select(1.0, rise.ln_1p() / rise);
    let second = skew * (skew * skew).mul_add(SECOND_ORDER[1], SECOND_ORDER[0]);
    let zeta = second.mul_add(inverse, shift).mul_add(inverse, first);
    let good = zeta.abs().max(first.abs()).le(START_REACH) & size.ge(0.3);
    (zeta / zeta.mul_add(rough_slope(zeta, skew), 1.0), good)
}

/// The coefficients of δ and δ³ in the 1/N² term of ζ at the median.
const SECOND_ORDER: [f64; 2] = [-1.0 / 30.0, 13.0 / 810.0];
