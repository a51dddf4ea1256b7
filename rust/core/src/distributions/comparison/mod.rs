//! Compares independent distributions by quadrature.

mod arm;
mod frame;
mod integrals;

use self::arm::{Arm, Space};
use self::integrals::{chances_of_extreme, expected_excess, ln_difference_tail, ratio_tail};
use crate::batch::Domain::{Count, Real};
use crate::batch::{Block, Family, Rank, Rule};
use crate::distributions::Normal;
use crate::distributions::law::Law;
use crate::distributions::univariate::{COVERAGE, LEVEL, POINT, Side, Slices};
use crate::error::{Result, invalid};
use crate::roots::{Bracket, LINE};

/// The families that can be compared, in the order of their codes.
pub const COMPARABLE: [&str; 5] = Arm::NAMES;

macro_rules! contrast_rules {
    ($name:literal, $law:ident) => {
        [
            Rule::new(concat!($name, "_cdf"), POINT, |block| {
                pairs(block, true, |a, b, x| $law(a, b).at(x, Side::Lower)[0])
            })
            .costing(3000),
            Rule::new(concat!($name, "_sf"), POINT, |block| {
                pairs(block, true, |a, b, x| $law(a, b).at(x, Side::Upper)[0])
            })
            .costing(3000),
            Rule::new(concat!($name, "_ppf"), LEVEL, |block| {
                pairs(block, true, |a, b, q| quantile(&$law(a, b), q, Side::Lower))
            })
            .costing(20_000),
            Rule::new(concat!($name, "_isf"), LEVEL, |block| {
                pairs(block, true, |a, b, q| quantile(&$law(a, b), q, Side::Upper))
            })
            .costing(20_000),
            Rule::new(concat!($name, "_low"), COVERAGE, |block| {
                pairs(block, true, |a, b, prob| {
                    quantile(&$law(a, b), 0.5 * (1.0 - prob), Side::Lower)
                })
            })
            .costing(20_000),
            Rule::new(concat!($name, "_high"), COVERAGE, |block| {
                pairs(block, true, |a, b, prob| {
                    quantile(&$law(a, b), 0.5 * (1.0 - prob), Side::Upper)
                })
            })
            .costing(20_000),
        ]
    };
}

/// Each arm's family code and up to three parameters. The rules for a pair take control, then treatment.
pub static ARMS: Family = Family {
    name: "Arms",
    parameters: &[
        Count.vector("family"),
        Real.vector("first"),
        Real.vector("second"),
        Real.vector("third"),
    ],
    derive: None,
    rules: &[
        &[
            Rule::new("largest", &[], |block| extreme(block, Side::Lower))
                .giving(&[Rank::Vector])
                .costing(10_000),
            Rule::new("smallest", &[], |block| extreme(block, Side::Upper))
                .giving(&[Rank::Vector])
                .costing(10_000),
            Rule::new("control_excess", &[], |block| {
                pairs(block, false, |a, b, _| expected_excess(a, b))
            })
            .costing(4000),
            Rule::new("treatment_excess", &[], |block| {
                pairs(block, false, |a, b, _| expected_excess(b, a))
            })
            .costing(4000),
        ],
        &contrast_rules!("difference", Difference),
        &contrast_rules!("ratio", Ratio),
    ],
};

/// ln P(X > Y) for independent beta variables with these shapes.
pub(crate) fn ln_beta_exceeds(x: [f64; 2], y: [f64; 2]) -> f64 {
    ln_difference_tail(Arm::Beta(y), Arm::Beta(x), 0.0, Side::Upper)
}

fn arms([codes, first, second, third]: [&[f64]; 4]) -> Result<Vec<Arm>> {
    (0..codes.len()).map(|k| Arm::new(codes[k], [first[k], second[k], third[k]])).collect()
}

fn require_convergence(values: &[f64]) -> Result<()> {
    if values.iter().any(|value| value.is_nan()) {
        return Err(invalid!("the quadrature did not converge")
            .remedy("this is a fault in Priory, so please report the parameters"));
    }
    Ok(())
}

fn extreme(block: &mut Block<'_>, others: Side) -> Result<()> {
    block.map_joint(|inputs, [out]| {
        chances_of_extreme(&mut arms(inputs)?, others, out).and_then(|()| require_convergence(out))
    })
}

fn pairs(
    block: &mut Block<'_>,
    has_argument: bool,
    function: impl Fn(Arm, Arm, f64) -> f64,
) -> Result<()> {
    let mut arguments =
        if has_argument { block.column(4).into_owned() } else { Vec::new() }.into_iter();
    block.map_joint(|inputs, [out]| {
        let ([a, b], argument) = (
            arms(inputs)?.try_into().map_err(|_| invalid!("a comparison has two arms"))?,
            arguments.next().unwrap_or(0.0),
        );
        out[0] = function(a, b, argument);
        if argument.is_nan() { Ok(()) } else { require_convergence(out) }
    })
}

/// A quantile of a law without a density, by secants on the tail's normal score, which is nearly linear.
fn quantile(law: &impl Law, tail: f64, side: Side) -> f64 {
    if !(tail > 0.0 && tail <= 0.5) {
        return if tail > 0.5 {
            quantile(law, 1.0 - tail, side.other())
        } else {
            law.quantile(tail, side)
        };
    }
    let score = |tail: f64| Normal::point([0.0, 1.0], tail, side);
    let ([start, width], wanted) = (law.guess(tail, side), score(tail));
    if law.support()[0] == 0.0 {
        let miss = |ln: f64| score(law.at(ln.exp(), side)[0]) - wanted;
        return Bracket::new([-745.0, 709.0], start.ln(), width / start)
            .solve_by_secants(1e-9, start / width, miss)
            .exp();
    }
    Bracket::new(law.support(), start, width)
        .solve_by_secants(1e-9, 1.0 / width, |x| score(law.at(x, side)[0]) - wanted)
}

/// The second arm less the first.
struct Difference(Arm, Arm);

impl Law for Difference {
    fn support(&self) -> [f64; 2] {
        let range = |arm: Arm| [[0.0, 1.0], [0.0, f64::INFINITY], LINE][arm.space() as usize];
        [range(self.1)[0] - range(self.0)[1], range(self.1)[1] - range(self.0)[0]]
    }

    fn tail_and_density(&self, x: f64, side: Side) -> [f64; 2] {
        [ln_difference_tail(self.0, self.1, x, side).exp(), f64::NAN]
    }

    fn guess(&self, tail: f64, side: Side) -> [f64; 2] {
        let ([a, a_width], [b, b_width]) = (self.0.location(), self.1.location());
        [Normal::point([b - a, a_width.hypot(b_width)], tail, side), a_width.hypot(b_width)]
    }
}

/// The second arm over the first.
struct Ratio(Arm, Arm);

impl Law for Ratio {
    fn support(&self) -> [f64; 2] {
        if [self.0.space(), self.1.space()].contains(&Space::Line) {
            LINE
        } else {
            [0.0, f64::INFINITY]
        }
    }

    fn tail_and_density(&self, x: f64, side: Side) -> [f64; 2] {
        [ratio_tail(self.0, self.1, x, side), f64::NAN]
    }

    fn guess(&self, tail: f64, side: Side) -> [f64; 2] {
        let ([a, a_width], [b, b_width]) = (self.0.location(), self.1.location());
        if self.support()[0] == 0.0 {
            let width = (a_width / a).hypot(b_width / b).min(5.0);
            let point = b / a * Normal::point([0.0, width], tail, side).exp();
            return [point, point * width];
        }
        let size = a.hypot(a_width);
        let width = b_width.hypot(b * (a_width / size)) / size;
        [Normal::point([b * (a / size) / size, width], tail, side), width]
    }
}
