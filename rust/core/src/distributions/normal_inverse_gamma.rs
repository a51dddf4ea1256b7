//! A variance that is inverse gamma, with a mean that is N(μ, variance/κ) given it; and normal data.

use super::inverse_gamma::{self, InverseGamma};
use super::normal::Normal;
use super::summaries::{pooled_mean, sample_mean, sum_squares};
use super::univariate::{ENDS, Scale, Univariate, densities};
use super::{INVERSE_GAMMA, STUDENT_T};
use crate::batch::Domain::{Any, Count, Positive, Real};
use crate::batch::{Argument, Block, Family, Rule};
use crate::error::Result;
use crate::simd::dispatch;

const DATA: &[Argument] = &[Any.scalar("mean"), Any.scalar("sd"), Count.scalar("n")];
const PAIR: &[Argument] = &[Any.scalar("mean"), Any.scalar("variance")];

/// Parameters: `mu`, `kappa`, `alpha`, `scale`.
pub static NORMAL_INVERSE_GAMMA: Family = Family {
    name: "NormalInverseGamma",
    parameters: &[
        Real.scalar("mu"),
        Positive.scalar("kappa"),
        Positive.scalar("alpha"),
        Positive.scalar("scale"),
    ],
    derive: None,
    rules: &[&[
        Rule::new("update", DATA, |block| block.map(update))
            .making(|| &NORMAL_INVERSE_GAMMA)
            .even_improper()
            .costing(5),
        Rule::new("evidence", DATA, |block| block.map(evidence)).costing(100),
        Rule::new("predictive", &[], |block| {
            block.map(|[mu, kappa, alpha, scale]| {
                Ok([2.0 * alpha, mu, (scale / alpha * (1.0 + 1.0 / kappa)).sqrt()])
            })
        })
        .making(|| &STUDENT_T),
        Rule::new("marginal_mean", &[], |block| {
            block.map(|[mu, kappa, alpha, scale]| {
                Ok([2.0 * alpha, mu, (scale / alpha / kappa).sqrt()])
            })
        })
        .making(|| &STUDENT_T),
        Rule::new("marginal_variance", &[], |block| {
            block.map(|[_, _, alpha, scale]| Ok([alpha, scale]))
        })
        .making(|| &INVERSE_GAMMA),
        Rule::new("mode", &[], |block| {
            block.map(|[mu, _, alpha, scale]| Ok([mu, scale / (alpha + 1.5)]))
        })
        .giving(ENDS),
        Rule::new("logpdf", PAIR, ln_density).costing(8),
        Rule::new("sample", &[], sample).giving(ENDS).costing(5),
    ]],
};

#[inline]
fn update([mu, kappa, alpha, scale, mean, sd, n]: [f64; 7]) -> Result<[f64; 4]> {
    let squares = sum_squares(sd, n)?;
    let Some(mean) = sample_mean(mean, n)? else { return Ok([mu, kappa, alpha, scale]) };
    let (total, gap) = (kappa + n, mean - mu);
    Ok([
        pooled_mean([mu, kappa], [mean, n]),
        total,
        alpha + 0.5 * n,
        scale + 0.5 * (squares + kappa * (n / total) * gap * gap),
    ])
}

fn evidence([mu, kappa, alpha, scale, mean, sd, n]: [f64; 7]) -> Result<[f64; 1]> {
    // The update from a zero scale gives half the squares with nothing to cancel.
    let [.., half_squares] = update([mu, kappa, alpha, 0.0, mean, sd, n])?;
    let [given_mean] = inverse_gamma::evidence([alpha, scale, 2.0 * half_squares, n])?;
    Ok([given_mean - 0.5 * (n / kappa).ln_1p()])
}

fn conditional_sds(variances: &[f64], kappa: &[f64]) -> Vec<f64> {
    variances.iter().zip(kappa).map(|(variance, kappa)| (variance / kappa).sqrt()).collect()
}

fn ln_density(block: &mut Block<'_>) -> Result<()> {
    let [mu, kappa, alpha, scale, mean, variance] = block.columns();
    let (sds, mut conditional) = (conditional_sds(&variance, &kappa), vec![0.0; block.len]);
    let out = &mut *block.outputs[0];
    dispatch!(simd => {
        densities::<_, InverseGamma, 2>(simd, [&alpha, &scale], &variance, Scale::Log, out);
        densities::<_, Normal, 2>(simd, [&mu, &sds], &mean, Scale::Log, &mut conditional);
    });
    for ((out, conditional), mean) in out.iter_mut().zip(conditional).zip(&*mean) {
        if *out != f64::NEG_INFINITY || mean.is_nan() {
            *out += conditional;
        }
    }
    Ok(())
}

fn sample(block: &mut Block<'_>) -> Result<()> {
    let [mu, kappa, alpha, scale] = block.columns();
    dispatch!(simd => {
        let mut stream = block.stream(simd);
        InverseGamma::sample(&mut stream, [&alpha, &scale], block.outputs[1]);
        let sds = conditional_sds(block.outputs[1], &kappa);
        Normal::sample(&mut stream, [&mu, &sds], block.outputs[0]);
    });
    Ok(())
}
