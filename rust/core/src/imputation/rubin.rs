//! Rubin's rules, with the degrees of freedom of Barnard and Rubin 1999.

use ndarray::ArrayView2;

use crate::batch::Domain;
use crate::diagnostics::moments;
use crate::error::{Number, Result, invalid};

/// Degrees of freedom that stand for infinitely many, as no double can tell them apart.
const UNLIMITED: f64 = 1e30;

/// For each column: the estimate, its standard error, its degrees of freedom, and the share of its
/// variance that is due to the gaps. Each row is an imputation, with `df` for complete data.
pub fn pool(
    estimates: ArrayView2<'_, f64>,
    variances: ArrayView2<'_, f64>,
    df: f64,
) -> Result<Vec<[f64; 4]>> {
    let count = estimates.nrows() as f64;
    if count < 2.0 || estimates.dim() != variances.dim() {
        return Err(invalid!(
            "pooling needs an estimate and a variance from each of at least 2 imputations"
        ));
    }
    if df.is_nan() || df <= 0.0 {
        return Err(invalid!("df must be positive, but it is {}", Number(df)));
    }
    for (name, values, domain) in [
        ("estimates", estimates.view(), Domain::Real),
        ("variances", variances.view(), Domain::NonNegative),
    ] {
        let flat: Vec<f64> = values.iter().copied().collect();
        if let Some(index) = domain.first_outside(&flat) {
            return Err(domain.refusal(name, flat[index]).at(index, values.shape()));
        }
    }
    let pooled =
        estimates.columns().into_iter().zip(variances.columns()).map(|(estimates, variances)| {
            let [mean, between] = moments(&estimates.to_vec());
            let (missing, within) = ((1.0 + 1.0 / count) * between, variances.sum() / count);
            let share = if missing > 0.0 { missing / (missing + within) } else { 0.0 };
            let observed = df * (1.0 - 2.0 / (df + 3.0)) * (1.0 - share).max(f64::EPSILON);
            let freedom = 1.0 / (share * share / (count - 1.0) + 1.0 / observed);
            [mean, (missing + within).sqrt(), freedom.min(UNLIMITED), share]
        });
    Ok(pooled.collect())
}
