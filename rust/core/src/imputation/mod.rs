//! Multiple imputation by chained equations (van Buuren and Groothuis-Oudshoorn 2011).

mod linear;
mod matching;
mod multinomial;
mod rubin;
mod table;

use self::linear::Line;
use self::matching::Donors;
use self::multinomial::Classifier;
pub use self::rubin::pool;
use self::table::Table;
pub use self::table::Variable;
use crate::error::{Result, invalid};
use crate::random::{Key, Source};
use crate::{memory, parallel};

/// What fills a gap in a column of numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filler {
    /// An observed value, from a row with a like prediction. The results are those rows.
    Donor,
    /// A draw from the normal regression, as the linear model has it. The results are values.
    Normal,
}

/// For each variable, what fills its gaps in each of `count` imputations, shaped (imputation, gap).
pub fn impute(
    variables: &[Variable<'_>],
    filler: Filler,
    [count, sweeps]: [usize; 2],
    key: Key,
) -> Result<Vec<Vec<f64>>> {
    let start = Table::new(variables)?;
    let gaps: Vec<Vec<usize>> =
        variables.iter().map(|variable| variable.rows_where(f64::is_nan)).collect();
    let seen: Vec<Vec<usize>> =
        variables.iter().map(|variable| variable.rows_where(|value| !value.is_nan())).collect();
    memory::require(
        3.0 * count as f64 * gaps.iter().map(Vec::len).sum::<usize>() as f64,
        "so many imputations",
    )?;
    let mut order: Vec<usize> = (0..variables.len()).filter(|&j| !gaps[j].is_empty()).collect();
    order.sort_by_key(|&j| gaps[j].len());
    let pools: Vec<Option<Donors>> = (0..variables.len())
        .map(|j| {
            let is_matched =
                filler == Filler::Donor && variables[j].levels == 0 && !gaps[j].is_empty();
            is_matched.then(|| Donors::new(variables[j].values, seen[j].clone()))
        })
        .collect();
    let imputations = parallel::map(count, |index| {
        let (mut table, source) = (start.clone(), &mut Source::new(key.child(index as u64)));
        let mut classifiers: Vec<Option<Classifier>> = variables.iter().map(|_| None).collect();
        let mut results = vec![Vec::new(); variables.len()];
        for step in 0..sweeps * order.len() {
            // The first sweep uses only the variables that are complete by then.
            let (target, waiting) =
                (order[step % order.len()], order.get(step..).unwrap_or_default());
            let (variable, gaps, seen) = (&variables[target], &gaps[target], &seen[target]);
            let unused = table.columns_of(waiting.iter().chain([&target]));
            let mut donors = Vec::new();
            let values: Vec<f64> = if variable.levels > 0 {
                let classifier = classifiers[target]
                    .get_or_insert_with(|| Classifier::new(&table, variable, gaps, source));
                let chances = classifier.fit(&table, &unused, gaps)?;
                chances.iter().map(|chances| source.choose(chances) as f64).collect()
            } else {
                let line = Line::draw(&table, target, &unused, gaps, source);
                if let Some(pool) = &pools[target] {
                    donors = pool.draw(
                        (&line, &mut classifiers[target]),
                        gaps,
                        [table.column_of(target), &line.fitted(&table)],
                        source,
                    )?;
                    donors.iter().map(|&row| variable.values[row]).collect()
                } else {
                    line.means
                        .iter()
                        .map(|mean| table.restore(target, mean + line.sigma * source.normal()))
                        .collect()
                }
            };
            table.fill(target, gaps, &values);
            results[target] = match filler {
                Filler::Normal => values,
                Filler::Donor if variable.levels == 0 => {
                    donors.into_iter().map(|row| row as f64).collect()
                }
                Filler::Donor => {
                    let mut holders = vec![0; variable.levels];
                    seen.iter().for_each(|&row| holders[variable.values[row] as usize] = row);
                    values.iter().map(|&code| holders[code as usize] as f64).collect()
                }
            };
            parallel::report(step as f64 / (sweeps * order.len()) as f64)?;
        }
        Ok(results)
    })?;
    Ok((0..variables.len())
        .map(|j| imputations.iter().flat_map(|results| &results[j]).copied().collect())
        .collect())
}

/// Candidates for some rows of one complete variable, from its regression on the others, shaped
/// (candidate, row). Weighted by a model's likelihood, they agree with it (Bartlett et al. 2015).
pub fn propose(
    variables: &[Variable<'_>],
    target: usize,
    rows: &[usize],
    count: usize,
    key: Key,
) -> Result<Vec<f64>> {
    let (table, source) = (Table::new(variables)?, &mut Source::new(key));
    if target >= variables.len() || rows.iter().any(|&row| row >= table.rows()) {
        return Err(invalid!("the rows to propose for must be in the table"));
    }
    let (variable, unused) = (&variables[target], table.columns_of([&target]));
    let places = (0..count).flat_map(|_| 0..rows.len());
    if variable.levels > 0 {
        let chances = Classifier::new(&table, variable, &[], source).fit(&table, &unused, rows)?;
        return Ok(places.map(|k| source.choose(&chances[k]) as f64).collect());
    }
    // Resampled residuals keep a skewed variable's shape.
    let line = Line::draw(&table, target, &unused, &[], source);
    let (fitted, drawn, own) =
        (line.fitted(&table), table.predict(&line.drawn), table.column_of(target));
    let candidate = |k: usize| {
        let other = source.index(table.rows());
        table.restore(target, drawn[rows[k]] + line.inflation * (own[other] - fitted[other]))
    };
    Ok(places.map(candidate).collect())
}

/// For each row, a candidate whose chance is proportional to the exponential of its log weight.
pub fn choose(ln_weights: ndarray::ArrayView2<'_, f64>, key: Key) -> Vec<usize> {
    let mut source = Source::new(key);
    let pick = |own: ndarray::ArrayView1<'_, f64>| {
        let mut weights: Vec<f64> = own.iter().map(|weight| weight.max(f64::MIN)).collect();
        crate::linalg::ln_sum_exp(&mut weights);
        source.choose(&weights)
    };
    ln_weights.columns().into_iter().map(pick).collect()
}
