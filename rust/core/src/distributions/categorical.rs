//! Probabilities over a finite set of hypotheses, and Bayes' rule.
//!
//! Logarithms are kept beside the probabilities, so a hypothesis that underflows can recover.

use crate::batch::Domain::{Logarithm, NonNegative, Probability};
use crate::batch::{Block, Family, Rank, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::fill_uniform;
use crate::simd::dispatch;

/// Room for probabilities that were stored in single precision.
const SUM_TOLERANCE: f64 = 1e-6;

/// Parameters: `probs`, `log_probs`.
pub static CATEGORICAL: Family = Family {
    name: "Categorical",
    parameters: &[Probability.vector("probs"), Logarithm.vector("log_probs")],
    derive: Some(
        Rule::new("cumulative", &[], |block| block.map_joint(cumulate))
            .giving(&[Rank::Vector])
            .even_improper(),
    ),
    rules: &[&[
        Rule::new("from_probs", &[Probability.vector("probs")], |block| {
            block.map_joint(from_probs)
        })
        .constructing(|| &CATEGORICAL)
        .costing(8),
        Rule::new("update", &[NonNegative.vector("likelihood")], |block| update(block, f64::ln))
            .making(|| &CATEGORICAL)
            .costing(20),
        Rule::new("update_log", &[Logarithm.vector("log_likelihood")], |block| {
            update(block, |ln| ln)
        })
        .making(|| &CATEGORICAL)
        .costing(15),
        Rule::new("evidence", &[NonNegative.vector("likelihood")], |block| {
            evidence(block, f64::ln)
        })
        .costing(20),
        Rule::new("evidence_log", &[Logarithm.vector("log_likelihood")], |block| {
            evidence(block, |ln| ln)
        })
        .costing(15),
        Rule::new("sample", &[], sample).costing(3),
    ]],
};

fn cumulate([probs]: [&[f64]; 1], [totals]: [&mut [f64]; 1]) -> Result<()> {
    let mut sum = 0.0;
    for (total, prob) in totals.iter_mut().zip(probs) {
        sum += prob;
        *total = sum;
    }
    Ok(())
}

fn from_probs([given]: [&[f64]; 1], [probs, log_probs]: [&mut [f64]; 2]) -> Result<()> {
    let sum: f64 = given.iter().sum();
    if (sum - 1.0).abs() > SUM_TOLERANCE {
        return Err(invalid!("probs must sum to 1, but they sum to {}", Number(sum))
            .remedy("divide them by their sum"));
    }
    // A sum that is off by rounding alone leaves the user's numbers as they were typed.
    let divisor = if (sum - 1.0).abs() <= f64::EPSILON * given.len() as f64 { 1.0 } else { sum };
    for ((prob, log_prob), given) in probs.iter_mut().zip(log_probs).zip(given) {
        *prob = given / divisor;
        *log_prob = prob.ln();
    }
    Ok(())
}

/// Sets the posterior and its logarithms, and returns the log evidence.
fn bayes(
    prior: &[f64],
    ln_likelihood: impl Iterator<Item = f64>,
    probs: &mut [f64],
    logs: &mut [f64],
) -> f64 {
    // Taking out the largest likelihood first keeps a vast common term from swamping the prior.
    logs.iter_mut().zip(ln_likelihood).for_each(|(log, ln)| *log = ln);
    let possible = logs.iter().zip(prior).filter(|(_, prior)| prior.is_finite());
    let common = possible.fold(f64::NEG_INFINITY, |most, (&ln, _)| most.max(ln));
    if common == f64::NEG_INFINITY {
        return common;
    }
    logs.iter_mut().zip(prior).for_each(|(log, prior)| *log = (*log - common).min(0.0) + prior);
    let peak = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    probs.iter_mut().zip(&*logs).for_each(|(prob, log)| *prob = (log - peak).exp());
    let sum: f64 = probs.iter().sum();
    let ln_sum = sum.ln();
    for (prob, log) in probs.iter_mut().zip(logs) {
        (*prob, *log) = (*prob / sum, *log - peak - ln_sum);
    }
    common + peak + ln_sum
}

fn update(block: &mut Block<'_>, to_ln: impl Fn(f64) -> f64) -> Result<()> {
    block.map_joint(|[_, prior, _, likelihood], [probs, logs]| {
        if bayes(prior, likelihood.iter().map(|&value| to_ln(value)), probs, logs)
            == f64::NEG_INFINITY
        {
            let error =
                invalid!("the likelihood is zero for every hypothesis that the prior allows");
            return Err(error.remedy("pass log_likelihood= if it has underflowed"));
        }
        Ok(())
    })
}

fn evidence(block: &mut Block<'_>, to_ln: impl Fn(f64) -> f64) -> Result<()> {
    let (mut probs, mut logs) = (vec![0.0; block.dimension], vec![0.0; block.dimension]);
    block.map_joint(|[_, prior, _, likelihood], [out]| {
        out[0] = bayes(prior, likelihood.iter().map(|&value| to_ln(value)), &mut probs, &mut logs);
        Ok(())
    })
}

fn sample(block: &mut Block<'_>) -> Result<()> {
    dispatch!(simd => fill_uniform(&mut block.stream(simd), block.outputs[0]));
    let totals = block.elements(2);
    for (element, draw) in block.outputs[0].iter_mut().enumerate() {
        let totals = totals.get(element);
        let level = *draw * totals[totals.len() - 1];
        *draw = totals.partition_point(|&total| total < level) as f64;
    }
    Ok(())
}
