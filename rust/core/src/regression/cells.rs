//! Reduces a design with factors of many levels, at a cost that does not grow with those levels.
//!
//! Among rows that share their levels, each such factor is a single column. So each cell of rows is
//! reduced as a narrow design, and its products are added where those columns belong.

use ndarray::Axis;

use super::design::{Data, Design, Part, Selection};
use super::statistics::Statistics;
use crate::error::Result;
use crate::{memory, parallel};

/// A factor with fewer columns than this stays as it is.
const WIDE: usize = 32;

/// A wide factor's codes and columns.
struct Factor<'a> {
    codes: &'a [i32],
    width: usize,
    /// Its place in the narrow \[1, X, y\], and that of its first column in the whole.
    places: [usize; 2],
}

/// The statistics of some rows, unless a dense reduction would be quicker.
pub fn reduce(data: &Data<'_>, rows: &Selection<'_>) -> Result<Option<Statistics>> {
    let width = data.design.width();
    if width < WIDE {
        return Ok(None);
    }
    // `columns` gives each narrow column's place in the whole.
    let (mut factors, mut columns, mut first) = (Vec::new(), vec![Some(0)], 1);
    let mut parts = data.design.parts().to_vec();
    for part in &mut parts {
        let count = part.width();
        if let Part::Indicators { codes, width: WIDE.., multipliers } = *part {
            factors.push(Factor { codes, width: count, places: [columns.len(), first] });
            *part =
                multipliers.map_or(Part::Intercept, |own| Part::Numbers(own.insert_axis(Axis(1))));
        }
        columns.extend((first..first + part.width()).map(Some));
        first += count;
    }
    columns.push(Some(first));

    // Rough times in nanoseconds.
    let (count, square) = (rows.len() as f64, (columns.len() as f64).powi(2));
    let cells = factors.iter().map(|factor| factor.width as f64).product::<f64>().min(count);
    if cells * (1500.0 + 8.0 * square) + count * (80.0 + 0.2 * square)
        > count * 0.02 * (width * width) as f64
    {
        return Ok(None);
    }
    memory::require(2.0 * count, "sorting so many rows by their levels")?;
    let mut order: Vec<usize> = (0..rows.len()).map(|k| rows.row(k)).collect();
    for factor in &factors {
        order.sort_by_key(|&row| factor.codes[row]);
        parallel::checkpoint()?;
    }
    let design = Design::new(parts, &data.design.names()[..columns.len() - 2], data.design.rows())?;
    let (narrow, mut total) = (Data { design, ..data.clone() }, Statistics::empty(width));
    for cell in order.chunk_by(|&a, &b| factors.iter().all(|own| own.codes[a] == own.codes[b])) {
        for &Factor { codes, width, places: [narrow, first] } in &factors {
            let code = codes[cell[0]] as usize;
            columns[narrow] = (code < width).then(|| first + code);
        }
        total.merge_at(&Statistics::reduce_densely(&narrow, &Selection::Listed(cell))?, &columns);
        parallel::checkpoint()?;
    }
    Ok(Some(total))
}
