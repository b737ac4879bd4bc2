//! One proof for each backend, carried as one.

use crate::Proof;

pub fn join(proofs: impl IntoIterator<Item = Proof>) -> Proof {
    let mut joined = Proof::new();
    for proof in proofs {
        joined.extend(proof.len().to_le_bytes());
        joined.extend(proof);
    }
    joined
}

/// Never ends: a proof that is missing is missing for every backend.
pub fn split(mut joined: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::repeat_with(move || {
        let next = joined
            .split_first_chunk()
            .and_then(|(length, rest)| rest.split_at_checked(usize::from_le_bytes(*length)));
        let (proof, rest) = next.unwrap_or_default();
        joined = rest;
        proof
    })
}
