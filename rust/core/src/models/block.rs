//! Group terms whose effects are updated together, with the coefficients and the extra parameters.
//!
//! Nested terms share a block, since their factor has no fill. Large crossed terms take turns, which
//! mixes well because each turn moves the intercept too (Papaspiliopoulos, Roberts and Zanella 2020).

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMat;
use faer::sparse::linalg::cholesky::simplicial::{self, SymbolicSimplicialCholesky};

use super::model::Model;
use super::term::Term;
use crate::error::{Error, Result};

/// Crossed terms share a block if that takes no more multiplications than this, or two a row.
const CHEAP: usize = 100_000;

/// The entries of Z′WZ that join two of a block's terms.
struct Pair {
    terms: [usize; 2],
    /// Which combination of levels each row has. It is empty for a term with itself.
    cells: Vec<u32>,
    /// For each cell and pair of columns, its place among the entries, unless it is below the diagonal.
    slots: Vec<Option<usize>>,
}

/// Some terms, finest first. Its coordinates are their effects, and then the state's border.
pub struct Block {
    pub terms: Vec<usize>,
    /// The number of effects.
    pub size: usize,
    /// The places of the spreads that it updates.
    pub spreads: Vec<usize>,
    pairs: Vec<Pair>,
    /// The upper triangle of Z′WZ.
    pub pattern: SymbolicSparseColMat<usize>,
    pub symbolic: SymbolicSimplicialCholesky<usize>,
}

fn is_nested(fine: &Term, coarse: &Term) -> bool {
    let mut parents = vec![None; fine.levels];
    fine.codes
        .iter()
        .zip(&coarse.codes)
        .all(|(&own, parent)| *parents[own as usize].get_or_insert(parent) == parent)
}

impl Block {
    /// Blocks that cover every term. A coarse term may be in several.
    pub fn cover(model: &Model) -> Result<Vec<Self>> {
        let mut order: Vec<usize> = (0..model.terms.len()).collect();
        order.sort_by_key(|&term| std::cmp::Reverse(model.terms[term].levels));
        let mut chosen: Vec<Vec<usize>> = Vec::new();
        for (place, &leader) in order.iter().enumerate() {
            if chosen.iter().any(|terms| terms.contains(&leader)) {
                continue;
            }
            let (mut terms, mut size, mut crossed) =
                (vec![leader], model.terms[leader].effects.len(), 0);
            for &other in &order[place + 1..] {
                let (term, more) = (&model.terms[other], model.terms[other].effects.len());
                let nested = terms.iter().all(|&finer| is_nested(&model.terms[finer], term));
                let dense = if nested { crossed } else { crossed + more };
                if nested
                    || (dense * dense).saturating_mul(size + more) <= CHEAP.max(2 * model.rows)
                {
                    terms.push(other);
                    (size, crossed) = (size + more, dense);
                }
            }
            chosen.push(terms);
        }
        if chosen.is_empty() {
            chosen.push(Vec::new());
        }
        chosen.into_iter().map(|terms| Self::new(model, terms)).collect()
    }

    fn new(model: &Model, terms: Vec<usize>) -> Result<Self> {
        let mut starts = vec![0];
        terms.iter().for_each(|&term| {
            starts.push(starts[starts.len() - 1] + model.terms[term].effects.len())
        });
        // Each entry is (column, row, pair, place in the pair's slots).
        let (mut pairs, mut entries) = (Vec::new(), Vec::new());
        for (a, b) in (0..terms.len()).map(|a| (a, a)).chain(super::covariance::pairs(terms.len()))
        {
            let [left, right] = [a, b].map(|k| &model.terms[terms[k]]);
            let (levels, cells) = if a == b {
                ((0..left.levels as u32).map(|level| (level, level)).collect(), Vec::new())
            } else {
                combinations(left, right)
            };
            let count = left.width() * right.width();
            for (cell, &(first, second)) in levels.iter().enumerate() {
                for within in 0..count {
                    let row = starts[a] + first as usize * left.width() + within % left.width();
                    let column =
                        starts[b] + second as usize * right.width() + within / left.width();
                    entries.extend((row <= column).then_some((
                        column,
                        row,
                        pairs.len(),
                        cell * count + within,
                    )));
                }
            }
            pairs.push(Pair {
                terms: [terms[a], terms[b]],
                cells,
                slots: vec![None; levels.len() * count],
            });
        }
        entries.sort_unstable();
        let size = starts[terms.len()];
        let mut ends = vec![0; size + 1];
        for (slot, &(column, _, pair, place)) in entries.iter().enumerate() {
            (ends[column + 1], pairs[pair].slots[place]) = (slot + 1, Some(slot));
        }
        let rows = entries.iter().map(|entry| entry.1).collect();
        let pattern = SymbolicSparseColMat::new_checked(size, size, ends, None, rows);
        let mut scratch = MemBuffer::new(
            simplicial::factorize_simplicial_symbolic_cholesky_scratch::<usize>(size),
        );
        let (stack, mut tree, mut counts) =
            (MemStack::new(&mut scratch), vec![0; size], vec![0; size]);
        let tree = simplicial::prefactorize_symbolic_cholesky(
            &mut tree,
            &mut counts,
            pattern.as_ref(),
            stack,
        );
        let symbolic = simplicial::factorize_simplicial_symbolic_cholesky(
            pattern.as_ref(),
            tree,
            &counts,
            stack,
        )
        .map_err(|_| Error::TooLarge("the group terms need more memory than can be had".into()))?;
        let own = terms.iter().flat_map(|&term| model.terms[term].spreads.clone());
        let spreads = own.chain(model.sigma_prior.map(|_| model.start[1].len() - 1)).collect();
        Ok(Self { terms, size, spreads, pairs, pattern, symbolic })
    }

    /// The entries of Z′WZ, where W holds these weights.
    pub fn products(&self, model: &Model, weights: &[f64]) -> Vec<f64> {
        let mut entries = vec![0.0; self.pattern.row_idx().len()];
        for pair in &self.pairs {
            let [left, right] = pair.terms.map(|term| &model.terms[term]);
            let cells = if pair.cells.is_empty() { &left.codes } else { &pair.cells };
            let count = left.width() * right.width();
            for within in 0..count {
                let (i, j) = (within % left.width(), within / left.width());
                for (row, (&cell, weight)) in cells.iter().zip(weights).enumerate() {
                    if let Some(slot) = pair.slots[cell as usize * count + within] {
                        entries[slot] += weight * left.value(i, row) * right.value(j, row);
                    }
                }
            }
        }
        entries
    }

    /// Adds a precision matrix to the entries of each level of the block's `index`th term.
    #[inline(always)]
    pub fn add_precision(&self, index: usize, precision: &[f64], entries: &mut [f64]) {
        for (slot, value) in self.pairs[index].slots.iter().zip(precision.iter().cycle()) {
            if let &Some(slot) = slot {
                entries[slot] += value;
            }
        }
    }

    /// The ranges of the state that hold the block's coordinates, in their order.
    pub fn ranges(&self, model: &Model) -> Vec<std::ops::Range<usize>> {
        let effects = self.terms.iter().map(|&term| model.terms[term].effects.clone());
        effects.chain([model.border()]).collect()
    }
}

/// The combinations of two terms' levels that occur, and which of them each row has.
fn combinations(left: &Term, right: &Term) -> (Vec<(u32, u32)>, Vec<u32>) {
    let each = || left.codes.iter().copied().zip(right.codes.iter().copied());
    let mut levels: Vec<(u32, u32)> = each().collect();
    levels.sort_unstable();
    levels.dedup();
    let cells = each().map(|pair| levels.partition_point(|&other| other < pair) as u32).collect();
    (levels, cells)
}
