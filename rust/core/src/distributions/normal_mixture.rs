//! A finite mixture of normal distributions: a posterior marginal, with a component for each node.

use super::Normal;
use super::law::{Law, Member, Numeric};
use super::univariate::{Side, Slices};
use crate::batch::Domain::{Any, NonNegative, Positive, Real};
use crate::batch::Family;
use crate::error::Result;
use crate::random::{Stream, fill_normal};
use crate::simd::{Lanes, Mask, Simd, dispatch, simd};
use crate::special::normal;

/// Parameters: `weights`, `means` and `sds` by component; and the `mean` and `sd` of the
/// distribution that the mixture stands for, whose tails may be too heavy for it to have them.
pub static NORMAL_MIXTURE: Family = Family {
    name: "NormalMixture",
    parameters: &[
        NonNegative.vector("weights"),
        Real.vector("means"),
        Positive.vector("sds"),
        Any.scalar("mean"),
        Any.scalar("sd"),
    ],
    derive: None,
    rules: &[Numeric::<NormalMixture, 5>::RULES],
};

pub struct NormalMixture {
    weights: Vec<f64>,
    means: Vec<f64>,
    sds: Vec<f64>,
    moments: [f64; 2],
}

impl NormalMixture {
    #[simd]
    fn sum<S: Simd>(&self, simd: S, x: f64, side: Side) -> [f64; 2] {
        let [mut tail, mut density] = [Lanes::splat(simd, 0.0); 2];
        for start in (0..self.weights.len()).step_by(Lanes::<S>::LEN) {
            let (weight, sd) = (
                Lanes::load_or(simd, &self.weights[start..], 0.0),
                Lanes::load(simd, &self.sds[start..]),
            );
            let component = normal::tail((x - Lanes::load(simd, &self.means[start..])) / sd);
            let mass = component.mass.value();
            let direct = component.is_upper().same(Mask::splat(simd, side == Side::Upper));
            tail = weight.mul_add(direct.select(mass, 1.0 - mass), tail);
            density = weight.mul_add(mass * component.slope.abs() / sd, density);
        }
        [tail.sum(), density.sum()]
    }
}

impl Law for NormalMixture {
    fn tail_and_density(&self, x: f64, side: Side) -> [f64; 2] {
        dispatch!(simd => self.sum(simd, x, side))
    }

    fn guess(&self, tail: f64, side: Side) -> [f64; 2] {
        let heaviest = (0..self.weights.len())
            .max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b]))
            .unwrap_or(0);
        let [mean, sd] = self.moments;
        let [mean, sd] = if sd < 3.0 * self.sds[heaviest] {
            [mean, sd]
        } else {
            [self.means[heaviest], self.sds[heaviest]]
        };
        [Normal::point([mean, sd], tail, side), sd]
    }
}

impl Member<5> for NormalMixture {
    fn new([weights, means, sds, mean, sd]: [&[f64]; 5]) -> Result<Self> {
        Ok(Self {
            weights: weights.to_vec(),
            means: means.to_vec(),
            sds: sds.to_vec(),
            moments: [mean[0], sd[0]],
        })
    }

    fn mean_and_sd(&self) -> [f64; 2] {
        self.moments
    }

    #[simd]
    fn sample<S: Simd>(&self, stream: &mut Stream<S>, out: &mut [f64]) {
        let mut totals = self.weights.clone();
        (1..totals.len()).for_each(|k| totals[k] += totals[k - 1]);
        fill_normal(stream, out);
        for draw in out {
            let level = stream.uniform() * totals[totals.len() - 1];
            let component = totals.partition_point(|&total| total < level);
            *draw = self.means[component] + self.sds[component] * *draw;
        }
    }
}
