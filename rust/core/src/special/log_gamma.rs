//! The gamma function, in forms that leave nothing large to cancel.

use crate::simd::tables::{LOG_FACTORIAL, STIRLING};
use crate::simd::{Lanes, Simd, dispatch, polynomial, simd};

/// √(2π).
pub(super) const ROOT_TAU: f64 = 2.506_628_274_631_000_7;

/// The parts of Γ(1 + a) = (a/e)ᵃ · `root` · exp(`correction`), for any a > 0.
#[derive(Clone, Copy)]
pub struct Stirling<S: Simd> {
    /// √(2πa), or 1 below a = 1.
    pub root: Lanes<S>,
    /// Between 0 and 1.
    pub correction: Lanes<S>,
}

impl<S: Simd> Stirling<S> {
    /// Splits Γ(1 + a).
    #[simd]
    pub fn new(a: Lanes<S>) -> Self {
        let (inverse, small) = (1.0 / a, a.lt(1.0));
        let mut correction = inverse * polynomial(inverse - 0.5, &STIRLING);
        if small.any() {
            correction = small.select(ln_factorial_small(a) + a * (1.0 - a.ln()), correction);
        }
        Self { root: small.select(1.0, a.sqrt() * ROOT_TAU), correction }
    }
}

/// ln Γ(1 + a) for 0 ≤ a ≤ 1, to full relative precision at both of its zeros.
#[inline(always)]
pub fn ln_factorial_small<S: Simd>(a: Lanes<S>) -> Lanes<S> {
    a * (a - 1.0) * polynomial(a - 0.5, &LOG_FACTORIAL)
}

/// ln(Γ(1 + a))/a for a > 0.
#[simd]
pub(super) fn ln_factorial_per_unit<S: Simd>(a: Lanes<S>) -> Lanes<S> {
    let stirling = Stirling::new(a);
    let large = a.ln() - 1.0 + (stirling.root.ln() + stirling.correction) / a;
    a.lt(1.0).select(ln_factorial_small(a) / a, large)
}

/// P(`to`) and (P(`to`) − P(`from`))/(`to` − `from`), for the polynomial P in Stirling's correction.
///
/// P's remainder by (t − `from`)(t − `to`) is the line through those two of its points.
#[inline(always)]
fn divided_difference<S: Simd>(from: Lanes<S>, to: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let (sum, product) = (from + to, -from * to);
    let [mut slope, mut previous] = [Lanes::splat(from.simd(), 0.0); 2];
    for &coefficient in STIRLING[1..].iter().rev() {
        (slope, previous) = (slope.mul_add(sum, previous.mul_add(product, coefficient)), slope);
    }
    (slope.mul_add(to, previous.mul_add(product, STIRLING[0])), slope)
}

/// [`ln_rising_excess`] for one pair of numbers.
pub fn rising_parts(b: f64, a: f64) -> [f64; 2] {
    #[simd]
    fn parts<S: Simd>(simd: S, b: f64, a: f64) -> [f64; 2] {
        let (excess, base) = ln_rising_excess(Lanes::splat(simd, b), Lanes::splat(simd, a));
        [excess.get(0), base.get(0)]
    }
    dispatch!(simd => parts(simd, b, a))
}

/// ln(Γ(b + a)/Γ(b)).
fn ln_rising(b: f64, a: f64) -> f64 {
    let [excess, base] = rising_parts(b, a);
    excess + a * base.ln()
}

/// ln(Γ(b + 1/2)/(Γ(b) √b)), which tends to −1/(8b) and keeps its relative precision.
pub fn half_rising_excess(b: f64) -> f64 {
    let [excess, base] = rising_parts(b, 0.5);
    excess + 0.5 * (base / b).ln()
}

/// The logarithm of the number of orders in which these counts can occur.
pub fn ln_multinomial(counts: &[f64]) -> f64 {
    let choose = |(total, ln): (f64, f64), &count: &f64| {
        let (few, many) = (total.min(count), total.max(count));
        (
            total + count,
            if few > 0.0 { ln + ln_rising(many + 1.0, few) - libm::lgamma(few + 1.0) } else { ln },
        )
    };
    counts.iter().fold((0.0, 0.0), choose).1
}

/// The first derivative of ln(Γ(b + a)/Γ(b)) in b, to full precision, and the second to six digits.
#[inline(always)]
pub fn ln_rising_derivatives<S: Simd>(b: f64, a: Lanes<S>) -> [Lanes<S>; 2] {
    // The recurrence of ψ carries b to where its asymptotic series (DLMF 5.11.2) applies.
    const SERIES: [f64; 6] =
        [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0];
    let ([mut first, mut second], mut b) = ([Lanes::splat(a.simd(), 0.0); 2], b);
    while b < 12.0 {
        let (from, to) = (1.0 / b, 1.0 / (a + b));
        let gap = a * to * from;
        (first, second, b) = (first + gap, second - gap * (to + from), b + 1.0);
    }
    let (from, to) = (Lanes::splat(a.simd(), 1.0 / b), 1.0 / (a + b));
    let (gap, squares) = (a * to * from, [from * from, to * to]);
    let series =
        squares[0] * polynomial(squares[0], &SERIES) - squares[1] * polynomial(squares[1], &SERIES);
    let curvature = 1.0 + 0.5 * (from + to) + (squares[0] + from * to + squares[1]) * (1.0 / 6.0);
    [first + (a * from).ln_1p() + 0.5 * gap + series, second - gap * curvature]
}

/// (e, c) such that Γ(b + a)/Γ(b) = cᵃ exp(e), where c is b, or b + 1 if b < 1.
///
/// The error in e is proportional to a, however small a or large b is.
#[simd]
pub fn ln_rising_excess<S: Simd>(b: Lanes<S>, a: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let small = b.lt(1.0);
    let base = small.select(b + 1.0, b);
    let (from, to) = (1.0 / base, 1.0 / (base + a));
    let (value, difference) = divided_difference(from - 0.5, to - 0.5);
    let correction = -(a * to) * from * from.mul_add(difference, value);

    let ratio = a * from;
    let growth = ratio.ln_1p();
    let curvature = ratio.lt(0.4).select(ratio.ln_1p_excess_reduced(), growth - ratio);
    let excess = base.mul_add(curvature, (a - 0.5).mul_add(growth, correction));
    if !small.any() {
        return (excess, base);
    }
    let ratio = a / b;
    let step = ratio.lt(f64::INFINITY).select(ratio.ln_1p(), a.ln() - b.ln());
    (small.select(excess - step, excess), base)
}
