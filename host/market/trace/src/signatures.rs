//! Checks the signatures of a trace's actions on every core. They are most of the work.

use std::thread;

use crun_protocol::{Domain, TickArgs};

/// Fewer actions than this do not pay for a thread.
const LEAST_SHARE: usize = 32;

/// The first of `actions` that its signer did not sign.
pub fn first_forged<'a>(domain: &Domain, actions: &'a [TickArgs]) -> Option<&'a TickArgs> {
    let search = |share: &'a [TickArgs]| {
        share.iter().find(|tick| !domain.is_signed(&tick.message(), &tick.signature, tick.signer))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut shares = actions.chunks(actions.len().div_ceil(cores).max(LEAST_SHARE));
    let own = shares.next()?;
    thread::scope(|scope| {
        let start =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || search(share)));
        let others: Vec<_> = shares.map(start).collect();
        // A share whose thread did not start, or did not end, is never taken as checked.
        search(own).or_else(|| {
            others.into_iter().find_map(|(share, thread)| {
                thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| search(share))
            })
        })
    })
}
