//! The exponent of a gamma or beta density, formed without subtracting large terms.

use std::f64::consts::LN_2;

use crate::simd::{Lanes, Simd, simd};

/// The logarithm of λ = z/a, split so that a ln λ − (z − a) keeps its digits near λ = 1.
#[derive(Clone, Copy)]
pub struct Ratio<S: Simd> {
    shape: Lanes<S>,
    /// ln λ is the sum of `leading` and `excess`.
    leading: Lanes<S>,
    excess: Lanes<S>,
    /// z − a, or zero where `leading` is (z − a)/a and the two cancel exactly.
    uncancelled: Lanes<S>,
    /// a, or zero in the same lanes.
    weight: Lanes<S>,
}

impl<S: Simd> Ratio<S> {
    /// Compares z = `x · scale` with the shape a. `gap` is z − a, to full relative precision.
    #[simd]
    pub fn new(shape: Lanes<S>, x: Lanes<S>, scale: Lanes<S>, gap: Lanes<S>) -> Self {
        let (z, inverse) = (x * scale, 1.0 / shape);
        let ratio = z * inverse;
        let (k, f) = ratio.reduce_ln();
        let near = k.equals(0.0);
        let f = near.select(gap * inverse, f);
        let (mut leading, mut excess) = (k.mul_add(LN_2, f), f.ln_1p_excess_reduced());
        let ordinary = z.gt(f64::MIN_POSITIVE) & ratio.within(f64::MIN_POSITIVE, f64::INFINITY);
        if !ordinary.all() {
            leading = ordinary.select(leading, x.ln() + scale.ln() - shape.ln());
            excess = ordinary.select(excess, 0.0);
        }
        let near = near & ordinary;
        Self {
            shape,
            leading,
            excess,
            uncancelled: near.select(0.0, gap),
            weight: near.select(0.0, shape),
        }
    }

    /// (a + `extra`) ln λ − (z − a).
    #[inline(always)]
    pub fn exponent(self, extra: f64) -> Lanes<S> {
        let main = (self.weight + extra).mul_add(self.leading, -self.uncancelled);
        let total = (self.shape + extra).mul_add(self.excess, main);
        self.uncancelled.lt(f64::INFINITY).select(total, f64::NEG_INFINITY)
    }

    /// z − a − a ln λ, which is never negative.
    #[inline(always)]
    pub fn deviance(self) -> Lanes<S> {
        -self.exponent(0.0)
    }
}
