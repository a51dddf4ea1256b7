//! Newton's method inside a bracket, for increasing functions.

/// Steps after which only bisection is used.
const FAST_STEPS: u32 = 40;

/// The state of one search. Its time is bounded whatever the function does.
#[derive(Clone, Copy)]
pub struct Bracket {
    low: f64,
    high: f64,
    /// Where to evaluate next, or the root once the search has ended.
    pub x: f64,
    /// How far the next step may go.
    reach: f64,
    steps: u32,
}

/// The double halfway between two others by count, so that 64 halvings exhaust any range.
fn middle(low: f64, high: f64) -> f64 {
    let rank = |x: f64| (x.abs().to_bits() as i64) * x.signum() as i64;
    let middle = i64::midpoint(rank(low), rank(high));
    f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
}

impl Bracket {
    /// A search of an open range from a guess, where the function changes over about `width`.
    pub fn new([low, high]: [f64; 2], start: f64, width: f64) -> Self {
        let x = if low < start && start < high { start } else { middle(low, high) };
        Self { low, high, x, reach: if width > 0.0 { width } else { 1.0 }, steps: 0 }
    }

    /// Takes the function and its slope at `x`, and says whether the search goes on.
    ///
    /// It ends with the step from a value within `tolerance`, which leaves about its square.
    pub fn step(&mut self, [value, slope]: [f64; 2], tolerance: f64) -> bool {
        *(if value < 0.0 { &mut self.low } else { &mut self.high }) = self.x;
        let newton = -value / slope;
        if value.abs() <= tolerance
            || (self.x + newton == self.x && slope.is_finite() && slope > 0.0)
        {
            if (self.low..=self.high).contains(&(self.x + newton)) {
                self.x += newton;
            }
            return false;
        }
        let mut change = newton;
        if !(slope > 0.0 && slope.is_finite() && newton.abs() <= self.reach) {
            change = self.reach.copysign(-value);
            self.reach *= 2f64.powi(1 + self.steps as i32 / 2);
        }
        self.steps += 1;
        let (Self { low, high, .. }, fast) = (*self, self.steps < FAST_STEPS);
        let candidates = [self.x + change, 0.5 * low + 0.5 * high, middle(low, high)];
        let next = candidates[if fast { 0 } else { 2 }..].iter().find(|&&x| low < x && x < high);
        self.x = next.copied().unwrap_or(if low.is_infinite() { low } else { high });
        next.is_some()
    }

    /// Runs the search to its end.
    pub fn solve(mut self, tolerance: f64, mut function: impl FnMut(f64) -> [f64; 2]) -> f64 {
        while self.step(function(self.x), tolerance) {}
        self.x
    }

    /// As [`Self::solve`], with secants for slopes after a guess at the first.
    pub fn solve_by_secants(
        self,
        tolerance: f64,
        mut slope: f64,
        mut function: impl FnMut(f64) -> f64,
    ) -> f64 {
        let mut last: Option<[f64; 2]> = None;
        self.solve(tolerance, |x| {
            let value = function(x);
            if let Some([last_x, last_value]) = last.replace([x, value]) {
                slope = (value - last_value) / (x - last_x);
            }
            [value, slope]
        })
    }
}

/// The whole line, as a range to search.
pub const LINE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// Runs many searches in step. `function` gets the indices of the open ones and their points.
pub fn solve_together(
    mut searches: Vec<Bracket>,
    tolerance: f64,
    mut function: impl FnMut(&[usize], &[f64]) -> [Vec<f64>; 2],
) -> Vec<f64> {
    let mut open: Vec<usize> = (0..searches.len()).collect();
    while !open.is_empty() {
        let [values, slopes] =
            function(&open, &open.iter().map(|&k| searches[k].x).collect::<Vec<_>>());
        let mut results = values.into_iter().zip(slopes);
        open.retain(|&k| {
            results.next().is_some_and(|result| searches[k].step(result.into(), tolerance))
        });
    }
    searches.iter().map(|search| search.x).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_root_is_found_to_rounding() {
        let root = Bracket::new(LINE, -30.0, 1.0).solve(1e-8, |x| [x.exp() - 2.0, x.exp()]);
        assert!((root - 2f64.ln()).abs() < 1e-15);
    }

    #[test]
    fn a_step_function_is_bisected_to_its_edge() {
        let root =
            Bracket::new(LINE, 0.0, 1.0).solve(1e-8, |x| [if x < 3e200 { -1.0 } else { 1.0 }, 0.0]);
        assert_eq!(root, 3e200);
    }
}
