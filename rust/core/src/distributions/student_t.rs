//! Student's t distribution, with a location and a scale.

use super::elicit::interval_tail;
use super::univariate::{Moments, Shared, Side, Slices, Univariate, load, range};
use crate::batch::Domain::{OpenProbability, Positive, Real};
use crate::batch::{Argument, Family, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::{Stream, fill_gamma_with, fill_normal};
use crate::simd::{Lanes, Scaled, Simd, simd};
use crate::special::{Tail, Target, student};

const BOUNDS: &[Argument] = &[
    Real.scalar("low"),
    Real.scalar("high"),
    OpenProbability.scalar("prob"),
    Positive.scalar("df"),
];

/// Parameters: `df`, `mu`, `scale`.
pub static STUDENT_T: Family = Family {
    name: "StudentT",
    parameters: &[Positive.scalar("df"), Real.scalar("mu"), Positive.scalar("scale")],
    derive: None,
    rules: &[
        Shared::<StudentT, 3>::RULES,
        &[
            Rule::new(
                "from_moments",
                &[Real.scalar("mean"), Positive.scalar("sd"), Positive.scalar("df")],
                |block| block.map(from_moments),
            )
            .constructing(|| &STUDENT_T),
            Rule::new("from_interval", BOUNDS, |block| block.map(from_interval))
                .constructing(|| &STUDENT_T)
                .costing(1000),
        ],
    ],
};

fn from_moments([mean, sd, df]: [f64; 3]) -> Result<[f64; 3]> {
    if df <= 2.0 {
        return Err(invalid!(
            "a t distribution has an sd only if df is above 2, but df is {}",
            Number(df)
        ));
    }
    Ok([df, mean, sd * ((df - 2.0) / df).sqrt()])
}

fn from_interval([low, high, prob, df]: [f64; 4]) -> Result<[f64; 3]> {
    let score = StudentT::point([df, 0.0, 1.0], interval_tail(low, high, prob)?.0, Side::Upper);
    Ok([df, low.midpoint(high), (0.5 * high - 0.5 * low) / score])
}

/// Draws √(ν/χ²), the factor that turns a normal variate into a t variate.
#[simd]
pub fn fill_inflation<S: Simd>(stream: &mut Stream<S>, df: &[f64], out: &mut [f64]) {
    let (simd, shapes): (S, Vec<f64>) =
        (stream.simd(), df.iter().map(|df| (0.5 * df).max(f64::MIN_POSITIVE)).collect());
    fill_gamma_with(
        stream,
        &shapes,
        out,
        #[inline(always)]
        |start, z| z.under(Lanes::load(simd, &shapes[start..])).sqrt(),
    );
}

pub struct StudentT;

impl Univariate<3> for StudentT {
    const COST: usize = 20;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 3]) -> [Lanes<S>; 2] {
        range(parameters[0], f64::NEG_INFINITY, f64::INFINITY)
    }

    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; 3], Lanes<S>)]) -> Vec<Tail<S>> {
        let mut standard = Vec::with_capacity(rows.len());
        for &([df, mu, scale], x) in rows {
            standard.push([df, ((x - mu) / scale).abs()]);
        }
        let mut tails = student::tails(simd, &standard);
        for (tail, &([_, mu, _], x)) in tails.iter_mut().zip(rows) {
            let outer = tail.mass.or(tail.is_upper(), Scaled::plain(1.0 - tail.mass.value()));
            *tail = Tail::new(0.5 * outer.factor, outer.exponent, mu - x);
        }
        tails
    }

    #[inline(always)]
    fn density<S: Simd>(_: S, &[df, mu, scale]: &[Lanes<S>; 3], x: Lanes<S>) -> Scaled<S> {
        student::density(df, (x - mu) / scale).over(scale)
    }

    #[simd]
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; 3]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let (mut both_sides, mut points) = (targets.to_vec(), Vec::with_capacity(targets.len()));
        for target in &mut both_sides {
            let p = target.probability;
            *target = Target::new(p.lt(0.5).select(p + p, 0.5), p.gt(0.0));
        }
        for ((t, &[_, mu, scale]), target) in student::quantiles(simd, parameters, &both_sides)
            .into_iter()
            .zip(parameters)
            .zip(targets)
        {
            let distance = target.probability.lt(0.5).select(t.times(scale).value(), 0.0);
            points.push(target.upper.select(mu + distance, mu - distance));
        }
        points
    }

    #[simd]
    fn sample<S: Simd>(stream: &mut Stream<S>, [df, mu, scale]: [&[f64]; 3], out: &mut [f64]) {
        let mut normals = vec![0.0; out.len()];
        fill_normal(stream, &mut normals);
        fill_inflation(stream, df, out);
        for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
            let [z, inflation, mu, scale] = load(stream.simd(), [&normals, out, mu, scale], start);
            (z * inflation).mul_add(scale, mu).store(&mut out[start..]);
        }
    }

    #[inline]
    fn moments([df, mu, scale]: [f64; 3]) -> Moments {
        let (mean, inflation) = match df {
            ..=1.0 => (f64::INFINITY, f64::NAN),
            ..=2.0 => (mu, f64::INFINITY),
            _ => (mu, df / (df - 2.0)),
        };
        Moments { mean, var: scale * inflation * scale, sd: scale * inflation.sqrt(), mode: mu }
    }
}
