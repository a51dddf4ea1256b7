//! A covariance that is inverse Wishart, with a mean that is N(μ, covariance/κ) given it; and normal rows.

use std::f64::consts::TAU;

use faer::Mat;

use super::matrix::{ln_root_determinant, root, whitened};
use super::{MULTIVARIATE_T, bartlett, wishart};
use crate::batch::Domain::{Any, Count, Positive, Real};
use crate::batch::{Argument, Block, Family, Rank, Rule};
use crate::distributions::summaries::pooled_mean;
use crate::error::Result;
use crate::random::fill_normal;
use crate::simd::dispatch;

const DATA: &[Argument] = &[Any.vector("mean"), Any.matrix("cov"), Count.scalar("n")];
const PAIR: &[Rank] = &[Rank::Vector, Rank::Matrix];

/// Parameters: `mu`, `kappa`, `df`, `scale`. The scale's Cholesky factor is derived.
pub static NORMAL_INVERSE_WISHART: Family = Family {
    name: "NormalInverseWishart",
    parameters: &[
        Real.vector("mu"),
        Positive.scalar("kappa"),
        Positive.scalar("df"),
        Real.matrix("scale"),
    ],
    derive: Some(
        Rule::new("root", &[], |block| {
            block.map_joint(|[_, _, df, scale], [out]| wishart::derive(df[0], scale, out))
        })
        .giving(&[Rank::Matrix])
        .even_improper()
        .costing(30),
    ),
    rules: &[&[
        Rule::new("update", DATA, |block| block.map_joint(update))
            .making(|| &NORMAL_INVERSE_WISHART)
            .even_improper()
            .costing(60),
        Rule::new("evidence", DATA, |block| block.map_joint(evidence)).costing(100),
        Rule::new("marginal_mean", &[], |block| student_t(block, 0.0)).making(|| &MULTIVARIATE_T),
        Rule::new("predictive", &[], |block| student_t(block, 1.0)).making(|| &MULTIVARIATE_T),
        Rule::new("logpdf", &[Any.vector("mean"), Real.matrix("cov")], |block| {
            block.map_joint(ln_density)
        })
        .costing(150),
        Rule::new("sample", &[], sample).giving(PAIR).costing(3),
    ]],
};

/// What the rows add to the scale.
fn scatter([mu, kappa, _, _, _, mean, cov, n]: [&[f64]; 8]) -> Result<Mat<f64>> {
    wishart::about(mu, mean, cov, n[0], kappa[0] * (n[0] / (kappa[0] + n[0])))
}

fn update(
    inputs @ [mu, kappa, df, scale, _, mean, _, n]: [&[f64]; 8],
    [new_mu, new_kappa, new_df, new_scale]: [&mut [f64]; 4],
) -> Result<()> {
    let (kappa, n) = (kappa[0], n[0]);
    new_kappa[0] = kappa + n;
    for (j, out) in new_mu.iter_mut().enumerate() {
        *out = if n > 0.0 { pooled_mean([mu[j], kappa], [mean[j], n]) } else { mu[j] };
    }
    wishart::update(df[0], scale, scatter(inputs)?, n, [new_df, new_scale])
}

fn evidence(
    inputs @ [mu, kappa, df, _, root, _, _, n]: [&[f64]; 8],
    [out]: [&mut [f64]; 1],
) -> Result<()> {
    out[0] = wishart::evidence(df[0], root, scatter(inputs)?, n[0])
        - 0.5 * mu.len() as f64 * (n[0] / kappa[0]).ln_1p();
    Ok(())
}

/// The distribution of the mean, plus noise with `noise` times the covariance.
fn student_t(block: &mut Block<'_>, noise: f64) -> Result<()> {
    block.map_joint(|[mu, kappa, df, scale], out| {
        wishart::student_t(df[0], mu, scale, noise + 1.0 / kappa[0], out)
    })
}

fn ln_density(
    [mu, kappa, df, scale, factor, mean, cov]: [&[f64]; 7],
    [out]: [&mut [f64]; 1],
) -> Result<()> {
    let (root, gap) = (root(cov, "cov")?, Mat::from_fn(mu.len(), 1, |j, _| mean[j] - mu[j]));
    let exponent = kappa[0] * whitened(root.as_ref(), gap.as_ref()).squared_norm_l2()
        + mu.len() as f64 * (TAU / kappa[0]).ln();
    out[0] = wishart::ln_density([df, scale, factor, cov], true)?
        - 0.5 * exponent
        - ln_root_determinant(root.as_ref());
    Ok(())
}

fn sample(block: &mut Block<'_>) -> Result<()> {
    let (mu, kappa, df, roots, side) =
        (block.elements(0), block.column(1), block.column(2), block.elements(4), block.dimension);
    let (mut factors, mut normals) =
        (vec![0.0; block.len * side * side], vec![0.0; block.len * side]);
    dispatch!(simd => {
        let mut stream = block.stream(simd);
        bartlett::fill(&mut stream, &df, &roots, true, block.outputs[1], Some(&mut factors));
        fill_normal(&mut stream, &mut normals);
    });
    for (entry, (mean, row)) in block.outputs[0].iter_mut().zip(factors.chunks(side)).enumerate() {
        let k = entry / side;
        *mean = mu.get(k)[entry % side]
            + row.iter().zip(&normals[k * side..]).map(|(c, z)| c * z).sum::<f64>()
                / kappa[k].sqrt();
    }
    Ok(())
}
