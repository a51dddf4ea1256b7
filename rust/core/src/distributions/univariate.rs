//! The operations that every distribution on the line shares, built on a few kernels.

use std::marker::PhantomData;

use super::NORMAL;
use crate::batch::Domain::{Any, Probability, ProbabilityOrNan};
use crate::batch::{Argument, Block, Rank, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::Stream;
use crate::simd::{BLOCK, Lanes, Mask, Scaled, Simd, dispatch, prefetch, simd};
use crate::special::{Tail, Target};

/// A summary of one distribution. What does not exist is infinite or NaN, as in SciPy.
pub struct Moments {
    pub mean: f64,
    pub var: f64,
    /// Given apart from the variance, which overflows and underflows sooner.
    pub sd: f64,
    pub mode: f64,
}

/// A family on the line with `P` parameters. Kernels see only points strictly inside the support.
pub trait Univariate<const P: usize> {
    /// The rough time for one tail, in nanoseconds.
    const COST: usize;

    /// The open range in which the distribution function is strictly between 0 and 1.
    fn support<S: Simd>(parameters: &[Lanes<S>; P]) -> [Lanes<S>; 2];
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; P], Lanes<S>)]) -> Vec<Tail<S>>;
    fn density<S: Simd>(simd: S, parameters: &[Lanes<S>; P], x: Lanes<S>) -> Scaled<S>;
    /// The density at a point that is not strictly inside the support.
    fn density_outside(_parameters: [f64; P], _x: f64) -> f64 {
        0.0
    }
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; P]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>>;
    fn sample<S: Simd>(stream: &mut Stream<S>, parameters: [&[f64]; P], out: &mut [f64]);
    fn moments(parameters: [f64; P]) -> Moments;
    /// The ends of the shortest intervals, if they differ from those with equal tails.
    fn shortest(_parameters: [&[f64]; P], _prob: &[f64]) -> Option<[Vec<f64>; 2]> {
        None
    }
}

/// Which tail is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}

/// Whether a result is wanted as it is, or as its logarithm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Plain,
    Log,
}

/// A row of lanes from each column.
#[inline(always)]
pub fn load<S: Simd, const P: usize>(simd: S, columns: [&[f64]; P], start: usize) -> [Lanes<S>; P] {
    let mut row = [Lanes::splat(simd, 0.0); P];
    for (lanes, column) in row.iter_mut().zip(columns) {
        *lanes = Lanes::load(simd, &column[start..]);
    }
    row
}

/// Asks for the same row of the next block, so that memory is read while this block is computed.
#[inline(always)]
fn look_ahead<S: Simd, const P: usize>(parameters: [&[f64]; P], x: &[f64], start: usize) {
    for line in (0..Lanes::<S>::LEN).step_by(8) {
        for column in parameters.into_iter().chain([x]) {
            prefetch(column.as_ptr().wrapping_add(BLOCK + start + line));
        }
    }
}

/// The points, with any outside the support replaced by one inside, and the lanes that were kept.
#[inline(always)]
fn interior<S: Simd>(x: Lanes<S>, [low, high]: [Lanes<S>; 2]) -> (Lanes<S>, Mask<S>) {
    let inside = x.within(low, high);
    (inside.select(x, 0.5), inside)
}

#[simd]
pub fn probabilities<S: Simd, F: Univariate<P>, const P: usize>(
    simd: S,
    parameters: [&[f64]; P],
    x: &[f64],
    (side, scale): (Side, Scale),
    out: &mut [f64],
) {
    let starts = (0..x.len()).step_by(Lanes::<S>::LEN);
    let mut rows = Vec::with_capacity(starts.len());
    for start in starts.clone() {
        let parameters = load(simd, parameters, start);
        rows.push((
            parameters,
            interior(Lanes::load(simd, &x[start..]), F::support(&parameters)).0,
        ));
    }
    let upper = Mask::splat(simd, side == Side::Upper);
    let (none, all) = if scale == Scale::Log { (f64::NEG_INFINITY, 0.0) } else { (0.0, 1.0) };
    let (below, above) = if side == Side::Upper { (all, none) } else { (none, all) };
    for ((start, tail), (row, _)) in starts.zip(F::tails(simd, &rows)).zip(&rows) {
        look_ahead::<S, P>(parameters, x, start);
        let (x, [low, high]) = (Lanes::load(simd, &x[start..]), F::support(row));
        let value =
            if scale == Scale::Log { tail.ln_probability(upper) } else { tail.probability(upper) };
        let outside = x.le(low).select(below, x.ge(high).select(above, f64::NAN));
        x.within(low, high).select(value, outside).store(&mut out[start..]);
    }
}

#[simd]
pub fn densities<S: Simd, F: Univariate<P>, const P: usize>(
    simd: S,
    parameters: [&[f64]; P],
    x: &[f64],
    scale: Scale,
    out: &mut [f64],
) {
    for start in (0..x.len()).step_by(Lanes::<S>::LEN) {
        let row = load(simd, parameters, start);
        let (point, inside) = interior(Lanes::load(simd, &x[start..]), F::support(&row));
        let density = F::density(simd, &row, point);
        if scale == Scale::Log { density.ln() } else { density.value() }.store(&mut out[start..]);
        for index in (!inside).indices().map(|lane| start + lane).filter(|&index| index < x.len()) {
            let point = x[index];
            let density = if point.is_nan() {
                point
            } else {
                F::density_outside(parameters.map(|column| column[index]), point)
            };
            out[index] = if scale == Scale::Log { density.ln() } else { density };
        }
    }
}

/// The points that have these tail probabilities.
#[simd]
pub fn quantiles<S: Simd, F: Univariate<P>, const P: usize>(
    simd: S,
    parameters: [&[f64]; P],
    probabilities: &[f64],
    side: Side,
    out: &mut [f64],
) {
    let starts = (0..probabilities.len()).step_by(Lanes::<S>::LEN);
    let (mut rows, mut targets) =
        (Vec::with_capacity(starts.len()), Vec::with_capacity(starts.len()));
    let upper = Mask::splat(simd, side == Side::Upper);
    for start in starts.clone() {
        let p = Lanes::load(simd, &probabilities[start..]);
        rows.push(load(simd, parameters, start));
        targets.push(Target::new(p.within(0.0, 1.0).select(p, 0.5), upper));
    }
    for ((start, point), row) in starts.zip(F::quantiles(simd, &rows, &targets)).zip(&rows) {
        look_ahead::<S, P>(parameters, probabilities, start);
        let (p, [low, high]) = (Lanes::load(simd, &probabilities[start..]), F::support(row));
        let (at_zero, at_one) = upper.swap(low, high);
        let edge = p.equals(0.0).select(at_zero, p.equals(1.0).select(at_one, f64::NAN));
        p.within(0.0, 1.0).select(point, edge).store(&mut out[start..]);
    }
}

/// A family's kernels on slices of one length, for code that is not a rule.
pub trait Slices<const P: usize>: Univariate<P> + Sized {
    fn probabilities(parameters: [&[f64]; P], x: &[f64], side: Side, scale: Scale) -> Vec<f64> {
        let mut out = vec![0.0; x.len()];
        dispatch!(simd => probabilities::<_, Self, P>(simd, parameters, x, (side, scale), &mut out));
        out
    }

    fn probability(parameters: [f64; P], x: f64, side: Side, scale: Scale) -> f64 {
        Self::probabilities(parameters.each_ref().map(std::slice::from_ref), &[x], side, scale)[0]
    }

    fn densities(parameters: [&[f64]; P], x: &[f64], scale: Scale) -> Vec<f64> {
        let mut out = vec![0.0; x.len()];
        dispatch!(simd => densities::<_, Self, P>(simd, parameters, x, scale, &mut out));
        out
    }

    fn points(parameters: [&[f64]; P], probabilities: &[f64], side: Side) -> Vec<f64> {
        let mut out = vec![0.0; probabilities.len()];
        dispatch!(simd => quantiles::<_, Self, P>(simd, parameters, probabilities, side, &mut out));
        out
    }

    fn point(parameters: [f64; P], probability: f64, side: Side) -> f64 {
        Self::points(parameters.each_ref().map(std::slice::from_ref), &[probability], side)[0]
    }
}

impl<F: Univariate<P>, const P: usize> Slices<P> for F {}

pub const POINT: &[Argument] = &[Any.scalar("x")];
pub const LEVEL: &[Argument] = &[ProbabilityOrNan.scalar("q")];
pub const COVERAGE: &[Argument] = &[Probability.scalar("prob")];
pub const ENDS: &[Rank] = &[Rank::Scalar; 2];

/// The rules of a [`Univariate`] family.
pub struct Shared<F, const P: usize>(PhantomData<F>);

impl<F: Univariate<P>, const P: usize> Shared<F, P> {
    pub const RULES: &[Rule] = &[
        Rule::new("sample", &[], Self::sample).costing(3),
        Rule::new("interval", COVERAGE, Self::interval).giving(ENDS).costing(5 * F::COST),
        Rule::new("cdf", POINT, |block| Self::probability(block, (Side::Lower, Scale::Plain)))
            .costing(F::COST),
        Rule::new("sf", POINT, |block| Self::probability(block, (Side::Upper, Scale::Plain)))
            .costing(F::COST),
        Rule::new("logcdf", POINT, |block| Self::probability(block, (Side::Lower, Scale::Log)))
            .costing(F::COST),
        Rule::new("logsf", POINT, |block| Self::probability(block, (Side::Upper, Scale::Log)))
            .costing(F::COST),
        Rule::new("pdf", POINT, |block| Self::density(block, Scale::Plain)).costing(4),
        Rule::new("logpdf", POINT, |block| Self::density(block, Scale::Log)).costing(4),
        Rule::new("ppf", LEVEL, |block| Self::quantile(block, Side::Lower)).costing(2 * F::COST),
        Rule::new("isf", LEVEL, |block| Self::quantile(block, Side::Upper)).costing(2 * F::COST),
        Rule::new("hdi", COVERAGE, Self::shortest).giving(ENDS).costing(12 * F::COST),
        Rule::new("mean", &[], |block| block.map(|parameters| Ok([F::moments(parameters).mean]))),
        Rule::new("var", &[], |block| block.map(|parameters| Ok([F::moments(parameters).var]))),
        Rule::new("std", &[], |block| block.map(|parameters| Ok([F::moments(parameters).sd]))),
        Rule::new("mode", &[], |block| block.map(|parameters| Ok([F::moments(parameters).mode]))),
        Rule::new("normal_approximation", &[], |block| {
            block.map(|parameters| normal_approximation(F::moments(parameters)))
        })
        .making(|| &NORMAL),
    ];

    fn probability(block: &mut Block<'_>, wanted: (Side, Scale)) -> Result<()> {
        let (parameters, x) = (block.columns::<P>(), block.column(P));
        dispatch!(simd => probabilities::<_, F, P>(simd, slices(&parameters), &x, wanted, block.outputs[0]));
        require_answers(block, &x)
    }

    fn density(block: &mut Block<'_>, scale: Scale) -> Result<()> {
        let (parameters, x) = (block.columns::<P>(), block.column(P));
        dispatch!(simd => densities::<_, F, P>(simd, slices(&parameters), &x, scale, block.outputs[0]));
        require_answers(block, &x)
    }

    fn quantile(block: &mut Block<'_>, side: Side) -> Result<()> {
        let (parameters, q) = (block.columns::<P>(), block.column(P));
        dispatch!(simd => quantiles::<_, F, P>(simd, slices(&parameters), &q, side, block.outputs[0]));
        require_answers(block, &q)
    }

    fn shortest(block: &mut Block<'_>) -> Result<()> {
        let prob = block.column(P);
        let Some(ends) = F::shortest(slices(&block.columns::<P>()), &prob) else {
            return Self::interval(block);
        };
        block.outputs.iter_mut().zip(ends).for_each(|(out, ends)| out.copy_from_slice(&ends));
        require_answers(block, &prob)
    }

    fn interval(block: &mut Block<'_>) -> Result<()> {
        let parameters = block.columns::<P>();
        let tails: Vec<f64> = block.column(P).iter().map(|prob| 0.5 * (1.0 - prob)).collect();
        for (side, out) in [Side::Lower, Side::Upper].into_iter().zip(&mut block.outputs) {
            dispatch!(simd => quantiles::<_, F, P>(simd, slices(&parameters), &tails, side, out));
        }
        require_answers(block, &tails)
    }

    fn sample(block: &mut Block<'_>) -> Result<()> {
        let parameters = block.columns::<P>();
        dispatch!(simd => F::sample(&mut block.stream(simd), slices(&parameters), block.outputs[0]));
        Ok(())
    }
}

/// The parameters of the normal distribution with these moments.
pub fn normal_approximation(Moments { mean, sd, .. }: Moments) -> Result<[f64; 2]> {
    if mean.is_finite() && sd.is_finite() {
        return Ok([mean, sd]);
    }
    let error = invalid!(
        "a normal approximation needs a finite mean and sd, but they are {} and {}",
        Number(mean),
        Number(sd)
    );
    Err(error.remedy("use the distribution's own interval"))
}

/// Borrows each column.
#[inline]
pub fn slices<const P: usize>(columns: &[impl AsRef<[f64]>; P]) -> [&[f64]; P] {
    columns.each_ref().map(AsRef::as_ref)
}

/// Turns the NaN with which a kernel reports that it did not converge into an error.
pub fn require_answers(block: &Block<'_>, x: &[f64]) -> Result<()> {
    for out in &block.outputs {
        if out.iter().fold(false, |any, value| any | value.is_nan())
            && let Some(element) = (0..x.len()).find(|&k| out[k].is_nan() && !x[k].is_nan())
        {
            let error = invalid!("the computation did not converge for {}", Number(x[element]));
            return Err(block
                .locate(element, error)
                .remedy("this is a fault in Priory, so please report the parameters"));
        }
    }
    Ok(())
}

/// The support of a family that does not depend on its parameters.
#[inline(always)]
pub fn range<S: Simd>(like: Lanes<S>, low: f64, high: f64) -> [Lanes<S>; 2] {
    [Lanes::splat(like.simd(), low), Lanes::splat(like.simd(), high)]
}

/// The limit at zero of a density that is proportional to x^(shape − 1), and is `at_one` for shape 1.
pub fn power_limit(shape: f64, at_one: f64) -> f64 {
    match shape {
        ..1.0 => f64::INFINITY,
        1.0 => at_one,
        _ => 0.0,
    }
}
