//! The absolute value of a centred Student t variable: a weak prior for an sd.

use std::f64::consts::FRAC_2_PI;

use super::StudentT;
use super::univariate::{Moments, Scale, Shared, Side, Slices, Univariate, range};
use crate::batch::Domain::Positive;
use crate::batch::Family;
use crate::random::Stream;
use crate::simd::{Lanes, Scaled, Simd, simd};
use crate::special::{Tail, Target, half_rising_excess, student};

/// Parameters: `df`, `scale`.
pub static HALF_STUDENT_T: Family = Family {
    name: "HalfStudentT",
    parameters: &[Positive.scalar("df"), Positive.scalar("scale")],
    derive: None,
    rules: &[Shared::<HalfStudentT, 2>::RULES],
};

pub struct HalfStudentT;

impl Univariate<2> for HalfStudentT {
    const COST: usize = 20;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
        range(parameters[0], 0.0, f64::INFINITY)
    }

    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; 2], Lanes<S>)]) -> Vec<Tail<S>> {
        let mut standard = Vec::with_capacity(rows.len());
        for &([df, scale], x) in rows {
            standard.push([df, x / scale]);
        }
        student::tails(simd, &standard)
    }

    #[inline(always)]
    fn density<S: Simd>(_: S, &[df, scale]: &[Lanes<S>; 2], x: Lanes<S>) -> Scaled<S> {
        student::density(df, x / scale).over(0.5 * scale)
    }

    fn density_outside([df, scale]: [f64; 2], x: f64) -> f64 {
        if x == 0.0 {
            2.0 * StudentT::densities([&[df], &[0.0], &[scale]], &[x], Scale::Plain)[0]
        } else {
            0.0
        }
    }

    #[simd]
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; 2]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let mut points = Vec::with_capacity(targets.len());
        for (t, &[_, scale]) in
            student::quantiles(simd, parameters, targets).into_iter().zip(parameters)
        {
            points.push(t.times(scale).value());
        }
        points
    }

    fn sample<S: Simd>(stream: &mut Stream<S>, [df, scale]: [&[f64]; 2], out: &mut [f64]) {
        StudentT::sample(stream, [df, &vec![0.0; out.len()], scale], out);
        out.iter_mut().for_each(|draw| *draw = draw.abs());
    }

    fn shortest(parameters: [&[f64]; 2], prob: &[f64]) -> Option<[Vec<f64>; 2]> {
        Some([vec![0.0; prob.len()], Self::points(parameters, prob, Side::Lower)])
    }

    fn moments([df, scale]: [f64; 2]) -> Moments {
        let mean = if df > 1.0 {
            FRAC_2_PI.sqrt() * df / (df - 1.0) * half_rising_excess(0.5 * df).exp()
        } else {
            f64::INFINITY
        };
        let variance = if df > 2.0 { df / (df - 2.0) - mean * mean } else { f64::INFINITY };
        Moments {
            mean: scale * mean,
            var: scale * variance * scale,
            sd: scale * variance.sqrt(),
            mode: 0.0,
        }
    }
}
