//! Distributions that are known only by quadrature, whose lanes run over nodes and not over elements.

use std::marker::PhantomData;

use super::NORMAL;
use super::univariate::{COVERAGE, ENDS, LEVEL, Moments, POINT, Side, normal_approximation};
use crate::batch::{Block, Rule};
use crate::error::Result;
use crate::random::Stream;
use crate::roots::Bracket;
use crate::simd::{Simd, dispatch};

/// One distribution on the line.
pub trait Law {
    /// The open range that holds its mass.
    fn support(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }
    /// A tail and the density, at a point inside the support.
    fn tail_and_density(&self, x: f64, side: Side) -> [f64; 2];
    /// A point near the one with this tail, and the distribution's rough width.
    fn guess(&self, tail: f64, side: Side) -> [f64; 2];

    /// A tail and the density, at any point.
    fn at(&self, x: f64, side: Side) -> [f64; 2] {
        let [low, high] = self.support();
        match x {
            _ if x.is_nan() => [x; 2],
            _ if x <= low || x >= high => [f64::from((x >= high) == (side == Side::Lower)), 0.0],
            _ => {
                let [tail, density] = self.tail_and_density(x, side);
                [tail.clamp(0.0, 1.0), density]
            }
        }
    }

    /// The point with this tail, by Newton's method on the tail's logarithm.
    fn quantile(&self, tail: f64, side: Side) -> f64 {
        if tail > 0.5 {
            return self.quantile(1.0 - tail, side.other());
        }
        if tail == 0.0 || tail.is_nan() {
            return self.support()[side as usize] + tail;
        }
        let ([start, width], sign) =
            (self.guess(tail, side), if side == Side::Lower { 1.0 } else { -1.0 });
        Bracket::new(self.support(), start, width).solve(1e-7, |x| {
            let [found, density] = self.tail_and_density(x, side);
            [sign * (found / tail).ln(), density / found]
        })
    }

    /// The interval with equal tails.
    fn interval(&self, prob: f64) -> [f64; 2] {
        [Side::Lower, Side::Upper].map(|side| self.quantile(0.5 * (1.0 - prob), side))
    }

    /// The shortest interval. A scan finds the right mode, and bisection evens the ends' densities.
    fn shortest(&self, prob: f64) -> [f64; 2] {
        const SCAN: usize = 32;
        let ends = |share: f64| {
            [
                self.quantile(share * (1.0 - prob), Side::Lower),
                self.quantile((1.0 - share) * (1.0 - prob), Side::Upper),
            ]
        };
        let density = |x| self.at(x, Side::Lower)[1];
        // Narrow intervals are compared by density, since their widths are mostly rounding.
        let length = |[low, high]: [f64; 2]| if prob < 1e-6 { -density(low) } else { high - low };
        let lengths = (1..SCAN).map(|k| (k as f64, length(ends(k as f64 / SCAN as f64))));
        let best = lengths.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |(k, _)| k);
        let [mut low, mut high] = [best - 1.0, best + 1.0].map(|k| k / SCAN as f64);
        for _ in 0..44 {
            let share = 0.5 * (low + high);
            let [left, right] = if prob < 1e-6 {
                [-1e-5, 1e-5].map(|gap| ends((share + gap).clamp(0.0, 1.0))[0])
            } else {
                ends(share)
            };
            *(if density(left) < density(right) { &mut low } else { &mut high }) = share;
        }
        ends(0.5 * (low + high))
    }
}

/// A [`Law`] that is a family's member, with `P` parameters of any rank.
pub trait Member<const P: usize>: Law + Sized {
    fn new(parameters: [&[f64]; P]) -> Result<Self>;
    /// The mean and the sd.
    fn mean_and_sd(&self) -> [f64; 2];
    fn sample<S: Simd>(&self, stream: &mut Stream<S>, out: &mut [f64]);
}

/// The rules of a family of [`Member`]s.
pub struct Numeric<L, const P: usize>(PhantomData<L>);

impl<L: Member<P>, const P: usize> Numeric<L, P> {
    pub const RULES: &[Rule] = &[
        Rule::new("cdf", POINT, |block| Self::at(block, |law, x| [law.at(x, Side::Lower)[0]]))
            .costing(10),
        Rule::new("sf", POINT, |block| Self::at(block, |law, x| [law.at(x, Side::Upper)[0]]))
            .costing(10),
        Rule::new("logcdf", POINT, |block| {
            Self::at(block, |law, x| [ln_tail(law, x, Side::Lower)])
        })
        .costing(10),
        Rule::new("logsf", POINT, |block| Self::at(block, |law, x| [ln_tail(law, x, Side::Upper)]))
            .costing(10),
        Rule::new("pdf", POINT, |block| Self::at(block, |law, x| [law.at(x, Side::Lower)[1]]))
            .costing(10),
        Rule::new("logpdf", POINT, |block| {
            Self::at(block, |law, x| [law.at(x, Side::Lower)[1].ln()])
        })
        .costing(10),
        Rule::new("ppf", LEVEL, |block| Self::at(block, |law, q| [law.quantile(q, Side::Lower)]))
            .costing(40),
        Rule::new("isf", LEVEL, |block| Self::at(block, |law, q| [law.quantile(q, Side::Upper)]))
            .costing(40),
        Rule::new("interval", COVERAGE, |block| Self::at(block, L::interval))
            .giving(ENDS)
            .costing(80),
        Rule::new("hdi", COVERAGE, |block| Self::at(block, L::shortest)).giving(ENDS).costing(6000),
        Rule::new("mean", &[], |block| Self::each(block, |law, _| Ok([law.mean_and_sd()[0]]))),
        Rule::new("std", &[], |block| Self::each(block, |law, _| Ok([law.mean_and_sd()[1]]))),
        Rule::new("var", &[], |block| {
            Self::each(block, |law, _| Ok([law.mean_and_sd()[1].powi(2)]))
        }),
        Rule::new("mode", &[], |block| Self::each(block, |law, _| Ok([law.shortest(0.0)[0]])))
            .costing(6000),
        Rule::new("normal_approximation", &[], |block| {
            Self::each(block, |law, _| {
                let [mean, sd] = law.mean_and_sd();
                normal_approximation(Moments { mean, sd, var: sd * sd, mode: f64::NAN })
            })
        })
        .making(|| &NORMAL),
        Rule::new("sample", &[], Self::sample),
    ];

    /// Calls `visit` on each run of elements that share their parameters, so each law is built once.
    fn runs(
        block: &mut Block<'_>,
        mut visit: impl FnMut(&mut Block<'_>, &L, std::ops::Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let inputs: [_; P] = std::array::from_fn(|input| block.elements(input));
        for run in block.runs(&inputs.each_ref()) {
            let law = L::new(inputs.each_ref().map(|input| input.get(run.start)))
                .map_err(|error| block.locate(run.start, error))?;
            visit(block, &law, run)?;
        }
        Ok(())
    }

    fn each<const O: usize>(
        block: &mut Block<'_>,
        function: impl Fn(&L, usize) -> Result<[f64; O]>,
    ) -> Result<()> {
        Self::runs(block, |block, law, mut run| {
            run.try_for_each(|element| {
                let results =
                    function(law, element).map_err(|error| block.locate(element, error))?;
                block
                    .outputs
                    .iter_mut()
                    .zip(results)
                    .for_each(|(output, result)| output[element] = result);
                Ok(())
            })
        })
    }

    fn at<const O: usize>(
        block: &mut Block<'_>,
        function: impl Fn(&L, f64) -> [f64; O],
    ) -> Result<()> {
        let points = block.column(P);
        Self::each(block, |law, element| Ok(function(law, points[element])))
    }

    fn sample(block: &mut Block<'_>) -> Result<()> {
        dispatch!(simd => {
            let mut stream = block.stream(simd);
            Self::runs(block, |block, law, run| {
                law.sample(&mut stream, &mut block.outputs[0][run]);
                Ok(())
            })
        })
    }
}

fn ln_tail(law: &impl Law, x: f64, side: Side) -> f64 {
    let [tail, _] = law.at(x, side);
    if tail > 0.5 { (-law.at(x, side.other())[0]).ln_1p() } else { tail.ln() }
}
