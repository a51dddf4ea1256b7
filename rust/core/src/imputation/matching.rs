//! Fills a gap in a column of numbers, only with a value that was observed.
//!
//! The values are cut into classes: each *common* one, such as a zero or a point of a rating scale,
//! and each run of others between them. A multinomial logit on the predicted mean chooses a gap's
//! class. Within a run, the gap gets its own prediction plus a neighbour's residual (Schenker and
//! Taylor 1996), moved to the nearest observed value. Plain predictive mean matching would reuse a
//! few poor matches where gaps lie beyond most observed rows, and be biased there.

use super::linear::Line;
use super::multinomial::Classifier;
use super::table::{Table, Variable};
use crate::diagnostics::Sorted;
use crate::error::Result;
use crate::random::Source;

/// A value is common if it is repeated in at least this share of the observed rows.
const COMMON: f64 = 0.1;

/// The observed rows of one variable.
pub struct Donors {
    /// The rows of each class, in the order of their values.
    classes: Vec<Vec<usize>>,
    /// Each row's class.
    codes: Vec<f64>,
}

impl Donors {
    pub fn new(values: &[f64], mut seen: Vec<usize>) -> Self {
        seen.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let least = (COMMON * seen.len() as f64).max(2.0);
        let alike: Vec<&[usize]> = seen.chunk_by(|&a, &b| values[a] == values[b]).collect();
        let classes: Vec<Vec<usize>> = alike
            .chunk_by(|a, b| (a.len().max(b.len()) as f64) < least)
            .map(<[_]>::concat)
            .collect();
        let mut codes = vec![0.0; values.len()];
        for (code, rows) in classes.iter().enumerate() {
            rows.iter().for_each(|&row| codes[row] = code as f64);
        }
        Self { classes, codes }
    }

    /// A row for each gap, given every row's value and fitted mean in the line's units.
    pub fn draw(
        &self,
        (line, classifier): (&Line, &mut Option<Classifier>),
        gaps: &[usize],
        [values, fitted]: [&[f64]; 2],
        source: &mut Source,
    ) -> Result<Vec<usize>> {
        let mut codes = vec![0; gaps.len()];
        if self.classes.len() > 1 {
            let mut means = fitted.to_vec();
            gaps.iter().zip(&line.means).for_each(|(&row, &mean)| means[row] = mean);
            let table = Table::new(&[Variable { values: &means, levels: 0 }])?;
            let classes = Variable { values: &self.codes, levels: self.classes.len() };
            let chances = classifier
                .get_or_insert_with(|| Classifier::new(&table, &classes, gaps, source))
                .fit(&table, &[false; 2], gaps)?;
            codes = chances.iter().map(|chances| source.choose(chances)).collect();
        }
        let mut donors: Vec<usize> = codes.iter().map(|&code| self.classes[code][0]).collect();
        for (code, rows) in self.classes.iter().enumerate() {
            if values[rows[0]] == values[rows[rows.len() - 1]] {
                continue;
            }
            let (open, means): (Vec<usize>, Vec<f64>) = line
                .means
                .iter()
                .copied()
                .enumerate()
                .filter(|&(gap, _)| codes[gap] == code)
                .unzip();
            let sorted: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
            for ((gap, mean), row) in
                open.into_iter().zip(&means).zip(neighbours(rows, fitted, &means, source))
            {
                let wanted = mean + line.inflation * (values[row] - fitted[row]);
                let above = sorted.partition_point(|&value| value < wanted).min(sorted.len() - 1);
                let is_below = above > 0 && wanted - sorted[above - 1] < sorted[above] - wanted;
                donors[gap] = rows[above - usize::from(is_below)];
            }
        }
        Ok(donors)
    }
}

/// For each mean, one of the 3√n among n rows whose `fitted` means are closest.
fn neighbours(rows: &[usize], fitted: &[f64], means: &[f64], source: &mut Source) -> Vec<usize> {
    if means.is_empty() {
        return Vec::new();
    }
    // Rows that are alike must tie, whatever order their products were summed in.
    let rounded: Vec<f64> = rows.iter().map(|&row| (fitted[row] + 4096.0) - 4096.0).collect();
    let (Sorted(pool), Sorted(wanted)) = (Sorted::new(&rounded), Sorted::new(means));
    let count = pool.len().min(3 * pool.len().isqrt());
    let (mut first, mut chosen) = (0, vec![0; means.len()]);
    for (mean, gap) in wanted {
        while pool.get(first + count).is_some_and(|next| next.0 - mean <= mean - pool[first].0) {
            first += 1;
        }
        let mut place = first + source.index(count);
        let own = pool[place].0;
        let ties = |other: usize| pool.get(other).is_some_and(|other| other.0 == own);
        if ties(place + 1) || ties(place.wrapping_sub(1)) {
            // All tied rows are equally close.
            let start = pool.partition_point(|other| other.0 < own);
            place = start + source.index(pool.partition_point(|other| other.0 <= own) - start);
        }
        chosen[gap as usize] = rows[pool[place].1 as usize];
    }
    chosen
}
