//! Allocation that fails with an error, where the default would abort the process.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::error::{Error, Result};

/// Requests below this are not worth the cost of asking the system.
const UNCHECKED_BYTES: f64 = 256e6;

/// The number of bytes that the machine, and this process's control group, can still give.
fn available_bytes() -> f64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()),
    );
    let machine = system.available_memory() + system.free_swap();
    let group = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    machine.min(group.unwrap_or(u64::MAX)) as f64
}

fn refusal(count: f64, what: &str) -> Error {
    let gigabytes = count * 8e-9;
    Error::TooLarge(format!(
        "{what} would need {gigabytes:.1} GB of memory, which is more than can be had; ask for less at a time"
    ))
}

/// Fails unless `count` doubles can be had now. Call it before code that allocates infallibly.
pub fn require(count: f64, what: &str) -> Result<()> {
    let bytes = 8.0 * count;
    // The trial reservation finds a cap on address space, and touches no page.
    if bytes > UNCHECKED_BYTES
        && (bytes > available_bytes()
            || Vec::<u8>::new().try_reserve_exact(bytes as usize).is_err())
    {
        return Err(refusal(count, what));
    }
    Ok(())
}

/// Zeros for an array of this shape.
pub fn zeros(shape: &[usize], what: &str) -> Result<Vec<f64>> {
    let count = shape.iter().map(|&length| length as f64).product();
    require(count, what)?;
    bytemuck::try_zeroed_vec(count as usize).map_err(|()| refusal(count, what))
}
