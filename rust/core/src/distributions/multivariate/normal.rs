//! The multivariate normal and t distributions, and normal rows whose covariance is known.

use std::f64::consts::{PI, TAU};

use faer::{Mat, MatMut, MatRef};

use super::matrix::{
    ln_root_determinant, mean_gap, root, scatter, square, store_root, store_symmetric, whitened,
};
use crate::batch::Domain::{Any, Count, Covariance, Positive, Real};
use crate::batch::{Argument, Block, Family, Rank, Rule};
use crate::distributions::student_t::fill_inflation;
use crate::error::Result;
use crate::linalg::multiply;
use crate::random::fill_normal;
use crate::simd::dispatch;
use crate::special::rising_parts;

const DATA: &[Argument] = &[Any.vector("mean"), Count.scalar("n"), Real.matrix("known_cov")];
const OBSERVED: &[Argument] = &[DATA[0], DATA[1], DATA[2], Any.matrix("cov")];
const POINT: &[Argument] = &[Any.vector("x")];

/// Parameters: `mu`, `cov`. The covariance's Cholesky factor is derived.
pub static MULTIVARIATE_NORMAL: Family = Family {
    name: "MultivariateNormal",
    parameters: &[Real.vector("mu"), Covariance.matrix("cov")],
    derive: Some(
        Rule::new("root", &[], |block| {
            block.map_joint(|[_, cov], [out]| store_root(cov, "cov", out))
        })
        .giving(&[Rank::Matrix])
        .even_improper()
        .costing(30),
    ),
    rules: &[&[
        Rule::new("sample", &[], |block| sample(block, 0)).giving(&[Rank::Vector]).costing(1),
        Rule::new("logpdf", POINT, |block| ln_density(block, 0)).costing(1),
        Rule::new("update", DATA, |block| block.map_joint(update))
            .making(|| &MULTIVARIATE_NORMAL)
            .even_improper()
            .costing(100),
        Rule::new("evidence", DATA, |block| block.map_joint(evidence)).costing(60),
        Rule::new("evidence_observed", OBSERVED, |block| block.map_joint(observed_evidence))
            .costing(100),
        Rule::new("predictive", &[Real.matrix("known_cov")], |block| block.map_joint(predictive))
            .making(|| &MULTIVARIATE_NORMAL)
            .costing(30),
    ]],
};

/// Parameters: `df`, `mu`, `scale_matrix`. The matrix's Cholesky factor is derived.
pub static MULTIVARIATE_T: Family = Family {
    name: "MultivariateT",
    parameters: &[Positive.scalar("df"), Real.vector("mu"), Real.matrix("scale_matrix")],
    derive: Some(
        Rule::new("root", &[], |block| {
            block.map_joint(|[_, _, matrix], [out]| store_root(matrix, "scale_matrix", out))
        })
        .giving(&[Rank::Matrix])
        .even_improper()
        .costing(30),
    ),
    rules: &[&[
        Rule::new("sample", &[], |block| sample(block, 1)).giving(&[Rank::Vector]).costing(1),
        Rule::new("logpdf", POINT, |block| ln_density(block, 1)).costing(1),
        Rule::new("cov", &[], |block| block.map_joint(t_covariance)).giving(&[Rank::Matrix]),
    ]],
};

fn t_covariance([df, _, matrix]: [&[f64]; 3], [cov]: [&mut [f64]; 1]) -> Result<()> {
    let inflation = if df[0] > 2.0 { df[0] / (df[0] - 2.0) } else { f64::NAN };
    cov.iter_mut().zip(matrix).for_each(|(cov, entry)| *cov = inflation * entry);
    Ok(())
}

/// With prior covariance C and the mean's covariance S, the posterior's is C(C + S)⁻¹S.
fn update(
    [mu, cov, _, mean, n, known_cov]: [&[f64]; 6],
    [new_mu, new_cov]: [&mut [f64]; 2],
) -> Result<()> {
    root(known_cov, "known_cov")?;
    new_mu.copy_from_slice(mu);
    new_cov.copy_from_slice(cov);
    let Some(gap) = mean_gap(mean, n[0], mu)? else { return Ok(()) };
    let noise = square(known_cov) * (1.0 / n[0]);
    if cov[0] == f64::INFINITY {
        new_mu.copy_from_slice(mean);
        store_symmetric(noise.as_ref(), new_cov);
        return Ok(());
    }
    let total = total_root(cov, known_cov, n[0])?;
    let gain = whitened(total.as_ref(), square(cov));
    let shift = gain.transpose() * whitened(total.as_ref(), gap.as_ref());
    new_mu.iter_mut().zip(shift.col_as_slice(0)).for_each(|(mu, shift)| *mu += shift);
    store_symmetric(
        (gain.transpose() * whitened(total.as_ref(), noise.as_ref())).as_ref(),
        new_cov,
    );
    Ok(())
}

/// The factor of the sample mean's predictive covariance.
fn total_root(cov: &[f64], known_cov: &[f64], n: f64) -> Result<Mat<f64>> {
    root(
        &cov.iter().zip(known_cov).map(|(prior, known)| prior + known / n).collect::<Vec<_>>(),
        "the sum of cov and known_cov/n",
    )
}

/// The log density of the sample mean.
fn evidence([mu, cov, _, mean, n, known_cov]: [&[f64]; 6], [out]: [&mut [f64]; 1]) -> Result<()> {
    root(known_cov, "known_cov")?;
    if let Some(gap) = mean_gap(mean, n[0], mu)? {
        let total = total_root(cov, known_cov, n[0])?;
        out[0] = -0.5
            * (whitened(total.as_ref(), gap.as_ref()).squared_norm_l2()
                + mu.len() as f64 * TAU.ln())
            - ln_root_determinant(total.as_ref());
    }
    Ok(())
}

/// The log density of the rows: that of their mean, and of their deviations from it.
fn observed_evidence(
    [mu, cov, factor, mean, n, known_cov, sample_cov]: [&[f64]; 7],
    [out]: [&mut [f64]; 1],
) -> Result<()> {
    evidence([mu, cov, factor, mean, n, known_cov], [out])?;
    let (n, width, known) = (n[0], mu.len() as f64, root(known_cov, "known_cov")?);
    if n > 0.0 {
        let squares = whitened(
            known.as_ref(),
            whitened(known.as_ref(), scatter(sample_cov, n)?.as_ref()).transpose(),
        )
        .diagonal()
        .column_vector()
        .sum();
        out[0] -= (n - 1.0) * (0.5 * width * TAU.ln() + ln_root_determinant(known.as_ref()))
            + 0.5 * (width * n.ln() + squares);
    }
    Ok(())
}

fn predictive(
    [mu, cov, _, known_cov]: [&[f64]; 4],
    [new_mu, new_cov]: [&mut [f64]; 2],
) -> Result<()> {
    root(known_cov, "known_cov")?;
    new_mu.copy_from_slice(mu);
    store_symmetric((square(cov) + square(known_cov)).as_ref(), new_cov);
    Ok(())
}

/// `first` is the place of `mu` among the inputs: 1 for a t, whose `df` comes before it.
fn sample(block: &mut Block<'_>, first: usize) -> Result<()> {
    let (mu, roots, width) = (block.elements(first), block.elements(first + 2), block.dimension);
    let (mut normals, mut inflations) = (vec![0.0; block.len * width], vec![1.0; block.len]);
    dispatch!(simd => {
        let mut stream = block.stream(simd);
        fill_normal(&mut stream, &mut normals);
        if first == 1 {
            fill_inflation(&mut stream, &block.column(0), &mut inflations);
        }
    });
    for run in block.runs(&[&roots]) {
        let span = run.start * width..run.end * width;
        let out = MatMut::from_column_major_slice_mut(
            &mut block.outputs[0][span.clone()],
            width,
            run.len(),
        );
        multiply(
            out,
            square(roots.get(run.start)),
            MatRef::from_column_major_slice(&normals[span], width, run.len()),
        );
    }
    for (k, (draw, inflation)) in block.outputs[0].chunks_mut(width).zip(inflations).enumerate() {
        draw.iter_mut().zip(mu.get(k)).for_each(|(draw, mu)| *draw = mu + inflation * *draw);
    }
    Ok(())
}

/// `first` is as for [`sample`].
fn ln_density(block: &mut Block<'_>, first: usize) -> Result<()> {
    let (mu, roots, x, width) = (
        block.elements(first),
        block.elements(first + 2),
        block.elements(first + 3),
        block.dimension,
    );
    let (half_width, dfs) = (0.5 * width as f64, block.elements(0));
    for run in if first == 1 { block.runs(&[&roots, &dfs]) } else { block.runs(&[&roots]) } {
        let root = square(roots.get(run.start));
        let mut gaps = Mat::from_fn(run.len(), width, |k, j| {
            x.get(run.start + k)[j] - mu.get(run.start + k)[j]
        });
        root.solve_lower_triangular_in_place(gaps.as_mut().transpose_mut());
        let df = (first == 1).then(|| dfs.get(run.start)[0]);
        let constant = df.map_or(-half_width * TAU.ln(), |df| {
            let [excess, base] = rising_parts(0.5 * df, half_width);
            excess + half_width * (base / df / PI).ln()
        }) - ln_root_determinant(root);
        let out = &mut block.outputs[0][run.clone()];
        (0..width).for_each(|j| {
            out.iter_mut().zip(gaps.col_as_slice(j)).for_each(|(sum, gap)| *sum += gap * gap)
        });
        for (k, out) in run.zip(out) {
            let distance = if out.is_nan() && !x.get(k).iter().any(|x| x.is_nan()) {
                f64::INFINITY
            } else {
                *out
            };
            *out = constant
                - df.map_or(0.5 * distance, |df| (0.5 * df + half_width) * (distance / df).ln_1p());
        }
    }
    Ok(())
}
