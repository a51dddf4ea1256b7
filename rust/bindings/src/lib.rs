//! `priory._core`: converts arrays, releases the interpreter and maps errors. It holds no formulas.

mod batch;
mod convert;
mod diagnostics;
mod imputation;
mod labels;
mod models;
mod observations;
mod posterior;
mod rng;
mod rows;
mod selection;
mod statistics;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use priory_core::{parallel, simd};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::batch::{Batch, Family, draw_shape};
    #[pymodule_export]
    use crate::observations::{empirical, ln_allocation, summarise, summarise_rows};
    #[pymodule_export]
    const COMPARABLE: [&str; 5] = priory_core::distributions::comparison::COMPARABLE;
    #[pymodule_export]
    use crate::convert::as_floats;
    #[pymodule_export]
    use crate::diagnostics::{diagnose, summarise_draws};
    #[pymodule_export]
    use crate::posterior::{Posterior, Posteriors, Prior};
    #[pymodule_export]
    use crate::rng::draw_key;
    #[pymodule_export]
    use crate::rows::dense;
    #[pymodule_export]
    use crate::statistics::Statistics;
    #[pymodule_export]
    use crate::work::set_progress_factory;
    #[pymodule_export]
    const MAX_COLUMNS: usize = priory_core::regression::MAX_COLUMNS;
    #[pymodule_export]
    use crate::imputation::{choose, impute, pool, propose};
    #[pymodule_export]
    use crate::models::{find_impossible, sample_model, score, simulate};
    #[pymodule_export]
    use crate::selection::{sample_horseshoe, select};
    use crate::work::Raise;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// Sets the number of threads that large jobs use, overriding the environment.
    #[pyfunction]
    fn set_num_threads(n: isize) -> PyResult<()> {
        parallel::set_num_threads(n).raise()
    }

    /// The number of threads that large jobs use.
    #[pyfunction]
    fn get_num_threads() -> usize {
        parallel::num_threads()
    }

    /// Raises `MemoryError` unless so many doubles can be had.
    #[pyfunction]
    fn require_memory(count: f64, what: &str) -> PyResult<()> {
        priory_core::memory::require(count, what).raise()
    }

    #[pyfunction]
    fn instruction_sets() -> Vec<&'static str> {
        simd::instruction_sets()
    }

    #[pyfunction]
    fn set_instruction_set(name: &str) -> PyResult<()> {
        simd::set_instruction_set(name).raise()
    }
}

/// Kernels make many short-lived aligned buffers, and results of many megabytes. The system's
/// allocator is slow at the first, and takes a page fault for every 4 kB of the second.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
