//! One tail of a distribution, from which the other and both logarithms follow.

use std::f64::consts::LN_2;

use crate::simd::{Fields, Lanes, Mask, Scaled, Simd};

/// The tail that was computed directly. It is never much above one half, so 1 − tail is safe.
#[derive(Clone, Copy, Debug)]
pub struct Tail<S: Simd> {
    /// The probability.
    pub mass: Scaled<S>,
    /// The derivative of its logarithm. The sign bit is set for an upper tail.
    pub slope: Lanes<S>,
}

impl<S: Simd> Fields<S, 3> for Tail<S> {
    #[inline(always)]
    fn fields(&mut self) -> [&mut Lanes<S>; 3] {
        [&mut self.mass.factor, &mut self.mass.exponent, &mut self.slope]
    }
}

impl<S: Simd> Tail<S> {
    /// The tail `factor · exp(exponent)`.
    #[inline(always)]
    pub fn new(factor: Lanes<S>, exponent: Lanes<S>, slope: Lanes<S>) -> Self {
        Self { mass: Scaled { factor, exponent }, slope }
    }

    /// A lower tail of one half, to fill the lanes that nothing is asked of.
    #[inline(always)]
    pub fn placeholder(simd: S) -> Self {
        let half = Lanes::splat(simd, 0.5);
        Self::new(half, Lanes::splat(simd, 0.0), half)
    }

    /// The smaller tail, from a lower tail whose logarithm is accurate even when it is near zero.
    #[inline(always)]
    pub fn from_lower(lower: Self, ln_lower: Lanes<S>) -> Self {
        let rest = -ln_lower.exp_m1();
        let upper =
            Self::new(rest, Lanes::splat(rest.simd(), 0.0), -lower.slope * (1.0 - rest) / rest);
        upper.or(ln_lower.gt(-LN_2), lower)
    }

    /// This tail in the chosen lanes, and another in the rest.
    #[inline(always)]
    pub fn or(self, chosen: Mask<S>, other: Self) -> Self {
        Self {
            mass: self.mass.or(chosen, other.mass),
            slope: chosen.select(self.slope, other.slope),
        }
    }

    /// The tail after the chosen lanes' axis is reversed.
    #[inline(always)]
    pub fn mirrored(self, chosen: Mask<S>) -> Self {
        Self { slope: chosen.select(-self.slope, self.slope), ..self }
    }

    /// The lanes that hold an upper tail.
    #[inline(always)]
    pub fn is_upper(self) -> Mask<S> {
        self.slope.is_negative()
    }

    /// The upper tail in the chosen lanes, and the lower in the rest.
    #[inline(always)]
    pub fn probability(self, upper: Mask<S>) -> Lanes<S> {
        let direct = self.mass.value();
        self.is_upper().same(upper).select(direct, 1.0 - direct)
    }

    /// The logarithm of [`Self::probability`].
    #[inline(always)]
    pub fn ln_probability(self, upper: Mask<S>) -> Lanes<S> {
        self.is_upper().same(upper).select(self.mass.ln(), (-self.mass.value()).ln_1p())
    }

    /// The tail further down, where the lower tail has fallen by a factor of exp(`fall`).
    #[inline(always)]
    pub fn lowered(self, fall: Lanes<S>) -> Self {
        let ln_lower = self.ln_probability(Mask::splat(fall.simd(), false)) + fall;
        let lower = Self::new(Lanes::splat(fall.simd(), 1.0), ln_lower, self.slope.abs());
        Self::from_lower(lower, ln_lower).or(fall.lt(0.0), self)
    }
}
