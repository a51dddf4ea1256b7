//! Numbers of about 32 digits, each the unevaluated sum of two doubles (Dekker 1971).

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

/// `high + low`, where `high` is the nearest double.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Double {
    /// The rounded value.
    pub high: f64,
    /// What rounding lost.
    pub low: f64,
}

impl Double {
    /// The exact sum of two doubles.
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let b_part = high - a;
        Self { high, low: (a - (high - b_part)) + (b - b_part) }
    }

    /// As [`Self::sum`], where `small` is no larger in magnitude.
    #[inline(always)]
    fn ordered_sum(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// The square root of a positive number.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        Self::ordered_sum(root, (root.mul_add(-root, self.high) + self.low) / (2.0 * root))
    }
}

impl From<f64> for Double {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Add for Double {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self::ordered_sum(high, low + (self.low + other.low))
    }
}

impl AddAssign for Double {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Double {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Double {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Double {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        let lost = self.high.mul_add(other.high, -high);
        Self::ordered_sum(high, self.high.mul_add(other.low, self.low.mul_add(other.high, lost)))
    }
}

impl Div for Double {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let first = self.high / other.high;
        Self::ordered_sum(first, (self - other * first.into()).high / other.high)
    }
}
