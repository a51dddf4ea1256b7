//! The rows of each group, found by a counting sort.

use super::design::Selection;
use crate::error::{Result, invalid};

/// Rows in the order of their groups, and in their own order within each.
pub struct Groups {
    rows: Vec<usize>,
    starts: Vec<usize>,
}

impl Groups {
    /// Sorts `rows` rows by their codes, which must be below `count`.
    pub fn new(codes: &[i32], count: usize, rows: usize) -> Result<Self> {
        if codes.len() != rows || codes.iter().any(|&code| code as usize >= count) {
            return Err(invalid!("each of the {rows} rows must be in one of {count} groups"));
        }
        let mut starts = vec![0; count + 2];
        codes.iter().for_each(|&code| starts[code as usize + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut rows = vec![0; rows];
        for (row, &code) in codes.iter().enumerate() {
            let next = &mut starts[code as usize + 1];
            (rows[*next], *next) = (row, *next + 1);
        }
        Ok(Self { rows, starts })
    }

    /// One group's rows.
    pub fn rows(&self, group: usize) -> Selection<'_> {
        Selection::Listed(&self.rows[self.starts[group]..self.starts[group + 1]])
    }
}
