//! Finds quantiles of a positive variable whose logarithm v has a log-concave density.
//!
//! Then ln(tail) is concave in v, and all its derivatives follow from its slope and from those of
//! the log density. One evaluation therefore gives a step of sixth order.

use super::Tail;
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};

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
    /// The lanes that need no correction.
    pub exact: Mask<S>,
}

impl<S: Simd> Start<S> {
    #[inline(always)]
    pub fn new(position: Lanes<S>, exact: Mask<S>) -> Self {
        Self { position: Scaled::plain(position), exact }
    }

    /// This estimate in the chosen lanes, and another in the rest.
    #[inline(always)]
    pub fn or(self, chosen: Mask<S>, other: Self) -> Self {
        let position = self.position.or(chosen, other.position);
        Self { position, exact: (chosen & self.exact) | (!chosen & other.exact) }
    }
}

/// A row of distributions to invert.
pub trait Integral<S: Simd>: Copy {
    type Point;

    fn point(self, position: Lanes<S>, active: Mask<S>) -> Self::Point;
    fn tails(simd: S, points: &[Self::Point]) -> Vec<Tail<S>>;
    /// The first four, with respect to v.
    fn log_density_derivatives(point: &Self::Point) -> [Lanes<S>; 4];
}

/// A row of root searches, each inside a bracket.
struct Search<S: Simd> {
    row: usize,
    low: Lanes<S>,
    high: Lanes<S>,
    active: Mask<S>,
}

/// The quantile for each distribution, target and estimate.
#[simd]
pub fn solve<S: Simd, I: Integral<S>>(simd: S, problems: &[(I, Target<S>, Start<S>)]) -> Vec<Scaled<S>> {
    let (low, high) = (Lanes::splat(simd, f64::MIN_POSITIVE), Lanes::splat(simd, 1.0 / f64::MIN_POSITIVE));
    let mut roots = Vec::with_capacity(problems.len());
    let mut searches = Vec::with_capacity(problems.len());
    for (row, &(_, _, Start { mut position, exact })) in problems.iter().enumerate() {
        position.factor = (exact | position.factor.within(low, high)).select(position.factor, 1.0);
        roots.push(position);
        searches.push(Search { row, low, high, active: !exact });
    }
    let mut points = Vec::with_capacity(problems.len());
    for step in 0..FAST_STEPS + BISECTIONS {
        points.clear();
        for index in 0..searches.len() {
            let Search { row, active, .. } = searches[index];
            if active.any() {
                searches.swap(points.len(), index);
                points.push(problems[row].0.point(roots[row].factor, active));
            }
        }
        if points.is_empty() {
            break;
        }
        searches.truncate(points.len());
        for ((search, point), tail) in searches.iter_mut().zip(&points).zip(I::tails(simd, &points)) {
            let (target, root) = (problems[search.row].1, &mut roots[search.row]);
            advance(tail, I::log_density_derivatives(point), target, step >= FAST_STEPS, search, root);
        }
    }
    roots
}

/// Takes one step, from the tail and the log density's derivatives at the current point.
#[simd]
fn advance<S: Simd>(
    tail: Tail<S>,
    derivatives: [Lanes<S>; 4],
    target: Target<S>,
    bisect: bool,
    search: &mut Search<S>,
    root: &mut Scaled<S>,
) {
    let direct = tail.mass.value();
    let other = Tail::new(1.0 - direct, Lanes::splat(direct.simd(), 0.0), -tail.slope * direct / (1.0 - direct));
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
    let at_noise = miss.abs().le(mass.exponent.abs().max(1.0) * f64::EPSILON) | newton.abs().lt(f64::EPSILON);
    root.exponent = (search.active & small).select(change, root.exponent);
    search.active = search.active & !small & !at_noise;
    if !search.active.any() {
        return;
    }

    // Far from the root, take the slope to be exponential in v, as it is in either tail.
    let far = newton * (bend.max(-0.98).ln_1p() / bend.max(-0.98));
    let change = (size.lt(0.5) & newton.abs().lt(0.5)).select(change, bend.abs().lt(1e-8).select(newton, far));
    let position = root.factor;
    let too_low = miss.lt(0.0).same(target.upper);
    (search.low, search.high) = (too_low.select(position, search.low), too_low.select(search.high, position));
    let proposal = Scaled { factor: position, exponent: change }.value();
    let trusted = proposal.within(search.low, search.high) & Mask::splat(direct.simd(), !bisect);
    let next = trusted.select(proposal, search.low.sqrt() * search.high.sqrt());
    search.active = search.active & next.within(search.low, search.high);
    root.factor = search.active.select(next, position);
}

/// The step that solves ln(tail)'s Taylor series, as a multiple of Newton's.
///
/// With h the slope, k = h′/h obeys k = ℓ′ − h for the log density ℓ. Each derivative below is
/// scaled by the matching power of Newton's step, and the reversion is Abramowitz and Stegun 3.6.25.
#[inline(always)]
fn reverted_series<S: Simd>(newton: Lanes<S>, miss: Lanes<S>, k: Lanes<S>, log_density: [Lanes<S>; 4]) -> Lanes<S> {
    let square = newton * newton;
    let k1 = log_density[1].mul_add(square, -miss * k);
    let h2 = k.mul_add(k, k1);
    let k2 = (log_density[2] * square).mul_add(newton, -miss * h2);
    let h3 = k.mul_add(k1.mul_add(2.0, h2), k2);
    let k3 = (log_density[3] * square).mul_add(square, -miss * h3);
    let h4 = k.mul_add(k2.mul_add(3.0, h3), (3.0 * k1).mul_add(h2, k3));
    let [a2, a3, a4, a5] = [k * 0.5, h2 * (1.0 / 6.0), h3 * (1.0 / 24.0), h4 * (1.0 / 120.0)];
    let a22 = a2 * a2;
    let fourth = a22.mul_add(a22.mul_add(14.0, -21.0 * a3), (6.0 * a2).mul_add(a4, (3.0 * a3).mul_add(a3, -a5)));
    let third = (5.0 * a2).mul_add(a3 - a22, -a4);
    1.0 + (fourth + third + a22.mul_add(2.0, -a3) - a2)
}
