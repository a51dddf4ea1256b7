//! Fills a gap only with a value that was observed, from rows whose predictions are like its own.
//!
//! Predictive mean matching (Little 1988) decides whether a gap gets a *common* value, such as a
//! zero or a point of a rating scale. Where gaps lie beyond most observed rows, it would reuse a few
//! poor matches, and intervals would be too narrow. So any other value is the gap's own prediction
//! plus a neighbour's residual (Schenker and Taylor 1996), moved to the nearest that was observed.

use super::linear::Line;
use crate::diagnostics::Sorted;
use crate::random::{Source, mix};

/// The number of closest rows among which a match is drawn.
const NEIGHBOURS: usize = 5;
/// A value is common if it is repeated in at least this share of the observed rows.
const COMMON: f64 = 0.05;

/// The observed rows of one variable.
pub struct Donors {
    seen: Vec<usize>,
    /// Those whose values are not common, in the order of their values.
    rare: Vec<usize>,
    is_common: Vec<bool>,
}

impl Donors {
    pub fn new(values: &[f64], mut seen: Vec<usize>) -> Self {
        seen.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let (mut rare, mut is_common) = (Vec::new(), vec![false; values.len()]);
        for alike in seen.chunk_by(|&a, &b| values[a] == values[b]) {
            if alike.len() > 1 && alike.len() as f64 >= COMMON * seen.len() as f64 {
                alike.iter().for_each(|&row| is_common[row] = true);
            } else {
                rare.extend(alike);
            }
        }
        Self { seen, rare, is_common }
    }

    /// A row for each gap, given every row's value and fitted mean in the line's units.
    pub fn draw(
        &self,
        line: &Line,
        [values, fitted]: [&[f64]; 2],
        source: &mut Source,
    ) -> Vec<usize> {
        let (mut donors, mut open) =
            (vec![0; line.means.len()], Vec::from_iter(0..line.means.len()));
        if self.rare.len() < self.seen.len() {
            // The hash resamples tied rows once for all the gaps, which carries the uncertainty
            // about their distribution (Rubin and Schenker 1986).
            let salt = source.uniform().to_bits();
            let resample = |place: usize| mix(salt ^ place as u64) as usize;
            donors = neighbours(fitted, &self.seen, &line.means, NEIGHBOURS, resample, source);
            open.retain(|&gap| !self.is_common[donors[gap]]);
        }
        if open.is_empty() {
            return donors;
        }
        let means: Vec<f64> = open.iter().map(|&gap| line.means[gap]).collect();
        let lenders = neighbours(
            fitted,
            &self.rare,
            &means,
            3 * self.rare.len().isqrt(),
            |place| place,
            source,
        );
        let sorted: Vec<f64> = self.rare.iter().map(|&row| values[row]).collect();
        for ((gap, mean), row) in open.into_iter().zip(means).zip(lenders) {
            let wanted = mean + line.inflation * (values[row] - fitted[row]);
            let above = sorted.partition_point(|&value| value < wanted).min(sorted.len() - 1);
            let is_below = above > 0 && wanted - sorted[above - 1] < sorted[above] - wanted;
            donors[gap] = self.rare[above - usize::from(is_below)];
        }
        donors
    }
}

/// For each mean, one of the `count` among some rows whose `fitted` means are closest.
///
/// Tied rows are equally close. `resample` maps the place that is drawn among them to another.
fn neighbours(
    fitted: &[f64],
    rows: &[usize],
    means: &[f64],
    count: usize,
    resample: impl Fn(usize) -> usize,
    source: &mut Source,
) -> Vec<usize> {
    // Rows that are alike must tie, whatever order their products were summed in.
    let rounded: Vec<f64> = rows.iter().map(|&row| (fitted[row] + 4096.0) - 4096.0).collect();
    let (Sorted(pool), Sorted(wanted)) = (Sorted::new(&rounded), Sorted::new(means));
    let (count, mut first, mut chosen) = (count.min(pool.len()), 0, vec![0; means.len()]);
    for (mean, gap) in wanted {
        while pool.get(first + count).is_some_and(|next| next.0 - mean <= mean - pool[first].0) {
            first += 1;
        }
        let mut place = first + source.index(count);
        let own = pool[place].0;
        let ties = |other: usize| pool.get(other).is_some_and(|other| other.0 == own);
        if ties(place + 1) || ties(place.wrapping_sub(1)) {
            let start = pool.partition_point(|other| other.0 < own);
            let length = pool.partition_point(|other| other.0 <= own) - start;
            place = start + resample(start + source.index(length)) % length;
        }
        chosen[gap as usize] = rows[pool[place].1 as usize];
    }
    chosen
}
