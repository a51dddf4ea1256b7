//! The standard normal distribution.

use std::f64::consts::SQRT_2;

use super::log_gamma::ROOT_TAU;
use super::{Tail, Target};
use crate::simd::tables::{MILLS, QUANTILE_CENTRE, QUANTILE_TAIL_BOTTOM, QUANTILE_TAIL_TOP};
use crate::simd::{Lanes, Scaled, Simd, polynomial, simd};

/// e^(z²/2) Φ(−z) for finite z ≥ 0.
#[inline(always)]
pub fn mills<S: Simd>(z: Lanes<S>) -> Lanes<S> {
    let s = z / (z + 4.0);
    s.mul_add(polynomial(s - 0.5, &MILLS), 0.5) / (z + 1.0)
}

/// φ(z), with the rounding error of z² moved into the factor.
#[inline(always)]
pub fn density<S: Simd>(z: Lanes<S>) -> Scaled<S> {
    let half = -0.5 * z;
    let exponent = half * z;
    let lost = exponent.gt(-1e3).select(half.fused(z, -exponent), 0.0);
    Scaled { factor: lost.mul_add(1.0 / ROOT_TAU, 1.0 / ROOT_TAU), exponent }
}

/// The tail beyond z. Its slope is with respect to z.
#[simd]
pub fn tail<S: Simd>(z: Lanes<S>) -> Tail<S> {
    let ratio = mills(z.abs().min(1e300));
    let Scaled { factor, exponent } = density(z);
    let slope = (1.0 / ROOT_TAU) / ratio;
    Tail::new(factor * ROOT_TAU * ratio, exponent, slope.copysign(-z))
}

/// The point with the target's tail.
#[simd]
pub fn quantile<S: Simd>(target: Target<S>) -> Lanes<S> {
    let p = target.probability;
    let w = -(4.0 * p.mul_add(-p, p)).ln();
    let mut ratio = polynomial(w - 3.125, &QUANTILE_CENTRE);
    let far = w.gt(6.25);
    if far.any() {
        let root = w.sqrt();
        let t = root - 2.5;
        let shortfall = polynomial(t, &QUANTILE_TAIL_TOP) / polynomial(t, &QUANTILE_TAIL_BOTTOM);
        ratio = far.select(root.mul_add(SQRT_2, -shortfall), ratio);
    }
    target.upper.select(1.0 - (p + p), (p + p) - 1.0) * ratio
}
