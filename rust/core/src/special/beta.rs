//! The incomplete beta function and its inverse. Slopes are with respect to logit x.

use super::fraction::Lower;
use super::inversion::{self, Integral, Search};
use super::{
    FLOOR, Ratio, Stirling, Tail, Target, ln_factorial_small, ln_rising_excess, power_series,
    regions, start, uniform,
};
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};

/// A point of a beta distribution whose shapes have a finite sum.
#[derive(Clone, Copy)]
pub struct Point<S: Simd> {
    /// The first shape.
    pub a: Lanes<S>,
    /// The second shape.
    pub b: Lanes<S>,
    /// Strictly positive, as is y. The smaller of the two is taken as exact.
    pub x: Lanes<S>,
    /// 1 − x.
    pub y: Lanes<S>,
    /// The lanes whose tail is wanted.
    pub active: Mask<S>,
}

impl<S: Simd> Point<S> {
    /// The point whose x/y is `odds`.
    #[inline(always)]
    pub fn from_odds(a: Lanes<S>, b: Lanes<S>, odds: Lanes<S>) -> Self {
        let y = 1.0 / (1.0 + odds);
        Self { a, b, x: odds * y, y, active: Mask::splat(a.simd(), true) }
    }

    /// The point that each search has reached.
    #[inline(always)]
    pub(super) fn from_searches(rows: &[Search<S>]) -> Vec<Self> {
        let mut points = Vec::with_capacity(rows.len());
        for &[a, b, odds, ..] in rows {
            points.push(Self::from_odds(a, b, odds));
        }
        points
    }

    /// (a + b)x − a, with the sum and the product carried exactly.
    #[inline(always)]
    fn gap(self) -> Lanes<S> {
        let Self { a, b, x, y, .. } = self;
        let total = a + b;
        let lost = a.min(b) - (total - a.max(b));
        let flip = x.gt(y);
        let (near, shape) = (flip.select(y, x), flip.select(b, a));
        let gap = lost.mul_add(near, total.fused(near, -shape));
        flip.select(-gap, gap)
    }

    /// x and y as multiples of their means.
    #[inline(always)]
    pub fn ratios(self) -> [Ratio<S>; 2] {
        let (total, gap) = (self.a + self.b, self.gap());
        [Ratio::new(self.a, self.x, total, gap), Ratio::new(self.b, self.y, total, -gap)]
    }
}

/// The density at the mean, over a + b.
#[simd]
pub fn peak<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Scaled<S> {
    let [total, first, second] = [Stirling::new(a + b), Stirling::new(a), Stirling::new(b)];
    Scaled {
        factor: total.root / first.root / second.root,
        exponent: total.correction - first.correction - second.correction,
    }
}

/// Whether the fraction would be slow, or would give a lower tail too near 1 to subtract from.
#[inline(always)]
fn needs_series<S: Simd>(a: Lanes<S>, b: Lanes<S>, x: Lanes<S>) -> Mask<S> {
    a.le(1.0) & (b * x).le(1.1) & x.le(a.lt(0.45).select(0.5, 0.15))
}

/// The tail beyond each point.
#[simd]
pub fn tails<S: Simd>(simd: S, points: &[Point<S>]) -> Vec<Tail<S>> {
    let mut rows = Vec::with_capacity(points.len());
    let mut flips = Vec::with_capacity(points.len());
    for &point in points {
        let Point { a, b, x, y, active } = point;
        let near_zero = needs_series(a, b, x);
        let near_one = needs_series(b, a, y);
        let series = near_zero | near_one;
        let (gap, rest) = (point.gap(), active & !series);
        let mut deviance = gap;
        if rest.any() {
            let [first, second] = point.ratios();
            deviance = first.deviance() + second.deviance();
        }
        let expansion = rest & uniform::covers(a * (b / (a + b)), deviance);

        // Every method works on a lower tail.
        let flip = !near_zero & (near_one | gap.gt(0.0));
        let ((a, b), (x, y)) = (flip.swap(a, b), flip.swap(x, y));
        let (fraction, slow) = (rest & !expansion, (a * y).lt(3.0));
        let regions = [active & series, expansion, fraction & slow, fraction & !slow];
        rows.push(([a, b, x, gap.abs(), deviance], regions));
        flips.push(flip);
    }
    let mut tails =
        regions::tails(simd, &rows, [by_series, by_expansion, by_fraction, by_fraction]);
    for (tail, &flip) in tails.iter_mut().zip(&flips) {
        *tail = tail.mirrored(flip);
    }
    tails
}

#[simd]
fn by_series<S: Simd>(_: S, &[a, b, x, ..]: &[Lanes<S>; 5]) -> Tail<S> {
    let (excess, base) = ln_rising_excess(b, a);
    let ln_front = a.mul_add((x * base).ln(), excess - ln_factorial_small(a));
    power_series::tail(a, x, b * x, ln_front, (b * (-x).ln_1p()).exp())
}

#[simd]
fn by_expansion<S: Simd>(_: S, &[a, b, _, _, deviance]: &[Lanes<S>; 5]) -> Tail<S> {
    let inverse = 1.0 / (a + b);
    uniform::tail(a * (b * inverse), (b - a) * inverse, -deviance.abs())
}

#[simd]
fn by_fraction<S: Simd>(_: S, &[a, b, x, lambda, deviance]: &[Lanes<S>; 5]) -> Tail<S> {
    let (slope, peak) = (Lower::slope(a, x, b * x, lambda), peak(a, b));
    let size = a.min(b) * (a.max(b) / (a + b));
    Tail::new(peak.factor * size / slope, peak.exponent - deviance, slope)
}

/// Shapes, and odds that may lie beyond the range of doubles.
pub type Position<S> = ([Lanes<S>; 2], Scaled<S>);

/// The nearest point whose odds are in range, and how far each tail's logarithm falls beyond it.
#[inline(always)]
fn nearest<S: Simd>(&([a, b], odds): &Position<S>) -> (Point<S>, Option<[Lanes<S>; 2]>) {
    let value = odds.value();
    let point = Point::from_odds(a, b, value.clamp(FLOOR, 1.0 / FLOOR));
    if value.within(FLOOR, 1.0 / FLOOR).all() {
        return (point, None);
    }
    let ln_odds = odds.ln();
    (point, Some([a * (ln_odds - FLOOR.ln()).min(0.0), b * (-ln_odds - FLOOR.ln()).min(0.0)]))
}

/// The tail beyond each position, by a function that gives the tails of points.
#[simd]
pub fn tails_at<S: Simd>(
    simd: S,
    rows: &[Position<S>],
    method: impl FnOnce(S, &[Point<S>]) -> Vec<Tail<S>>,
) -> Vec<Tail<S>> {
    let (mut points, mut beyond) = (Vec::with_capacity(rows.len()), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let (point, falls) = nearest(row);
        points.push(point);
        beyond.extend(falls.map(|falls| (index, falls)));
    }
    let (mut tails, every) = (method(simd, &points), Mask::splat(simd, true));
    for (index, [lower, upper]) in beyond {
        tails[index] = tails[index].lowered(lower).mirrored(every).lowered(upper).mirrored(every);
    }
    tails
}

/// The logarithm of the density of logit x.
#[simd]
pub fn ln_density_at<S: Simd>(_: S, row: &Position<S>) -> Lanes<S> {
    let (point, falls) = nearest(row);
    let (Point { a, b, .. }, [first, second]) = (point, point.ratios());
    let ln_density = peak(a, b).times(a.min(b) * (a.max(b) / (a + b))).ln()
        - first.deviance()
        - second.deviance();
    if let Some([lower, upper]) = falls { ln_density + lower + upper } else { ln_density }
}

/// A beta distribution, seen as a distribution of odds.
pub struct Odds;

impl Integral for Odds {
    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[Search<S>]) -> Vec<Tail<S>> {
        tails(simd, &Point::from_searches(rows))
    }

    #[inline(always)]
    fn log_density_derivatives<S: Simd>(a: Lanes<S>, b: Lanes<S>, odds: Lanes<S>) -> [Lanes<S>; 4] {
        let Point { x, y, .. } = Point::from_odds(a, b, odds);
        let second = -(a + b) * x * y;
        [a.mul_add(y, -b * x), second, second * (y - x), second * (x * y).mul_add(-6.0, 1.0)]
    }
}

/// The odds x/(1 − x) of the point with each target's tail, for rows of the two shapes.
pub fn quantile_odds<S: Simd>(
    simd: S,
    shapes: &[[Lanes<S>; 2]],
    targets: &[Target<S>],
) -> Vec<Scaled<S>> {
    inversion::solve::<S, Odds>(simd, shapes, targets, &start::beta(simd, shapes, targets))
}

/// x from its odds. Every step is monotone, so ordered odds give ordered points.
#[inline(always)]
pub fn from_odds<S: Simd>(odds: Lanes<S>) -> Lanes<S> {
    let below_half = odds.lt(1e-17).select(odds, 1.0 / (1.0 + 1.0 / odds));
    odds.lt(1.0).select(below_half, 1.0 - 1.0 / (1.0 + odds))
}
