//! Exponentials and logarithms on lanes, each within about one unit in the last place.

use std::f64::consts::{LN_2, LOG2_E};

use super::lanes::Operand;
use super::tables::{ATANH, EXP};
use super::{Lanes, Mask, Simd, simd};

/// ln 2 with its low bits cleared, so that a product with any exponent is exact, and the rest.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xff_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
/// Adding this rounds to an integer, which is left in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Evaluates Σ cₖxᵏ. Odd and even terms form separate chains, which halves the latency.
#[inline(always)]
pub fn polynomial<S: Simd, const N: usize>(x: Lanes<S>, coefficients: &[f64; N]) -> Lanes<S> {
    let (simd, square) = (x.simd(), x * x);
    // Named chains stay in registers, even where the loop is too long to be unrolled.
    let mut upper = Lanes::splat(simd, coefficients[N - 1]);
    let mut lower = Lanes::splat(simd, coefficients[N - 2]);
    let (unpaired, pairs) = coefficients[1..N - 2].as_rchunks();
    for &[below, above] in pairs.iter().rev() {
        (lower, upper) = (lower.mul_add(square, below), upper.mul_add(square, above));
    }
    if let &[first] = unpaired {
        (lower, upper) = (upper.mul_add(square, first), lower);
    }
    upper.mul_add(x, lower).mul_add(x, coefficients[0])
}

/// The number `factor · exp(exponent)`, whose logarithm survives where the number would underflow.
#[derive(Clone, Copy, Debug)]
pub struct Scaled<S: Simd> {
    /// The part of moderate size.
    pub factor: Lanes<S>,
    /// The logarithm of the rest.
    pub exponent: Lanes<S>,
}

impl<S: Simd> Scaled<S> {
    /// A number that needs no exponent.
    #[inline(always)]
    pub fn plain(factor: Lanes<S>) -> Self {
        Self { factor, exponent: Lanes::splat(factor.simd(), 0.0) }
    }

    /// This number in the chosen lanes, and another in the rest.
    #[inline(always)]
    pub fn or(self, chosen: Mask<S>, other: Self) -> Self {
        Self {
            factor: chosen.select(self.factor, other.factor),
            exponent: chosen.select(self.exponent, other.exponent),
        }
    }

    /// The number times a positive one.
    #[inline(always)]
    pub fn times(self, other: Lanes<S>) -> Self {
        self.with_factor(self.factor * other, other, [1.0, 1.0])
    }

    /// The number over a positive one.
    #[inline(always)]
    pub fn over(self, other: Lanes<S>) -> Self {
        self.with_factor(self.factor / other, other, [1.0, -1.0])
    }

    /// A positive number over this one.
    #[inline(always)]
    pub fn under(self, other: impl Operand<S>) -> Self {
        let other = other.lanes(self.factor.simd());
        Self { exponent: -self.exponent, ..self }.with_factor(
            other / self.factor,
            other,
            [-1.0, 1.0],
        )
    }

    /// Takes a new factor, a product of powers of the old and `other`, by logarithms if need be.
    #[inline(always)]
    fn with_factor(self, factor: Lanes<S>, other: Lanes<S>, powers: [f64; 2]) -> Self {
        let (direct, fits) =
            (Self { factor, ..self }, factor.within(f64::MIN_POSITIVE, f64::INFINITY));
        if fits.all() {
            return direct;
        }
        let exponent =
            self.exponent + powers[0] * ln_of_any(self.factor) + powers[1] * ln_of_any(other);
        direct.or(fits, Self { factor: Lanes::splat(other.simd(), 1.0), exponent })
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self { factor: self.factor.sqrt(), exponent: 0.5 * self.exponent }
    }

    /// The number itself, which overflows or underflows only if it must.
    #[inline(always)]
    pub fn value(self) -> Lanes<S> {
        let (tiny, vast) = (self.exponent.lt(-1400.0), self.exponent.gt(1400.0));
        let (k, growth) = (tiny | vast).select(0.0, self.exponent).reduce_exp();
        let half = k.mul_add(0.5, ROUNDER);
        let rest = k - (half - ROUNDER) + ROUNDER;
        let factor = self.factor * half.power_of_two();
        tiny.select(0.0, vast.select(f64::INFINITY, factor * (growth + 1.0) * rest.power_of_two()))
    }

    /// Its logarithm.
    #[inline(always)]
    pub fn ln(self) -> Lanes<S> {
        self.factor.ln() + self.exponent
    }
}

impl<S: Simd> Lanes<S> {
    /// (k, g) such that eˣ = 2ᵏ(1 + g).
    #[inline(always)]
    fn reduce_exp(self) -> (Self, Self) {
        let k = self.mul_add(LOG2_E, ROUNDER) - ROUNDER;
        let r = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, self));
        (k, (r * r).mul_add(polynomial(r, &EXP), r))
    }

    /// eˣ.
    #[inline(always)]
    pub fn exp(self) -> Self {
        Scaled { factor: Self::splat(self.simd(), 1.0), exponent: self }.value()
    }

    /// eˣ for x ≤ 0, in half the time. It stops falling at 1e-304.
    #[inline(always)]
    pub fn decay(self) -> Self {
        let (k, growth) = self.max(-700.0).reduce_exp();
        let power = (k + ROUNDER).power_of_two();
        power.mul_add(growth, power)
    }

    /// eˣ − 1, which stops growing at x = 709.
    #[inline(always)]
    pub fn exp_m1(self) -> Self {
        let (k, growth) = self.clamp(-50.0, 709.0).reduce_exp();
        let power = (k + ROUNDER).power_of_two();
        power.mul_add(growth, power - 1.0)
    }

    /// ln(1 + x) − x for 1 + x between √½ and √2, from ln(1 + x) = 2 atanh(x/(2 + x)).
    #[inline(always)]
    pub fn ln_1p_excess_reduced(self) -> Self {
        let s = self / (self + 2.0);
        let (square, half_square) = (s * s, 0.5 * self * self);
        s.mul_add(square.mul_add(polynomial(square, &ATANH), half_square), -half_square)
    }

    /// k ln 2 + ln(1 + f) + `small`.
    #[inline(always)]
    fn assemble_ln(k: Self, f: Self, small: Self) -> Self {
        k.mul_add(LN_2_HIGH, f + (f.ln_1p_excess_reduced() + k.mul_add(LN_2_LOW, small)))
    }

    /// (k, f) such that a positive normal number is 2ᵏ(1 + f), with 1 + f between √½ and √2.
    #[inline(always)]
    pub fn reduce_ln(self) -> (Self, Self) {
        let (k, mantissa) = self.split_exponent();
        (k, mantissa - 1.0)
    }

    /// ln x, for x that is known to be positive, finite and not subnormal.
    #[inline(always)]
    pub fn ln_normal(self) -> Self {
        let (k, f) = self.reduce_ln();
        Self::assemble_ln(k, f, Self::splat(self.simd(), -0.0))
    }

    /// ln x.
    #[inline(always)]
    pub fn ln(self) -> Self {
        if self.within(f64::MIN_POSITIVE, f64::INFINITY).all() {
            self.ln_normal()
        } else {
            ln_of_any(self)
        }
    }

    /// ln(1 + x).
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let sum = self + 1.0;
        let (k, f) = sum.reduce_ln();
        let near = k.equals(0.0);
        let lost = near.select(0.0, (self - (sum - 1.0)) / sum);
        let ln = Self::assemble_ln(k, near.select(self, f), lost);
        let ordinary = sum.within(0.0, f64::INFINITY);
        if ordinary.all() { ln } else { ordinary.select(ln, ln_of_any(sum)) }
    }
}

#[simd]
fn ln_of_any<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let subnormal = x.lt(f64::MIN_POSITIVE);
    let (k, f) = subnormal.select(x * (1u64 << 54) as f64, x).reduce_ln();
    let ln = Lanes::assemble_ln(subnormal.select(k - 54.0, k), f, Lanes::splat(x.simd(), -0.0));
    // The square root passes on infinity and NaN, and gives NaN for a negative number.
    let edge = x.equals(0.0).select(f64::NEG_INFINITY, x.sqrt());
    x.within(0.0, f64::INFINITY).select(ln, edge)
}
