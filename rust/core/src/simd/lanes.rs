//! A row of doubles that reads like one `f64`.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use fearless_simd::prelude::*;

/// Two native vectors: a lone one leaves the arithmetic units waiting on each result.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<S: Simd>([S::f64s; 2]);

/// One truth value for each of the [`Lanes`].
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>([S::mask64s; 2]);

macro_rules! both {
    ($half:ident => $body:expr) => {
        [
            {
                let $half = 0;
                $body
            },
            {
                let $half = 1;
                $body
            },
        ]
    };
}

/// Lanes, or a number that stands for itself in every lane.
pub trait Operand<S: Simd>: Copy {
    /// The operand as lanes.
    fn lanes(self, simd: S) -> Lanes<S>;
}

impl<S: Simd> Operand<S> for f64 {
    #[inline(always)]
    fn lanes(self, simd: S) -> Lanes<S> {
        Lanes::splat(simd, self)
    }
}

impl<S: Simd> Operand<S> for Lanes<S> {
    #[inline(always)]
    fn lanes(self, _: S) -> Self {
        self
    }
}

impl<S: Simd> ExtractToken for Lanes<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.0[0].token()
    }
}

macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) -> $result:ident = $native:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self $(, $argument: impl Operand<S>)*) -> $result<S> {
            $(let $argument = $argument.lanes(self.simd());)*
            $result(both!(h => self.0[h].$native($($argument.0[h]),*)))
        }
    )*};
}

impl<S: Simd> Lanes<S> {
    const HALF: usize = <S::f64s as SimdBase<S>>::LEN;
    /// The number of lanes.
    pub const LEN: usize = 2 * Self::HALF;

    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self([S::f64s::splat(simd, value); 2])
    }

    /// The token that these lanes were made with.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.token()
    }

    /// The first values of a slice. Lanes past its end repeat the first, and so do no extra work.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64]) -> Self {
        Self::load_or(simd, values, values[0])
    }

    /// The first values of a slice, with `padding` in the lanes past its end.
    #[inline(always)]
    pub fn load_or(simd: S, values: &[f64], padding: f64) -> Self {
        if let Some(values) = values.get(..Self::LEN) {
            return Self(
                both!(h => S::f64s::from_slice(simd, &values[h * Self::HALF..][..Self::HALF])),
            );
        }
        let mut lanes = Self::splat(simd, padding);
        for (lane, &value) in values.iter().enumerate() {
            lanes = Mask::only(simd, lane).select(value, lanes);
        }
        lanes
    }

    /// Writes as many lanes as the slice holds.
    #[inline(always)]
    pub fn store(self, out: &mut [f64]) {
        if let Some(out) = out.get_mut(..Self::LEN) {
            both!(h => self.0[h].store_slice(&mut out[h * Self::HALF..][..Self::HALF]));
        } else {
            for (lane, slot) in out.iter_mut().enumerate() {
                *slot = self.get(lane);
            }
        }
    }

    /// The value in one lane.
    #[inline(always)]
    pub fn get(self, lane: usize) -> f64 {
        self.0[lane / Self::HALF][lane % Self::HALF]
    }

    /// Writes the chosen lanes side by side, and may overwrite up to [`Self::LEN`] values.
    #[inline(always)]
    pub fn pack(self, chosen: Mask<S>, out: &mut [f64]) {
        let starts = [0, chosen.0[0].to_bitmask().count_ones() as usize];
        both!(h => self.0[h].compress(chosen.0[h]).store_slice(&mut out[starts[h]..][..Self::HALF]));
    }

    /// Undoes [`Self::pack`]: the chosen lanes take successive values, and the others stay.
    #[inline(always)]
    pub fn unpack(self, chosen: Mask<S>, packed: &[f64]) -> Self {
        let starts = [0, chosen.0[0].to_bitmask().count_ones() as usize];
        Self(both!(h => S::f64s::from_slice(self.simd(), &packed[starts[h]..][..Self::HALF])
            .expand_merge(chosen.0[h], self.0[h])))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        (self.0[0] + self.0[1]).reduce_sum()
    }

    forward! {
        /// The absolute value.
        abs() -> Lanes = abs;
        /// The square root.
        sqrt() -> Lanes = sqrt;
        /// The largest integer that is not greater.
        floor() -> Lanes = floor;
        /// The smaller value. With a NaN, the result depends on the processor.
        min(other) -> Lanes = min;
        /// The larger value. With a NaN, the result depends on the processor.
        max(other) -> Lanes = max;
        /// This magnitude with another's sign.
        copysign(sign) -> Lanes = copysign;
        /// `self * factor + addend`, fused where the processor can.
        mul_add(factor, addend) -> Lanes = mul_add;
        /// `self * factor + addend` with one rounding on every processor.
        fused(factor, addend) -> Lanes = mul_add_precise;
        /// `self < other`.
        lt(other) -> Mask = simd_lt;
        /// `self <= other`.
        le(other) -> Mask = simd_le;
        /// `self > other`.
        gt(other) -> Mask = simd_gt;
        /// `self >= other`.
        ge(other) -> Mask = simd_ge;
        /// `self == other`.
        equals(other) -> Mask = simd_eq;
        /// Whether the sign bit is set, as it is in −0.
        is_negative() -> Mask = is_sign_negative;
    }

    /// The nearest value in a range.
    #[inline(always)]
    pub fn clamp(self, low: impl Operand<S>, high: impl Operand<S>) -> Self {
        self.max(low).min(high)
    }

    /// Whether the value is strictly inside a range, which a NaN never is.
    #[inline(always)]
    pub fn within(self, low: impl Operand<S>, high: impl Operand<S>) -> Mask<S> {
        self.gt(low) & self.lt(high)
    }

    /// 2ᵏ, where this holds `ROUNDER + k` and k is a normal exponent.
    #[inline(always)]
    pub(super) fn power_of_two(self) -> Self {
        Self(both!(h => S::f64s::from_bits((self.0[h].to_bits() + 1023) << 52)))
    }

    /// (k, m) such that a positive normal number is 2ᵏm, with m between √½ and √2.
    #[inline(always)]
    pub(super) fn split_exponent(self) -> (Self, Self) {
        const LOW: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
        const TWO_TO_52: f64 = (1u64 << 52) as f64;
        let bits = both!(h => self.0[h].to_bits() + (1f64.to_bits() - LOW));
        let biased = Self(both!(h => S::f64s::from_bits((bits[h] >> 52) | TWO_TO_52.to_bits())));
        let mantissa = Self(both!(h => S::f64s::from_bits((bits[h] & ((1 << 52) - 1)) + LOW)));
        (biased - (TWO_TO_52 + 1023.0), mantissa)
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $($assign_trait:ident $assign:ident)?;)*) => {$(
        impl<S: Simd, T: Operand<S>> $trait<T> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.lanes(self.simd());
                Self(both!(h => self.0[h].$method(other.0[h])))
            }
        }

        impl<S: Simd> $trait<Lanes<S>> for f64 {
            type Output = Lanes<S>;

            #[inline(always)]
            fn $method(self, other: Lanes<S>) -> Lanes<S> {
                self.lanes(other.simd()).$method(other)
            }
        }

        $(impl<S: Simd, T: Operand<S>> $assign_trait<T> for Lanes<S> {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        })?
    )*};
}

arithmetic! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div;
}

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(both!(h => -self.0[h]))
    }
}

impl<S: Simd> Mask<S> {
    /// The same truth value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: bool) -> Self {
        Self([S::mask64s::splat(simd, value); 2])
    }

    #[inline(always)]
    fn only(simd: S, lane: usize) -> Self {
        Self(both!(h => S::mask64s::from_bitmask(simd, (1 << lane) >> (h * Lanes::<S>::HALF))))
    }

    /// `yes` in the true lanes, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: impl Operand<S>, no: impl Operand<S>) -> Lanes<S> {
        let simd = self.0[0].token();
        let (yes, no) = (yes.lanes(simd), no.lanes(simd));
        Lanes(both!(h => self.0[h].select(yes.0[h], no.0[h])))
    }

    /// The pair, reversed in the true lanes.
    #[inline(always)]
    pub fn swap(self, first: Lanes<S>, second: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        (self.select(second, first), self.select(first, second))
    }

    /// The lanes where two masks agree.
    #[inline(always)]
    pub fn same(self, other: Self) -> Self {
        Self(both!(h => !(self.0[h] ^ other.0[h])))
    }

    /// Whether some lane is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        (self.0[0] | self.0[1]).any_true()
    }

    /// Whether every lane is true.
    #[inline(always)]
    pub fn all(self) -> bool {
        (self.0[0] & self.0[1]).all_true()
    }

    /// The number of true lanes.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.bits().count_ones() as usize
    }

    /// The indices of the true lanes, in order.
    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        set_bits(self.bits())
    }

    /// A bit for each lane, from the lowest.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0[0].to_bitmask() | self.0[1].to_bitmask() << Lanes::<S>::HALF
    }
}

/// The places of a word's set bits, in order.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

impl<S: Simd> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(both!(h => self.0[h] & other.0[h]))
    }
}

impl<S: Simd> BitOr for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(both!(h => self.0[h] | other.0[h]))
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(both!(h => !self.0[h]))
    }
}
