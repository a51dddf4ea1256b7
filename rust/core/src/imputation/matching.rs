//! Predictive mean matching (Little 1988), which fills a gap only with a value that was observed.

use crate::diagnostics::Sorted;
use crate::random::{Source, mix};

/// The number of closest rows among which a donor is drawn.
const NEIGHBOURS: usize = 5;

/// For each gap's predicted mean, one of the `seen` rows whose `fitted` mean is close.
pub fn donors(fitted: &[f64], seen: &[usize], means: &[f64], source: &mut Source) -> Vec<usize> {
    // Rows that are alike must tie, whatever order their products were summed in.
    let rounded: Vec<f64> = seen.iter().map(|&row| (fitted[row] + 4096.0) - 4096.0).collect();
    let (Sorted(pool), Sorted(wanted)) = (Sorted::new(&rounded), Sorted::new(means));
    let (count, salt) = (NEIGHBOURS.min(pool.len()), source.uniform().to_bits());
    let (mut first, mut donors) = (0, vec![0; means.len()]);
    for (mean, gap) in wanted {
        while pool.get(first + count).is_some_and(|next| next.0 - mean <= mean - pool[first].0) {
            first += 1;
        }
        let mut place = first + source.index(count);
        let own = pool[place].0;
        let ties = |other: usize| pool.get(other).is_some_and(|other| other.0 == own);
        if ties(place + 1) || ties(place.wrapping_sub(1)) {
            // All tied rows are equally close. The hash resamples them once for all the gaps, which
            // carries the uncertainty about their distribution (Rubin and Schenker 1986).
            let start = pool.partition_point(|other| other.0 < own);
            let length = pool.partition_point(|other| other.0 <= own) - start;
            place = start
                + (mix(salt ^ (start + source.index(length)) as u64) % length as u64) as usize;
        }
        donors[gap as usize] = seen[pool[place].1 as usize];
    }
    donors
}
