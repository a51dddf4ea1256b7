//! The incomplete gamma function and its inverse. Slopes are with respect to ln x.

use super::beta::Position;
use super::fraction::{Lower, Upper};
use super::inversion::{self, Integral, Search};
use super::{
    FLOOR, Ratio, Stirling, Tail, Target, ln_factorial_small, power_series, regions, start, uniform,
};
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};

/// A point of a unit-rate gamma distribution.
#[derive(Clone, Copy)]
pub struct Point<S: Simd> {
    /// The shape, at most 1e300.
    pub a: Lanes<S>,
    /// Positive and finite.
    pub x: Lanes<S>,
    /// x − a, which the caller may know to more digits than x.
    pub gap: Lanes<S>,
}

/// The tail beyond each point.
#[simd]
pub fn tails<S: Simd>(simd: S, points: &[Point<S>]) -> Vec<Tail<S>> {
    let mut rows = Vec::with_capacity(points.len());
    for &Point { a, x, gap } in points {
        let series = a.le(1.0) & x.le(1.1);
        let rest = !series;
        let mut deviance = gap;
        if rest.any() {
            deviance = Ratio::new(a, x, Lanes::splat(simd, 1.0), gap).deviance();
        }
        let expansion = rest & uniform::covers(a, deviance);
        let (below, above) = (rest & !expansion & gap.le(0.0), rest & !expansion & gap.gt(0.0));
        let slow = x.lt(3.0);
        rows.push(([a, x, gap, deviance], [series, expansion, below, above & slow, above & !slow]));
    }
    regions::tails(simd, &rows, [by_series, by_expansion, from_below, from_above, from_above])
}

/// z = x · `scale`, or `scale`/x if `INVERSE`, and z − a with one rounding of the product.
#[inline(always)]
fn standardise<S: Simd, const INVERSE: bool>(
    a: Lanes<S>,
    scale: Lanes<S>,
    x: Lanes<S>,
) -> [Lanes<S>; 2] {
    let (z, gap) =
        if INVERSE { (scale / x, a.fused(-x, scale) / x) } else { (x * scale, x.fused(scale, -a)) };
    [z, gap.abs().lt(f64::INFINITY).select(gap, z - a)]
}

/// The tails of rows of (\[shape, rate\], x), or of an inverse gamma's (\[shape, scale\], x).
#[simd]
pub fn scaled_tails<S: Simd, const INVERSE: bool>(
    simd: S,
    rows: &[([Lanes<S>; 2], Lanes<S>)],
) -> Vec<Tail<S>> {
    let mut points = Vec::with_capacity(rows.len());
    for &([a, scale], x) in rows {
        let [z, gap] = standardise::<S, INVERSE>(a, scale, x);
        // Scaling a vast shape and its point leaves the distribution a step at its mean.
        let shrink = a.gt(1e300).select(2f64.powi(-64), 1.0);
        let (a, z) = ((a * shrink).max(f64::MIN_POSITIVE), (z * shrink).clamp(FLOOR, f64::MAX));
        points.push(Point { a, x: z, gap: (gap * shrink).min(f64::MAX) });
    }
    let mut tails = tails(simd, &points);
    for ((tail, point), &([_, scale], x)) in tails.iter_mut().zip(&points).zip(rows) {
        if !point.x.within(FLOOR, f64::MAX).all() {
            let ln_z = if INVERSE { scale.ln() - x.ln() } else { scale.ln() + x.ln() };
            *tail = tail.lowered(point.x.le(FLOOR).select(point.a * (ln_z - FLOOR.ln()), 0.0));
            tail.mass.exponent = point.x.lt(f64::MAX).select(tail.mass.exponent, f64::NEG_INFINITY);
        }
        *tail = tail.mirrored(Mask::splat(simd, INVERSE));
    }
    tails
}

/// The tail beyond each point of a unit-rate gamma, for rows that begin with the shape.
#[simd]
pub fn tails_at<S: Simd>(simd: S, rows: &[Position<S>]) -> Vec<Tail<S>> {
    let mut points = Vec::with_capacity(rows.len());
    for &([a, _], z) in rows {
        let x = z.value().clamp(FLOOR, 1.0 / FLOOR);
        points.push(Point { a, x, gap: x - a });
    }
    let mut tails = tails(simd, &points);
    for ((tail, point), (_, z)) in tails.iter_mut().zip(&points).zip(rows) {
        if point.x.le(FLOOR).any() {
            *tail = tail.lowered(point.a * (z.ln() - FLOOR.ln()));
        }
    }
    tails
}

/// The logarithm of the density of ln x, for a unit-rate gamma.
#[simd]
pub fn ln_density_at<S: Simd>(simd: S, &([a, _], z): &Position<S>) -> Lanes<S> {
    let (x, Stirling { root, correction }) =
        (z.value().clamp(FLOOR, 1.0 / FLOOR), Stirling::new(a));
    let ln_density =
        (a / root).ln() - correction - Ratio::new(a, x, Lanes::splat(simd, 1.0), x - a).deviance();
    if x.le(FLOOR).any() { ln_density + a * (z.ln() - FLOOR.ln()).min(0.0) } else { ln_density }
}

/// The density of a gamma variable with rate `scale`, or of an inverse gamma variable.
#[simd]
pub fn density<S: Simd, const INVERSE: bool>(
    a: Lanes<S>,
    scale: Lanes<S>,
    x: Lanes<S>,
) -> Scaled<S> {
    let a = a.max(f64::MIN_POSITIVE);
    let (Stirling { root, correction }, [_, gap]) =
        (Stirling::new(a), standardise::<S, INVERSE>(a, scale, x));
    if INVERSE {
        let exponent = Ratio::new(a, 1.0 / x, scale, gap).exponent(1.0) - correction;
        Scaled { factor: a / root, exponent }.times(a).over(scale)
    } else {
        Scaled {
            factor: 1.0 / root,
            exponent: Ratio::new(a, x, scale, gap).exponent(-1.0) - correction,
        }
        .times(scale)
    }
}

#[simd]
fn by_series<S: Simd>(simd: S, &[a, x, ..]: &[Lanes<S>; 4]) -> Tail<S> {
    let ln_front = a.mul_add(x.ln(), -ln_factorial_small(a));
    power_series::tail(a, Lanes::splat(simd, 0.0), x, ln_front, (-x).exp())
}

#[simd]
fn by_expansion<S: Simd>(simd: S, &[a, _, gap, deviance]: &[Lanes<S>; 4]) -> Tail<S> {
    uniform::tail(a, Lanes::splat(simd, 1.0), deviance.copysign(gap))
}

#[simd]
fn from_below<S: Simd>(simd: S, &[a, x, gap, deviance]: &[Lanes<S>; 4]) -> Tail<S> {
    with_slope(a, deviance, Lower::slope(a, Lanes::splat(simd, 0.0), x, -gap))
}

#[simd]
fn from_above<S: Simd>(_: S, &[a, _, gap, deviance]: &[Lanes<S>; 4]) -> Tail<S> {
    with_slope(a, deviance, -Upper::slope(a, gap))
}

/// The tail is xᵃe⁻ˣ/Γ(a) over its slope.
#[inline(always)]
fn with_slope<S: Simd>(a: Lanes<S>, deviance: Lanes<S>, slope: Lanes<S>) -> Tail<S> {
    let Stirling { root, correction } = Stirling::new(a);
    Tail::new(a / root / slope.abs(), -deviance - correction, slope)
}

struct UnitRate;

impl Integral for UnitRate {
    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[Search<S>]) -> Vec<Tail<S>> {
        let mut points = Vec::with_capacity(rows.len());
        for &[a, _, x, ..] in rows {
            points.push(Point { a, x, gap: x - a });
        }
        tails(simd, &points)
    }

    #[inline(always)]
    fn log_density_derivatives<S: Simd>(a: Lanes<S>, _: Lanes<S>, x: Lanes<S>) -> [Lanes<S>; 4] {
        [a - x, -x, -x, -x]
    }
}

/// The unit-rate point with each target's tail, for rows that begin with the shape.
#[simd]
pub fn quantiles<S: Simd>(
    simd: S,
    rows: &[[Lanes<S>; 2]],
    targets: &[Target<S>],
) -> Vec<Scaled<S>> {
    // As b grows, b times a beta variable's odds tends to a gamma variable. Shapes past the cap
    // have an exact start, which is proportional to the shape.
    let mut shapes = Vec::with_capacity(rows.len());
    for &[a, _] in rows {
        let capped = a.clamp(f64::MIN_POSITIVE, 1e200);
        shapes.push([capped, capped.max(1.0) * 2f64.powi(100)]);
    }
    let mut starts = start::beta(simd, &shapes, targets);
    for ((start, &[capped, b]), &[a, _]) in starts.iter_mut().zip(&shapes).zip(rows) {
        start.position.factor = start.position.factor * b * (a / capped).max(1.0);
    }
    inversion::solve::<S, UnitRate>(simd, &shapes, targets, &starts)
}
