//! Finds quantiles of a positive variable whose logarithm v has a log-concave density.
//!
//! Then ln(tail) is concave in v, and all its derivatives follow from its slope and from those of
//! the log density. One evaluation therefore gives a step of sixth order.

use super::Tail;
use crate::simd::{Fields, Lanes, Mask, Scaled, Simd, Sorted, gather, scatter, simd};

/// Steps after which only bisection is used, which bounds the time whatever the function does.
const FAST_STEPS: usize = 24;
/// Bisections that shrink the whole range of positive doubles to neighbours.
const BISECTIONS: usize = 64;
/// A step this small, measured against every curvature, leaves less than a rounding error.
const FINAL_STEP: f64 = 2.5e-3;

/// A tail probability to find.
#[derive(Clone, Copy)]
pub struct Target<S: Simd> {
    /// Above zero, and at most one half.
    pub probability: Lanes<S>,
    /// The lanes in which it is the upper tail.
    pub upper: Mask<S>,
}

impl<S: Simd> Target<S> {
    /// The smaller tail, given either tail strictly between 0 and 1.
    #[inline(always)]
    pub fn new(probability: Lanes<S>, upper: Mask<S>) -> Self {
        let kept = probability.le(0.5);
        Self { probability: kept.select(probability, 1.0 - probability), upper: upper.same(kept) }
    }

    /// The probability, negated for an upper tail.
    #[inline(always)]
    pub(super) fn signed(self) -> Lanes<S> {
        self.upper.select(-self.probability, self.probability)
    }

    /// Undoes [`Self::signed`].
    #[inline(always)]
    pub(super) fn from_signed(signed: Lanes<S>) -> Self {
        Self { probability: signed.abs(), upper: signed.is_negative() }
    }
}

impl<S: Simd> fearless_simd::ExtractToken for Target<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.probability.simd()
    }
}

/// An estimate of a quantile.
#[derive(Clone, Copy)]
pub struct Start<S: Simd> {
    /// The estimate, whose exponent is zero unless it is exact.
    pub position: Scaled<S>,
    /// 1 in the lanes that need no correction, and 0 in the others.
    exact: Lanes<S>,
}

impl<S: Simd> Start<S> {
    #[inline(always)]
    pub fn new(position: Scaled<S>, exact: Mask<S>) -> Self {
        Self { position, exact: exact.select(1.0, 0.0) }
    }

    /// This estimate in the chosen lanes, and another in the rest.
    #[inline(always)]
    pub fn or(self, chosen: Mask<S>, other: Self) -> Self {
        Self {
            position: self.position.or(chosen, other.position),
            exact: chosen.select(self.exact, other.exact),
        }
    }
}

impl<S: Simd> Fields<S, 3> for Start<S> {
    #[inline(always)]
    fn fields(&mut self) -> [&mut Lanes<S>; 3] {
        [&mut self.position.factor, &mut self.position.exponent, &mut self.exact]
    }
}

/// A row of root searches: two shapes, the position, its bracket, and the signed target.
pub type Search<S> = [Lanes<S>; 6];

/// A family of distributions to invert.
pub trait Integral {
    /// The tail at each search's position.
    fn tails<S: Simd>(simd: S, rows: &[Search<S>]) -> Vec<Tail<S>>;
    /// The first four, with respect to v.
    fn log_density_derivatives<S: Simd>(
        a: Lanes<S>,
        b: Lanes<S>,
        position: Lanes<S>,
    ) -> [Lanes<S>; 4];
}

/// The quantile for each row of shapes, target and estimate.
#[simd]
pub fn solve<S: Simd, I: Integral>(
    simd: S,
    shapes: &[[Lanes<S>; 2]],
    targets: &[Target<S>],
    starts: &[Start<S>],
) -> Vec<Scaled<S>> {
    let (low, high) =
        (Lanes::splat(simd, f64::MIN_POSITIVE), Lanes::splat(simd, 1.0 / f64::MIN_POSITIVE));
    let (mut roots, mut searches) =
        (Vec::with_capacity(shapes.len()), Vec::with_capacity(shapes.len()));
    for ((&[a, b], target), &Start { position, exact }) in shapes.iter().zip(targets).zip(starts) {
        let first = position.factor.within(low, high).select(position.factor, 1.0);
        roots.push(position);
        searches.push(([a, b, first, low, high, target.signed()], [exact.equals(0.0)]));
    }
    finish::<S, I>(simd, &searches, 0, &mut roots);
    roots
}

/// Sets the roots of the searches that are still open, having taken this many steps.
#[simd]
fn finish<S: Simd, I: Integral>(
    simd: S,
    searches: &[Sorted<S, 6, 1>],
    steps: usize,
    roots: &mut [Scaled<S>],
) {
    let open = gather(simd, searches, 0);
    if open.is_empty() || steps == FAST_STEPS + BISECTIONS {
        return;
    }
    let (mut found, mut next) = (Vec::with_capacity(open.len()), Vec::with_capacity(open.len()));
    for (search, tail) in open.iter().zip(I::tails(simd, &open)) {
        let derivatives = I::log_density_derivatives(search[0], search[1], search[2]);
        let (root, unfinished) = advance(simd, search, &tail, &derivatives, steps >= FAST_STEPS);
        found.push(root);
        next.push(unfinished);
    }
    finish::<S, I>(simd, &next, steps + 1, &mut found);
    scatter(simd, searches, 0, found, roots);
}

/// Takes one step. Gives the root for the lanes that it settles, and the next search for the rest.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    search: &Search<S>,
    &tail: &Tail<S>,
    &derivatives: &[Lanes<S>; 4],
    bisect: bool,
) -> (Scaled<S>, Sorted<S, 6, 1>) {
    let [a, b, position, low, high, signed] = *search;
    let target = Target::from_signed(signed);
    let direct = tail.mass.value();
    let other =
        Tail::new(1.0 - direct, Lanes::splat(simd, 0.0), -tail.slope * direct / (1.0 - direct));
    let Tail { mass, slope } = tail.or(tail.is_upper().same(target.upper), other);
    let ratio = target.probability / mass.factor;
    let mut miss = ratio.ln_normal() - mass.exponent;
    let ordinary = ratio.within(f64::MIN_POSITIVE, f64::INFINITY);
    if !ordinary.all() {
        miss = ordinary.select(miss, target.probability.ln() - mass.ln());
    }

    let newton = miss / slope;
    let bend = derivatives[0].mul_add(newton, -miss);
    let change = newton * reverted_series(newton, miss, bend, derivatives);
    let size = bend.abs() + miss.abs();
    let small = size.lt(2.0 * FINAL_STEP) & newton.abs().lt(2.0 * FINAL_STEP);
    let at_noise =
        miss.abs().le(mass.exponent.abs().max(1.0) * f64::EPSILON) | newton.abs().lt(f64::EPSILON);
    let (root, open) =
        (Scaled { factor: position, exponent: small.select(change, 0.0) }, !small & !at_noise);
    if !open.any() {
        return (root, (*search, [open]));
    }

    // Far from the root, take the slope to be exponential in v, as it is in either tail.
    let far = newton * (bend.max(-0.98).ln_1p() / bend.max(-0.98));
    let change = (size.lt(0.5) & newton.abs().lt(0.5))
        .select(change, bend.abs().lt(1e-8).select(newton, far));
    let too_low = miss.lt(0.0).same(target.upper);
    let (low, high) = (too_low.select(position, low), too_low.select(high, position));
    let proposal = Scaled { factor: position, exponent: change }.value();
    let trusted = proposal.within(low, high) & Mask::splat(simd, !bisect);
    let next = trusted.select(proposal, low.sqrt() * high.sqrt());
    (root, ([a, b, next, low, high, signed], [open & next.within(low, high)]))
}

/// The step that solves ln(tail)'s Taylor series, as a multiple of Newton's.
///
/// With h the slope, k = h′/h obeys k = ℓ′ − h for the log density ℓ. Each derivative below is
/// scaled by the matching power of Newton's step, and the reversion is Abramowitz and Stegun 3.6.25.
#[inline(always)]
fn reverted_series<S: Simd>(
    newton: Lanes<S>,
    miss: Lanes<S>,
    k: Lanes<S>,
    log_density: [Lanes<S>; 4],
) -> Lanes<S> {
    let square = newton * newton;
    let k1 = log_density[1].mul_add(square, -miss * k);
    let h2 = k.mul_add(k, k1);
    let k2 = (log_density[2] * square).mul_add(newton, -miss * h2);
    let h3 = k.mul_add(k1.mul_add(2.0, h2), k2);
    let k3 = (log_density[3] * square).mul_add(square, -miss * h3);
    let h4 = k.mul_add(k2.mul_add(3.0, h3), (3.0 * k1).mul_add(h2, k3));
    let [a2, a3, a4, a5] = [k * 0.5, h2 * (1.0 / 6.0), h3 * (1.0 / 24.0), h4 * (1.0 / 120.0)];
    let a22 = a2 * a2;
    let fourth = a22.mul_add(
        a22.mul_add(14.0, -21.0 * a3),
        (6.0 * a2).mul_add(a4, (3.0 * a3).mul_add(a3, -a5)),
    );
    let third = (5.0 * a2).mul_add(a3 - a22, -a4);
    1.0 + (fourth + third + a22.mul_add(2.0, -a3) - a2)
}
