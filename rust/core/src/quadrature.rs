//! Gauss–Lobatto quadrature, on given panels or adaptively over the whole line.
//!
//! The nodes include each panel's ends, so a step or a slope cannot hide between two panels.

use std::sync::LazyLock;

use crate::linalg::exp_each;
use crate::simd::dispatch;

/// The nodes in a panel, which fill the widest lanes.
pub const NODES: usize = 16;
/// Far more panels than any integrand here needs. Reaching it gives NaN, which becomes an error.
const MAX_PANELS: usize = 4000;

/// The two ends of an interval.
pub type Panel = [f64; 2];

/// The rule on \[0, 1\].
struct Rule {
    nodes: [f64; NODES],
    weights: [f64; NODES],
    /// The weights that give the integrand's Legendre coefficients of degrees 8, 9, 14 and 15.
    probes: [[f64; NODES]; 4],
}

fn legendre(x: f64) -> [f64; NODES] {
    let mut values = [1.0; NODES];
    values[1] = x;
    for n in 2..NODES {
        values[n] =
            ((2 * n - 1) as f64 * x * values[n - 1] - (n - 1) as f64 * values[n - 2]) / n as f64;
    }
    values
}

/// The nodes are the roots of xPₙ − Pₙ₋₁, whose derivative is (n + 1)Pₙ, for n = 15.
static RULE: LazyLock<Rule> = LazyLock::new(|| {
    const LAST: usize = NODES - 1;
    let newton = |x: f64, _| {
        x - (x * legendre(x)[LAST] - legendre(x)[LAST - 1]) / (NODES as f64 * legendre(x)[LAST])
    };
    let roots: [f64; NODES] = std::array::from_fn(|k| {
        (0..8).fold(-(std::f64::consts::PI * k as f64 / LAST as f64).cos(), newton)
    });
    let weights = roots.map(|x| 1.0 / ((NODES * LAST) as f64 * legendre(x)[LAST].powi(2)));
    let probe =
        |n: usize| std::array::from_fn(|k| (2 * n + 1) as f64 * weights[k] * legendre(roots[k])[n]);
    Rule { nodes: roots.map(|x| 0.5 + 0.5 * x), weights, probes: [8, 9, 14, 15].map(probe) }
});

fn weigh(weights: &[f64; NODES], values: &[f64]) -> f64 {
    let terms: [f64; NODES] = std::array::from_fn(|k| weights[k] * values[k]);
    let quarters: [f64; 4] =
        std::array::from_fn(|k| (terms[k] + terms[k + 4]) + (terms[k + 8] + terms[k + 12]));
    quarters.iter().sum()
}

/// The nodes of a panel, whose ends may be in either order.
pub fn nodes([from, to]: Panel) -> [f64; NODES] {
    RULE.nodes.map(|node| from + node * (to - from))
}

/// The integral over a panel, from the integrand at its [`nodes`].
pub fn integral([from, to]: Panel, values: &[f64]) -> f64 {
    (to - from).abs() * weigh(&RULE.weights, values)
}

/// Where an integrand over the line changes, and how well it can be known.
#[derive(Clone, Copy)]
pub struct Layout {
    /// A point in the bulk.
    pub centre: f64,
    /// The distance over which it changes there, as an sd.
    pub width: f64,
    /// The distance from zero beyond which nothing can be evaluated.
    pub limit: f64,
    /// The relative error of its values.
    pub noise: f64,
    /// Whether it is analytic, so that the error can be extrapolated from the coefficients' decay.
    pub smooth: bool,
}

/// A panel's integral.
struct Piece {
    panel: Panel,
    ln_area: f64,
    /// The estimated error, relative to the area.
    error: f64,
    /// The area, relative to the largest piece's.
    share: f64,
    /// The logarithm of the bound at each end.
    bounds: [f64; 2],
}

/// The logarithm of an integral over the line, to about eleven digits however small it is.
///
/// `evaluate` gives two logarithms at each node of some panels: the integrand's, and that of a bound
/// on it which has one peak. Panels are halved where the error is large, and added, each twice as
/// wide as the last, at an end where the bound is not yet negligible.
pub fn ln_integral(layout: Layout, mut evaluate: impl FnMut(&[Panel]) -> [Vec<f64>; 2]) -> f64 {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut reach = [4.0 * layout.width; 2];
    let mut extent = [-2.0, 2.0].map(|count| layout.centre + count * reach[0]);
    let mut fresh: Vec<Panel> =
        (-2..2).map(|k| [k, k + 1].map(|k| layout.centre + f64::from(k) * reach[0])).collect();
    while pieces.len() < MAX_PANELS {
        let [mut values, bounds] = evaluate(&fresh);
        let ln_scale =
            values.iter().fold(f64::MIN, |peak, &value| if value > peak { value } else { peak });
        values.iter_mut().for_each(|value| *value -= ln_scale);
        dispatch!(simd => exp_each(simd, &mut values));
        for ((panel, values), bounds) in
            fresh.drain(..).zip(values.chunks(NODES)).zip(bounds.chunks(NODES))
        {
            let [early, late] = [0, 2].map(|k| {
                weigh(&RULE.probes[k], values).abs() + weigh(&RULE.probes[k + 1], values).abs()
            });
            let decay = if layout.smooth && late < early { late / early } else { 1.0 };
            let area = integral(panel, values);
            pieces.push(Piece {
                panel,
                ln_area: ln_scale + area.ln(),
                error: late * decay * decay.sqrt() * (panel[1] - panel[0]) / area,
                share: 0.0,
                bounds: [bounds[0], bounds[NODES - 1]],
            });
        }

        // The scale can fall as well as rise, since halving a panel may move its nodes off a peak.
        let peak = pieces.iter().map(|piece| piece.ln_area).fold(f64::MIN, f64::max);
        pieces.iter_mut().for_each(|piece| piece.share = (piece.ln_area - peak).exp());
        let total: f64 = pieces.iter().map(|piece| piece.share).sum();
        let ln_total = peak + total.ln();
        for end in 0..2 {
            let bound = pieces
                .iter()
                .find(|piece| piece.panel[end] == extent[end])
                .map_or(f64::NAN, |piece| piece.bounds[end]);
            let floor = if total > 0.0 { ln_total - 29.0 } else { -2000.0 };
            if bound + reach[end].ln() > floor && extent[end].abs() < layout.limit {
                let next = if end == 0 { extent[0] - reach[0] } else { extent[1] + reach[1] }
                    .clamp(-layout.limit, layout.limit);
                fresh.push([extent[end].min(next), extent[end].max(next)]);
                (extent[end], reach[end]) = (next, 2.0 * reach[end]);
            }
        }
        // Refining is wasted while the peak may lie outside the panels.
        let is_climbing = pieces.iter().any(|piece| {
            (0..2).any(|end| {
                fresh.iter().any(|new| new[1 - end] == piece.panel[end])
                    && piece.share > 0.5 * total
            })
        });
        let tolerance = total
            * (1e-11 + layout.noise * (1.0 + peak.abs().sqrt()) + 8.0 * f64::EPSILON * peak.abs());
        pieces.retain(|&Piece { panel: [from, to], error, share, .. }| {
            let middle = from.midpoint(to);
            let split = !is_climbing && error * share > tolerance && from < middle && middle < to;
            fresh.extend([[from, middle], [middle, to]].into_iter().filter(|_| split));
            !split
        });
        if fresh.is_empty() {
            return ln_total;
        }
    }
    f64::NAN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_of_degree_29_are_exact() {
        let panel = [2.0, 0.0];
        let area = integral(panel, &nodes(panel).map(|x| x.powi(29)));
        assert!((area * 30.0 / 2f64.powi(30) - 1.0).abs() < 1e-14);
    }

    #[test]
    fn a_narrow_peak_far_from_the_centre_is_found() {
        let layout = Layout { centre: 0.0, width: 1.0, limit: 1e300, noise: 0.0, smooth: true };
        let ln_area = ln_integral(layout, |panels| {
            let values: Vec<f64> = panels
                .iter()
                .flat_map(|&panel| nodes(panel))
                .map(|x| -5000.0 - 0.5 * ((x - 300.0) / 0.01).powi(2))
                .collect();
            [values.clone(), values]
        });
        assert!((ln_area + 5000.0 - (0.01 * std::f64::consts::TAU.sqrt()).ln()).abs() < 1e-9);
    }
}
