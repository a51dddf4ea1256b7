//! Sums the weighted cross products of the columns \[1, X, y\] over some rows.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par, Side};

use super::design::{Data, PANEL, Selection};
use super::statistics::Statistics;
use crate::error::Result;
use crate::linalg::{Double, dot, invert_upper};
use crate::parallel;
use crate::random::mix;
use crate::simd::{Lanes, Simd, dispatch, prefetch, simd};

/// Columns are padded to a multiple of this, which every width of lanes divides.
const ALIGNMENT: usize = 16;
/// Plain sums keep about 13 digits while no column's variance inflation factor passes this.
const MAX_INFLATION: f64 = 1e3;

/// Up to this many columns, a general matrix product spends half its time outside the triangle.
const NARROW: usize = 100;

/// How to sum.
#[derive(Clone, Copy)]
pub enum Precision<'a> {
    /// In doubles, after taking this origin from each column.
    Plain(&'a [f64]),
    /// With every product and sum carried to about 30 digits.
    Extended,
}

/// Some rows of \[1, X, y\], each times the root of its weight.
struct Panel {
    /// The columns start at `offset`, the first cache line's boundary.
    values: Vec<f64>,
    offset: usize,
    stride: usize,
    /// The rows in use, rounded up with zeros.
    height: usize,
}

impl Panel {
    fn new(data: &Data<'_>, rows: usize) -> Self {
        // The extra cache line keeps the columns from competing for one set of the cache.
        let stride = rows.min(PANEL).next_multiple_of(ALIGNMENT) + 8;
        let mut values = vec![0.0; (data.design.width() + 2) * stride + 8];
        let offset = values.as_ptr().align_offset(64).min(8);
        values.truncate(values.len() - 8 + offset);
        Self { values, offset, stride, height: 0 }
    }

    fn column(&self, index: usize) -> &[f64] {
        &self.values[self.offset + index * self.stride..][..self.height]
    }
}

/// The next panel's source, which is fetched a cache line at a time while this one is multiplied.
struct Lookahead<'a> {
    runs: Vec<&'a [f64]>,
    run: &'a [f64],
}

impl<'a> Lookahead<'a> {
    /// A value from each of up to so many further lines.
    #[inline(always)]
    fn take(&mut self, lines: usize) -> impl Iterator<Item = &'a f64> + use<'a> {
        if self.run.is_empty() {
            self.run = self.runs.pop().unwrap_or_default();
        }
        self.run.split_off(..self.run.len().min(8 * lines)).unwrap_or_default().iter().step_by(8)
    }
}

/// Loads a panel, and adds to the statistics all but the cross products.
#[simd]
fn load<S: Simd>(
    simd: S,
    data: &Data<'_>,
    rows: &Selection<'_>,
    precision: Precision<'_>,
    panel: &mut Panel,
    sums: &mut Statistics,
) {
    let (count, stride) = (rows.len(), panel.stride);
    panel.height = count.next_multiple_of(ALIGNMENT);
    let (roots, rest) = panel.values[panel.offset..].split_at_mut(stride);
    let (predictors, response) = rest.split_at_mut(data.design.width() * stride);
    data.design.write(rows, predictors, stride);
    rows.copy(data.response, response);
    sums.rows += count as u64;
    for value in &response[..count] {
        // Adding zero makes −0 and 0 alike, and the offset gives 0 a hash that is not 0.
        sums.fingerprint = sums.fingerprint.wrapping_add(mix((value + 0.0).to_bits() ^ 1));
    }
    roots[..count].fill(1.0);
    roots[count..].fill(0.0);
    if let Some(weights) = data.weights {
        rows.copy(weights, roots);
        let mut logs = Lanes::splat(simd, 0.0);
        for row in roots[..count].chunks_mut(Lanes::<S>::LEN) {
            let weights = Lanes::load_or(simd, row, 1.0);
            logs += weights.ln();
            weights.sqrt().store(row);
        }
        sums.ln_weights += logs.sum();
    }
    for (index, column) in rest.chunks_mut(stride).enumerate() {
        column[count..].fill(0.0);
        let origin =
            if let Precision::Plain(origins) = precision { origins[index + 1] } else { 0.0 };
        if origin != 0.0 || data.weights.is_some() {
            for (value, root) in column[..count].iter_mut().zip(&*roots) {
                *value = (*value - origin) * root;
            }
        }
    }
}

/// The statistics of some rows. Plain sums are left about their origin: see [`move_origin`].
pub fn sum(data: &Data<'_>, rows: &Selection<'_>, precision: Precision<'_>) -> Result<Statistics> {
    let mut sums = Statistics::empty(data.design.width());
    let (side, mut panel) = (sums.side(), Panel::new(data, rows.len()));
    let mut plain = Mat::zeros(0, 0);
    for first in (0..rows.len()).step_by(PANEL) {
        dispatch!(simd => load(simd, data, &rows.part(first, PANEL), precision, &mut panel, &mut sums));
        let next = &mut Lookahead {
            runs: data.design.sources(&rows.part(first + PANEL, PANEL)),
            run: &[],
        };
        if let Precision::Extended = precision {
            dispatch!(simd => add_extended(simd, &panel, next, side, &mut sums.products));
        } else if side <= NARROW {
            dispatch!(simd => add_narrow(simd, &panel, next, side, &mut sums.products));
        } else {
            plain.resize_with(side, side, |_, _| 0.0);
            let values = MatRef::from_column_major_slice_with_stride(
                &panel.values[panel.offset..],
                panel.height,
                side,
                panel.stride,
            );
            let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
            matmul(
                &mut plain,
                upper,
                Accum::Replace,
                values.transpose(),
                full,
                values,
                full,
                1.0,
                Par::Seq,
            );
            dispatch!(simd => add_plain(simd, &plain, &mut sums.products));
        }
        if first + PANEL < rows.len() {
            parallel::checkpoint()?;
        }
    }
    Ok(sums)
}

/// Adds plain sums, a tile of columns at a time. Tiles that overhang the triangle repeat a column.
#[simd]
fn add_narrow<S: Simd>(
    simd: S,
    panel: &Panel,
    next: &mut Lookahead<'_>,
    side: usize,
    products: &mut [Double],
) {
    const TILE: usize = 3;
    let width = Lanes::<S>::LEN;
    for right in (0..side).step_by(TILE) {
        for left in (0..=right).step_by(TILE) {
            let mut columns = [[panel.column(0); TILE]; 2];
            for (own, first) in columns.iter_mut().zip([left, right]) {
                for (k, column) in own.iter_mut().enumerate() {
                    *column = panel.column((first + k).min(side - 1));
                }
            }
            let mut sums = [[Lanes::splat(simd, 0.0); TILE]; TILE];
            let mut ahead = next.take(panel.height / width);
            for start in (0..panel.height).step_by(width) {
                ahead.next().inspect(|&value| prefetch(value));
                for (sums, b) in sums.iter_mut().zip(columns[1]) {
                    let b = Lanes::load(simd, &b[start..start + width]);
                    for (sum, a) in sums.iter_mut().zip(columns[0]) {
                        *sum = Lanes::load(simd, &a[start..start + width]).mul_add(b, *sum);
                    }
                }
            }
            for (j, sums) in (right..side).zip(sums) {
                for (i, sum) in (left..=j).zip(sums) {
                    products[Statistics::place(i, j)] += sum.sum().into();
                }
            }
        }
    }
}

#[simd]
fn add_plain<S: Simd>(_: S, plain: &Mat<f64>, mut products: &mut [Double]) {
    for j in 0..plain.ncols() {
        let totals = products.split_off_mut(..=j).unwrap_or_default();
        for (total, &entry) in totals.iter_mut().zip(plain.col_as_slice(j)) {
            *total += entry.into();
        }
    }
}

#[simd]
fn add_extended<S: Simd>(
    simd: S,
    panel: &Panel,
    next: &mut Lookahead<'_>,
    side: usize,
    mut products: &mut [Double],
) {
    let mut norms = Vec::with_capacity(side);
    for j in 0..side {
        norms.push(dot(simd, panel.column(j), panel.column(j)).sqrt());
        let totals = products.split_off_mut(..=j).unwrap_or_default();
        let (tiles, rest) = totals.as_chunks_mut::<4>();
        for (index, tile) in tiles.iter_mut().enumerate() {
            add_tile(simd, panel, next, &norms, j, 4 * index, tile);
        }
        for (index, total) in (4 * tiles.len()..).zip(rest) {
            add_tile(simd, panel, next, &norms, j, index, std::array::from_mut(total));
        }
    }
}

/// Adds the products of column `j` with `N` columns from `first`.
///
/// Each sum starts from a bias that no partial sum can halve or double. The change that a fused
/// product makes to it is then exact, and a second fused product recovers what was rounded off.
#[inline(always)]
fn add_tile<S: Simd, const N: usize>(
    simd: S,
    panel: &Panel,
    next: &mut Lookahead<'_>,
    norms: &[f64],
    j: usize,
    first: usize,
    totals: &mut [Double; N],
) {
    let shared = panel.column(j);
    let (mut biases, mut others) = ([Lanes::splat(simd, 0.0); N], [shared; N]);
    let mut lows = biases;
    for k in 0..N {
        biases[k] = Lanes::splat(simd, 4.0 * norms[j] * norms[first + k]);
        others[k] = panel.column(first + k);
    }
    let (mut highs, width) = (biases, Lanes::<S>::LEN);
    let mut ahead = next.take(panel.height / width);
    for start in (0..panel.height).step_by(width) {
        ahead.next().inspect(|&value| prefetch(value));
        let a = Lanes::load(simd, &shared[start..start + width]);
        for k in 0..N {
            let b = Lanes::load(simd, &others[k][start..start + width]);
            let high = a.fused(b, highs[k]);
            lows[k] += a.fused(b, highs[k] - high);
            highs[k] = high;
        }
    }
    for k in 0..N {
        totals[k] += Double::sum((highs[k] - biases[k]).sum(), lows[k].sum());
    }
}

/// The mean of each column over the first panel. It is exact for a column that is constant.
pub fn origins(data: &Data<'_>, rows: &Selection<'_>) -> Vec<f64> {
    let (rows, mut panel) = (rows.part(0, PANEL), Panel::new(data, rows.len()));
    let (unweighted, mut unused) = (Data { weights: None, ..data.clone() }, Statistics::empty(0));
    dispatch!(simd => load(simd, &unweighted, &rows, Precision::Extended, &mut panel, &mut unused));
    let mean = |column: &[f64]| {
        column[0]
            + column[..rows.len()].iter().map(|x| x - column[0]).sum::<f64>() / rows.len() as f64
    };
    (0..data.design.width() + 2).map(|j| mean(panel.column(j))).collect()
}

/// Whether plain sums about an origin are well enough conditioned to keep their digits.
pub fn is_well_conditioned(sums: &Statistics) -> bool {
    let varying: Vec<usize> =
        (0..sums.side()).filter(|&j| sums.product(j, j).high != 0.0).collect();
    let norms: Vec<f64> = varying.iter().map(|&j| sums.product(j, j).high.sqrt()).collect();
    let side = varying.len();
    let cosines = Mat::from_fn(side, side, |i, j| {
        sums.product(varying[i], varying[j]).high / norms[i] / norms[j]
    });
    cosines.llt(Side::Lower).is_ok_and(|factor| {
        invert_upper(factor.L().transpose())
            .row_iter()
            .all(|row| row.squared_norm_l2() < MAX_INFLATION)
    })
}

/// Turns sums about an origin into sums about zero.
pub fn move_origin(sums: &mut Statistics, origins: &[f64]) {
    let totals: Vec<Double> = (0..sums.side()).map(|j| sums.product(0, j)).collect();
    let origin = |j: usize| Double::from(if j == 0 { 0.0 } else { origins[j] });
    let pairs = (0..totals.len()).flat_map(|j| (0..=j).map(move |i| (i, j)));
    for (product, (i, j)) in sums.products.iter_mut().zip(pairs) {
        *product += origin(i) * totals[j] + origin(j) * (totals[i] + origin(i) * totals[0]);
    }
}
