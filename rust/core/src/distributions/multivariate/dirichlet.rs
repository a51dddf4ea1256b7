//! Shares that sum to one, with density proportional to ∏ xᵢ^(αᵢ − 1), and multinomial data.

use crate::batch::Domain::{Any, Count, Positive};
use crate::batch::{Argument, Block, Family, Rank, Rule};
use crate::distributions::Gamma;
use crate::distributions::discrete::{DIRICHLET_MULTINOMIAL, dirichlet_multinomial};
use crate::distributions::univariate::{Scale, Slices};
use crate::error::{Number, Result, invalid};
use crate::random::fill_dirichlet;
use crate::simd::dispatch;
use crate::special::ln_multinomial;

const COUNTS: &[Argument] = &[Count.vector("counts")];

/// Parameter: `alpha`. Its sum is derived.
pub static DIRICHLET: Family = Family {
    name: "Dirichlet",
    parameters: &[Positive.vector("alpha")],
    derive: Some(Rule::new("total", &[], |block| block.map_joint(total)).even_improper()),
    rules: &[&[
        Rule::new("sample", &[], sample).giving(&[Rank::Vector]).costing(4),
        Rule::new("update", COUNTS, |block| block.map_joint(update)).making(|| &DIRICHLET),
        Rule::new("evidence", COUNTS, |block| evidence(block, |_| 0.0)).costing(40),
        Rule::new("evidence_observed", COUNTS, |block| evidence(block, ln_multinomial))
            .costing(150),
        Rule::new("predictive", &[Count.scalar("trials")], |block| block.map_joint(predictive))
            .making(|| &DIRICHLET_MULTINOMIAL),
        Rule::new("others", &[], |block| {
            block.map_joint(|[alpha], [out]| {
                others(alpha, out);
                Ok(())
            })
        })
        .giving(&[Rank::Vector]),
        Rule::new("cov", &[], |block| {
            block.map_joint(|[alpha], [cov]| {
                covariance(alpha, cov);
                Ok(())
            })
        })
        .giving(&[Rank::Matrix]),
        Rule::new("mode", &[], |block| block.map_joint(mode)).giving(&[Rank::Vector]),
        Rule::new("logpdf", &[Any.vector("x")], ln_density).costing(10),
    ]],
};

fn total([alpha]: [&[f64]; 1], [sum]: [&mut [f64]; 1]) -> Result<()> {
    sum[0] = alpha.iter().sum();
    match alpha.len() {
        1 => Err(invalid!("alpha must have an entry for each of at least two categories")),
        _ if sum[0] == f64::INFINITY => Err(invalid!("alpha must have a finite sum")),
        _ => Ok(()),
    }
}

fn update([alpha, _, counts]: [&[f64]; 3], [out]: [&mut [f64]; 1]) -> Result<()> {
    out.iter_mut()
        .zip(alpha.iter().zip(counts))
        .for_each(|(out, (alpha, count))| *out = alpha + count);
    Ok(())
}

fn evidence(block: &mut Block<'_>, ln_orders: impl Fn(&[f64]) -> f64) -> Result<()> {
    let (counts, width) = (block.flattened(2), block.dimension);
    for (k, ln_pmf) in
        dirichlet_multinomial::ln_pmf(&block.flattened(0), &counts, width).into_iter().enumerate()
    {
        block.outputs[0][k] = ln_pmf - ln_orders(&counts[k * width..][..width]);
    }
    Ok(())
}

fn predictive([alpha, _, trials]: [&[f64]; 3], [n, shapes]: [&mut [f64]; 2]) -> Result<()> {
    n.copy_from_slice(trials);
    shapes.copy_from_slice(alpha);
    Ok(())
}

/// For each category, the sum of the others' shapes. Subtracting from the total could lose it.
fn others(alpha: &[f64], out: &mut [f64]) {
    let (mut before, mut after, last) = (0.0, 0.0, alpha.len() - 1);
    for j in 0..=last {
        out[j] += before;
        out[last - j] += after;
        (before, after) = (before + alpha[j], after + alpha[last - j]);
    }
}

pub fn covariance(alpha: &[f64], cov: &mut [f64]) {
    let (total, mut rests) = (alpha.iter().sum::<f64>(), vec![0.0; alpha.len()]);
    others(alpha, &mut rests);
    for (i, row) in cov.chunks_mut(alpha.len()).enumerate() {
        for (j, entry) in row.iter_mut().enumerate() {
            *entry = (alpha[i] / total) * (if i == j { rests[j] } else { -alpha[j] } / total)
                / (total + 1.0);
        }
    }
}

fn mode([alpha]: [&[f64]; 1], [out]: [&mut [f64]; 1]) -> Result<()> {
    let total = if alpha.iter().all(|&alpha| alpha >= 1.0) {
        alpha.iter().map(|alpha| alpha - 1.0).sum()
    } else {
        f64::NAN
    };
    out.iter_mut().zip(alpha).for_each(|(out, alpha)| *out = (alpha - 1.0) / total);
    Ok(())
}

/// The shares are independent gamma variables, given that their sum is 1.
fn ln_density(block: &mut Block<'_>) -> Result<()> {
    let (totals, x, width) = (block.column(1), block.flattened(2), block.dimension);
    let rates: Vec<f64> =
        totals.iter().flat_map(|&total| std::iter::repeat_n(total, width)).collect();
    let parts = Gamma::densities([&block.flattened(0), &rates], &x, Scale::Log);
    let wholes = Gamma::densities([&totals, &totals], &vec![1.0; block.len], Scale::Log);
    for (k, (x, parts)) in x.chunks(width).zip(parts.chunks(width)).enumerate() {
        let sum: f64 = x.iter().sum();
        if (sum - 1.0).abs() > 1e-6 {
            return Err(
                block.locate(k, invalid!("x must sum to 1, but it sums to {}", Number(sum)))
            );
        }
        let is_impossible = parts.contains(&f64::NEG_INFINITY) && !sum.is_nan();
        block.outputs[0][k] =
            if is_impossible { f64::NEG_INFINITY } else { parts.iter().sum::<f64>() - wholes[k] };
    }
    Ok(())
}

fn sample(block: &mut Block<'_>) -> Result<()> {
    let (shapes, width) = (block.flattened(0), block.dimension);
    dispatch!(simd => fill_dirichlet(&mut block.stream(simd), &shapes, width, block.outputs[0]));
    Ok(())
}
