//! Continued fractions, summed as a series of differences so that rounding errors do not build up.

use super::NEGLIGIBLE;
use crate::simd::{Lanes, Simd, simd};

/// Several times what any region needs. A lane that reaches it gives NaN, which becomes an error.
const MAX_TERMS: u32 = 600;

/// The partial numerators and denominators of a continued fraction.
trait Terms<S: Simd> {
    /// (αₙ, βₙ), asked for in order from n = 1.
    fn next(&mut self, n: f64) -> (Lanes<S>, Lanes<S>);
}

/// β₀ + α₁/(β₁ + α₂/(β₂ + …)), by Steed's method.
#[inline(always)]
fn evaluate<S: Simd>(first: Lanes<S>, mut terms: impl Terms<S>) -> Lanes<S> {
    let (alpha, beta) = terms.next(1.0);
    let mut ratio = 1.0 / beta;
    let mut change = alpha * ratio;
    let (head, mut sum) = (change, Lanes::splat(first.simd(), 0.0));
    let tolerance = (first + head).abs() * NEGLIGIBLE;
    for n in 2..MAX_TERMS {
        let (alpha, beta) = terms.next(f64::from(n));
        let carried = alpha * ratio;
        ratio = 1.0 / (beta + carried);
        change *= -carried * ratio;
        // A zero stays zero, so a lane that has converged ignores its neighbours' extra terms.
        let live = change.abs().gt(tolerance);
        change = live.select(change, 0.0);
        sum += change;
        if !live.any() {
            break;
        }
    }
    change.equals(0.0).select(first + (head + sum), f64::NAN)
}

/// The fraction for a lower beta tail below the mean (DiDonato and Morris 1992, equation 40).
///
/// It is written in x and bx, so that x = 0 gives a lower gamma tail.
pub struct Lower<S: Simd> {
    a: Lanes<S>,
    x: Lanes<S>,
    bx: Lanes<S>,
    /// λ + 1, where λ = a − (a + b)x.
    offset: Lanes<S>,
    /// 1/(a + 2n − 1).
    inverse: Lanes<S>,
}

impl<S: Simd> Lower<S> {
    /// The density in logit x over the tail.
    #[simd]
    pub fn slope(a: Lanes<S>, x: Lanes<S>, bx: Lanes<S>, lambda: Lanes<S>) -> Lanes<S> {
        let (offset, inverse) = (lambda + 1.0, 1.0 / (a + 1.0));
        evaluate(a * inverse * offset, Self { a, x, bx, offset, inverse })
    }
}

impl<S: Simd> Terms<S> for Lower<S> {
    #[inline(always)]
    fn next(&mut self, n: f64) -> (Lanes<S>, Lanes<S>) {
        let Self { a, x, bx, offset, inverse } = *self;
        let shared = x.mul_add(-n, bx) * inverse * n;
        let previous = a + (n - 1.0);
        let alpha = previous * inverse * previous.mul_add(x, bx) * shared;
        self.inverse = 1.0 / (a + (2.0 * n + 1.0));
        (alpha, ((a + n) * self.inverse).mul_add((2.0 - x).mul_add(n, offset), shared + n))
    }
}

/// Legendre's fraction for an upper gamma tail (DLMF 8.9.2, contracted).
pub struct Upper<S: Simd> {
    a: Lanes<S>,
    /// x − a.
    gap: Lanes<S>,
}

impl<S: Simd> Upper<S> {
    /// The density in ln x over the tail.
    #[simd]
    pub fn slope(a: Lanes<S>, gap: Lanes<S>) -> Lanes<S> {
        evaluate(gap + 1.0, Self { a, gap })
    }
}

impl<S: Simd> Terms<S> for Upper<S> {
    #[inline(always)]
    fn next(&mut self, n: f64) -> (Lanes<S>, Lanes<S>) {
        ((self.a - n) * n, self.gap + (2.0 * n + 1.0))
    }
}
