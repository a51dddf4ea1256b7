//! Wishart and inverse Wishart variates, by Bartlett's decomposition.

use faer::{Mat, MatRef};

use super::matrix::{square, square_mut, store_symmetric};
use crate::batch::Elements;
use crate::random::{Stream, fill_gamma, fill_normal};
use crate::simd::{Lanes, Simd, simd};

/// Up to this side, draws run across lanes. Larger matrices fill the lanes by themselves.
const SMALL_SIDE: usize = 32;

/// Draws CC′, where C is LA or LA⁻¹ for Bartlett's triangular A. `factors` gets each C, if given.
#[simd]
pub fn fill<S: Simd>(
    stream: &mut Stream<S>,
    df: &[f64],
    roots: &Elements<'_>,
    inverse: bool,
    out: &mut [f64],
    mut factors: Option<&mut [f64]>,
) {
    let (simd, count, side) = (stream.simd(), df.len(), roots.get(0).len().isqrt());
    let (area, place) = (side * side, |i: usize, j: usize| i * (i + 1) / 2 + j);
    // A column for each entry of A's lower triangle, with a row for each draw.
    let mut bartlett = vec![0.0; place(side, 0) * count];
    for i in 0..side {
        let (normals, diagonal) =
            bartlett[place(i, 0) * count..place(i + 1, 0) * count].split_at_mut(i * count);
        let lost = if inverse { side - 1 - i } else { i } as f64;
        fill_normal(stream, normals);
        fill_gamma(stream, &df.iter().map(|df| 0.5 * (df - lost)).collect::<Vec<_>>(), diagonal);
        for entry in diagonal {
            *entry = (2.0 * *entry).max(f64::MIN_POSITIVE).sqrt();
        }
    }
    if side > SMALL_SIDE {
        for (k, out) in out.chunks_mut(area).enumerate() {
            let (a, root) = (
                Mat::from_fn(side, side, |i, j| {
                    if j <= i { bartlett[place(i, j) * count + k] } else { 0.0 }
                }),
                square(roots.get(k)),
            );
            let factor = large_factor(root, a, inverse);
            store_symmetric((&factor * factor.transpose()).as_ref(), out);
            factors.iter_mut().for_each(|factors| {
                square_mut(&mut factors[k * area..][..area]).copy_from(&factor)
            });
        }
        return;
    }

    let (width, zero) = (Lanes::<S>::LEN, Lanes::splat(simd, 0.0));
    let (mut factor, mut buffer) = (vec![zero; place(side, 0)], vec![0.0; width]);
    for start in (0..count).step_by(width) {
        let buffer = &mut buffer[..width.min(count - start)];
        let shared =
            (1..buffer.len()).all(|lane| std::ptr::eq(roots.get(start + lane), roots.get(start)));
        for i in 0..side {
            let row = &mut factor[place(i, 0)..place(i + 1, 0)];
            for (j, entry) in row.iter_mut().enumerate() {
                let own = if shared { 1 } else { buffer.len() };
                (0..own).for_each(|lane| buffer[lane] = roots.get(start + lane)[i * side + j]);
                *entry = Lanes::load(simd, &buffer[..own]);
            }
            for step in 0..=i {
                // In place: a product needs later entries as they were, and a solve needs them done.
                let (j, mut later) = (if inverse { i - step } else { step }, zero);
                for (m, entry) in row.iter().enumerate().skip(j + 1) {
                    later = entry.mul_add(
                        Lanes::load(simd, &bartlett[place(m, j) * count..][start..count]),
                        later,
                    );
                }
                let pivot = Lanes::load(simd, &bartlett[place(j, j) * count..][start..count]);
                row[j] =
                    if inverse { (row[j] - later) / pivot } else { row[j].mul_add(pivot, later) };
            }
            for j in 0..=i {
                let mut sum = zero;
                for m in 0..=j {
                    sum = factor[place(i, m)].mul_add(factor[place(j, m)], sum);
                }
                sum.store(buffer);
                for (draw, &value) in out[start * area..].chunks_mut(area).zip(&*buffer) {
                    (draw[i * side + j], draw[j * side + i]) = (value, value);
                }
                if let Some(factors) = &mut factors {
                    factor[place(i, j)].store(buffer);
                    factors[start * area..]
                        .chunks_mut(area)
                        .zip(&*buffer)
                        .for_each(|(draw, &value)| draw[i * side + j] = value);
                }
            }
        }
    }
}

fn large_factor(root: MatRef<'_, f64>, bartlett: Mat<f64>, inverse: bool) -> Mat<f64> {
    if !inverse {
        return root * bartlett;
    }
    let mut factor = root.to_owned();
    bartlett.transpose().solve_upper_triangular_in_place(factor.as_mut().transpose_mut());
    factor
}
