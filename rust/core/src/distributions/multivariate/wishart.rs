//! The Wishart distribution and its inverse, and normal rows whose mean is known.

use std::f64::consts::{PI, TAU};

use faer::Mat;

use super::matrix::{
    self, ln_growth, ln_root_determinant, mean_gap, root, square, store_inverse, store_root,
    store_symmetric, whitened,
};
use super::{MULTIVARIATE_T, bartlett};
use crate::batch::Domain::{Any, Count, Positive, Real};
use crate::batch::{Argument, Block, Family, Rank, Rule};
use crate::distributions::Gamma;
use crate::distributions::univariate::{Scale, Slices};
use crate::error::{Number, Result, invalid};
use crate::simd::dispatch;
use crate::special::rising_parts;

const PARAMETERS: &[Argument] = &[Positive.scalar("df"), Real.matrix("scale")];
const ROOT: Rule =
    Rule::new("root", &[], |block| block.map_joint(|[df, scale], [out]| derive(df[0], scale, out)))
        .giving(MATRIX)
        .even_improper()
        .costing(30);
const MATRIX: &[Rank] = &[Rank::Matrix];
const POINT: &[Argument] = &[Real.matrix("x")];
const DATA: &[Argument] = &[Real.matrix("scatter"), Count.scalar("n")];
const OBSERVED: &[Argument] =
    &[Any.vector("mean"), Any.matrix("cov"), Count.scalar("n"), Real.vector("known_mean")];

/// Parameters: `df`, `scale`. The scale's Cholesky factor is derived.
pub static WISHART: Family = Family {
    name: "Wishart",
    parameters: PARAMETERS,
    derive: Some(ROOT),
    rules: &[&[
        Rule::new("sample", &[], |block| sample(block, false)).giving(MATRIX),
        Rule::new("logpdf", POINT, |block| {
            block.map_joint(|inputs, [out]| ln_density(inputs, false).map(|value| out[0] = value))
        })
        .costing(100),
        Rule::new("mean", &[], |block| scaled(block, |df, _| df)).giving(MATRIX),
        Rule::new("mode", &[], |block| {
            scaled(block, |df, side| if df >= side + 1.0 { df - side - 1.0 } else { f64::NAN })
        })
        .giving(MATRIX),
        Rule::new("var", &[], |block| variances(block, |df, _| [df, df])).giving(MATRIX),
        Rule::new("inverse", &[], |block| block.map_joint(inverse))
            .making(|| &INVERSE_WISHART)
            .costing(50),
    ]],
};

/// Parameters: `df`, `scale`. The scale's Cholesky factor is derived.
pub static INVERSE_WISHART: Family = Family {
    name: "InverseWishart",
    parameters: PARAMETERS,
    derive: Some(ROOT),
    rules: &[&[
        Rule::new("sample", &[], |block| sample(block, true)).giving(MATRIX),
        Rule::new("logpdf", POINT, |block| {
            block.map_joint(|inputs, [out]| ln_density(inputs, true).map(|value| out[0] = value))
        })
        .costing(100),
        Rule::new("mean", &[], |block| scaled(block, |df, side| 1.0 / (df - side - 1.0).max(0.0)))
            .giving(MATRIX),
        Rule::new("mode", &[], |block| scaled(block, |df, side| 1.0 / (df + side + 1.0)))
            .giving(MATRIX),
        Rule::new("var", &[], |block| {
            variances(block, |df, side| {
                let (excess, divisor) =
                    (df - side, (df - side) * (df - side - 1.0).powi(2) * (df - side - 3.0));
                if excess > 3.0 {
                    [(excess + 1.0) / divisor, (excess - 1.0) / divisor]
                } else {
                    [0.0, f64::INFINITY]
                }
            })
        })
        .giving(MATRIX),
        Rule::new("inverse", &[], |block| block.map_joint(inverse)).making(|| &WISHART).costing(50),
        Rule::new("update", DATA, |block| {
            block.map_joint(|[df, scale, _, scatter, n], out| {
                update(df[0], scale, given(scatter, n[0])?, n[0], out)
            })
        })
        .making(|| &INVERSE_WISHART)
        .even_improper()
        .costing(50),
        Rule::new("update_observed", OBSERVED, |block| {
            block.map_joint(|[df, scale, _, mean, cov, n, known], out| {
                update(df[0], scale, about(known, mean, cov, n[0], n[0])?, n[0], out)
            })
        })
        .making(|| &INVERSE_WISHART)
        .even_improper()
        .costing(50),
        Rule::new("evidence", DATA, |block| {
            block.map_joint(|[df, _, root, scatter, n], [out]| {
                given(scatter, n[0]).map(|scatter| out[0] = evidence(df[0], root, scatter, n[0]))
            })
        })
        .costing(100),
        Rule::new("evidence_observed", OBSERVED, |block| {
            block.map_joint(|[df, _, root, mean, cov, n, known], [out]| {
                about(known, mean, cov, n[0], n[0])
                    .map(|scatter| out[0] = evidence(df[0], root, scatter, n[0]))
            })
        })
        .costing(100),
        Rule::new("predictive", &[Real.vector("known_mean")], |block| {
            block.map_joint(|[df, scale, _, mean], out| student_t(df[0], mean, scale, 1.0, out))
        })
        .making(|| &MULTIVARIATE_T),
    ]],
};

/// Checks the degrees of freedom, and stores the scale's factor.
pub(super) fn derive(df: f64, scale: &[f64], out: &mut [f64]) -> Result<()> {
    let side = scale.len().isqrt();
    if df <= (side - 1) as f64 {
        return Err(invalid!(
            "df must be above {} for a {side} × {side} scale, but it is {}",
            side - 1,
            Number(df)
        ));
    }
    store_root(scale, "scale", out)
}

/// Sets each result to the scale times a function of (df, side).
fn scaled(block: &mut Block<'_>, factor: impl Fn(f64, f64) -> f64) -> Result<()> {
    let side = block.dimension as f64;
    block.map_joint(|[df, scale], [out]| {
        out.iter_mut().zip(scale).for_each(|(out, entry)| *out = entry * factor(df[0], side));
        Ok(())
    })
}

/// Sets each entry's variance, from the multiples of its square and of its two diagonal entries' product.
fn variances(block: &mut Block<'_>, factors: impl Fn(f64, f64) -> [f64; 2]) -> Result<()> {
    let side = block.dimension;
    block.map_joint(|[df, scale], [out]| {
        let ([own, diagonal], scale) = (factors(df[0], side as f64), square(scale));
        let variance =
            |i, j| own * scale[(i, j)] * scale[(i, j)] + diagonal * scale[(i, i)] * scale[(j, j)];
        out.iter_mut().enumerate().for_each(|(k, out)| *out = variance(k / side, k % side));
        Ok(())
    })
}

fn inverse([df, _, root]: [&[f64]; 3], [new_df, new_scale]: [&mut [f64]; 2]) -> Result<()> {
    new_df.copy_from_slice(df);
    store_inverse(square(root), new_scale);
    Ok(())
}

fn given(scatter: &[f64], n: f64) -> Result<Mat<f64>> {
    if n == 0.0 && scatter.iter().any(|&entry| entry != 0.0) {
        return Err(invalid!("scatter is not zero although n is 0"));
    }
    matrix::require_semidefinite(scatter, "scatter").map(|()| square(scatter).to_owned())
}

/// The scatter about the sample mean, plus `weight` times that of the mean about a centre.
pub(super) fn about(
    centre: &[f64],
    mean: &[f64],
    cov: &[f64],
    n: f64,
    weight: f64,
) -> Result<Mat<f64>> {
    let scatter = matrix::scatter(cov, n)?;
    Ok(match mean_gap(mean, n, centre)? {
        Some(gap) => scatter + &gap * gap.transpose() * weight,
        None => scatter,
    })
}

pub(super) fn update(
    df: f64,
    scale: &[f64],
    scatter: Mat<f64>,
    n: f64,
    [new_df, new_scale]: [&mut [f64]; 2],
) -> Result<()> {
    new_df[0] = df + n;
    store_symmetric((square(scale) + scatter).as_ref(), new_scale);
    Ok(())
}

/// The log density of n normal rows with this scatter.
pub(super) fn evidence(df: f64, root: &[f64], scatter: Mat<f64>, n: f64) -> f64 {
    let root = square(root);
    let rising = (0..root.nrows()).map(|j| rising_parts(0.5 * (df - j as f64), 0.5 * n));
    rising.map(|[excess, base]| excess + 0.5 * n * (base / PI).ln()).sum::<f64>()
        - n * ln_root_determinant(root)
        - 0.5 * (df + n) * ln_growth(root, scatter.as_ref())
}

/// The t distribution of a vector whose covariance is `multiple` times an inverse Wishart matrix.
pub(super) fn student_t(
    df: f64,
    mean: &[f64],
    scale: &[f64],
    multiple: f64,
    [new_df, mu, matrix]: [&mut [f64]; 3],
) -> Result<()> {
    new_df[0] = df - (mean.len() - 1) as f64;
    mu.copy_from_slice(mean);
    matrix.iter_mut().zip(scale).for_each(|(out, entry)| *out = entry * multiple / new_df[0]);
    Ok(())
}

/// The density of Bartlett's factor T, whose entries are independent, times the Jacobian.
pub(super) fn ln_density([df, _, factor, x]: [&[f64]; 4], inverse: bool) -> Result<f64> {
    let (factor, point) = (square(factor), root(x, "x")?);
    let bartlett =
        if inverse { whitened(point.as_ref(), factor) } else { whitened(factor, point.as_ref()) };
    let side = bartlett.nrows();
    let (shapes, squares): (Vec<f64>, Vec<f64>) =
        (0..side).map(|i| (0.5 * (df[0] - i as f64), bartlett[(i, i)].powi(2))).unzip();
    let diagonal = Gamma::densities([&shapes, &vec![0.5; side]], &squares, Scale::Log);
    let term = |i: usize| {
        diagonal[i]
            - 0.5 * (i as f64 * TAU.ln() + bartlett.row(i).subcols(0, i).squared_norm_l2())
            - (side - 1 - i) as f64 * bartlett[(i, i)].ln()
    };
    let ln_factor = ln_root_determinant(factor);
    let ln_stretch =
        if inverse { 2.0 * ln_root_determinant(point.as_ref()) - ln_factor } else { ln_factor };
    Ok((0..side).map(term).sum::<f64>() - (side + 1) as f64 * ln_stretch)
}

fn sample(block: &mut Block<'_>, inverse: bool) -> Result<()> {
    let (df, roots) = (block.column(0), block.elements(2));
    dispatch!(simd => bartlett::fill(&mut block.stream(simd), &df, &roots, inverse, block.outputs[0], None));
    Ok(())
}
