//! The exact posterior of the linear model's residual sd.

use std::cell::OnceCell;

use super::variance::{Envelope, Grid, Marginal};
use crate::batch::Domain::{NonNegative, Positive, Real};
use crate::batch::Family;
use crate::distributions::InverseGamma;
use crate::distributions::law::{Law, Member, Numeric};
use crate::distributions::univariate::{Scale, Side, Slices, Univariate};
use crate::error::{Result, invalid};
use crate::linalg::exp_each;
use crate::quadrature::{self, NODES};
use crate::random::Stream;
use crate::simd::{Simd, dispatch};
use crate::special::half_rising_excess;

/// Parameters: those of the variance's marginal density, `power`, `scale`, `strengths` and `misfits`.
pub static RESIDUAL_SD: Family = Family {
    name: "ResidualSd",
    parameters: &[
        Real.scalar("power"),
        Positive.scalar("scale"),
        NonNegative.vector("strengths"),
        Real.vector("misfits"),
    ],
    derive: None,
    rules: &[Numeric::<ResidualSd, 4>::RULES],
};

/// Cells of the grid in one panel. The density is a polynomial to rounding over so few.
const CELLS: usize = 4;

/// The density's integral between each two neighbouring edges.
struct Table {
    grid: Grid,
    edges: Vec<f64>,
    /// The mass below each edge, and the mass above it.
    tails: [Vec<f64>; 2],
    envelope: OnceCell<Envelope>,
}

pub struct ResidualSd {
    marginal: Marginal,
    /// `None` where the variance is inverse gamma.
    table: Option<Table>,
}

impl ResidualSd {
    pub fn from_marginal(marginal: Marginal) -> Self {
        let table =
            marginal.strengths.iter().chain(&marginal.misfits).any(|&value| value != 0.0).then(
                || {
                    let grid = marginal.grid();
                    let runs = grid.taus.chunk_by(|a, b| b - a < 1.5 * grid.step);
                    let edges: Vec<f64> = runs
                        .flat_map(|run| {
                            (0..=run.len().div_ceil(CELLS))
                                .map(|k| run[0] + (k * CELLS) as f64 * grid.step)
                        })
                        .collect();
                    let masses = masses(&marginal, &grid, &edges);
                    let running =
                        |total: &mut f64, mass: &f64| Some(std::mem::replace(total, *total + mass));
                    let below = masses.iter().chain(&[0.0]).scan(0.0, running).collect();
                    let mut above: Vec<f64> =
                        masses.iter().rev().chain(&[0.0]).scan(0.0, running).collect();
                    above.reverse();
                    Table { grid, edges, tails: [below, above], envelope: OnceCell::new() }
                },
            );
        Self { marginal, table }
    }

    fn inverse_gamma(&self) -> [f64; 2] {
        [self.marginal.concentration(), self.marginal.scale]
    }
}

/// The probability between each two neighbouring edges.
fn masses(marginal: &Marginal, grid: &Grid, edges: &[f64]) -> Vec<f64> {
    let panels = || edges.windows(2).map(|ends| [ends[0], ends[1]]);
    let mut values =
        marginal.ln_densities(&panels().flat_map(quadrature::nodes).collect::<Vec<_>>());
    values.iter_mut().for_each(|value| *value -= grid.ln_mass);
    dispatch!(simd => exp_each(simd, &mut values));
    panels()
        .zip(values.chunks(NODES))
        .map(|(panel, values)| quadrature::integral(panel, values))
        .collect()
}

impl Law for ResidualSd {
    fn support(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn tail_and_density(&self, sd: f64, side: Side) -> [f64; 2] {
        let Some(Table { grid, edges, tails, .. }) = &self.table else {
            let [alpha, scale] = self.inverse_gamma();
            let density =
                InverseGamma::densities([&[alpha], &[scale]], &[sd * sd], Scale::Plain)[0];
            return [
                InverseGamma::probability([alpha, scale], sd * sd, side, Scale::Plain),
                2.0 * sd * density,
            ];
        };
        let tau = 2.0 * (sd / self.marginal.unit().sqrt()).ln();
        let above = edges.partition_point(|&edge| edge < tau);
        if above == 0 || above == edges.len() {
            return [f64::from((above > 0) == (side == Side::Lower)), 0.0];
        }
        let edge = if side == Side::Lower { above - 1 } else { above };
        let tail =
            tails[side as usize][edge] + masses(&self.marginal, grid, &[edges[edge], tau])[0];
        [tail, 2.0 / sd * (self.marginal.ln_densities(&[tau])[0] - grid.ln_mass).exp()]
    }

    fn guess(&self, tail: f64, side: Side) -> [f64; 2] {
        let variance = self.table.as_ref().map_or_else(
            || InverseGamma::point(self.inverse_gamma(), tail, side),
            |Table { edges, tails, .. }| {
                let above = tails[side as usize]
                    .partition_point(|&mass| (mass < tail) == (side == Side::Lower))
                    .clamp(1, edges.len() - 1);
                self.marginal.unit() * (0.5 * (edges[above - 1] + edges[above])).exp()
            },
        );
        [variance.sqrt(), (variance / (self.marginal.concentration() + 1.0)).sqrt()]
    }
}

impl Member<4> for ResidualSd {
    fn new([power, scale, strengths, misfits]: [&[f64]; 4]) -> Result<Self> {
        let marginal = Marginal {
            power: power[0],
            scale: scale[0],
            strengths: strengths.to_vec(),
            misfits: misfits.to_vec(),
        };
        let sizes = || strengths.iter().chain(misfits).map(|value| value.abs());
        let is_sound = (marginal.power >= 0.0 || sizes().all(|size| size == 0.0))
            && sizes().all(|size| size < 1e150);
        if !(is_sound && (1e-300..1e300).contains(&marginal.unit()) && marginal.power < 1e20) {
            return Err(invalid!("these parameters describe no posterior of a residual sd"));
        }
        Ok(Self::from_marginal(marginal))
    }

    fn mean_and_sd(&self) -> [f64; 2] {
        let [alpha, scale] = self.inverse_gamma();
        let [mean, variance] = match &self.table {
            _ if alpha <= 0.5 => [f64::INFINITY; 2],
            Some(Table { grid, .. }) => {
                let (unit, mean) =
                    (self.marginal.unit(), grid.expectation(alpha - 0.5, |tau| (0.5 * tau).exp()));
                [
                    unit.sqrt() * mean,
                    unit * grid.expectation(alpha - 1.0, |tau| ((0.5 * tau).exp() - mean).powi(2)),
                ]
            }
            None => {
                // The mean is √scale · Γ(α − 1/2)/Γ(α), and the mean square is scale/(α − 1).
                let (excess, unit) = (half_rising_excess(alpha - 0.5), scale / (alpha - 0.5));
                [
                    unit.sqrt() * (-excess).exp(),
                    unit * (0.5 / (alpha - 1.0) - (-2.0 * excess).exp_m1()),
                ]
            }
        };
        [mean, if alpha > 1.0 { variance.sqrt() } else { f64::INFINITY }]
    }

    fn sample<S: Simd>(&self, stream: &mut Stream<S>, out: &mut [f64]) {
        match &self.table {
            Some(Table { grid, envelope, .. }) => envelope
                .get_or_init(|| Envelope::new(&self.marginal, grid))
                .sample(stream, &self.marginal, out),
            None => {
                let [alpha, scale] = self.inverse_gamma().map(|value| vec![value; out.len()]);
                InverseGamma::sample(stream, [&alpha, &scale], out);
            }
        }
        out.iter_mut().for_each(|draw| *draw = draw.sqrt());
    }
}
