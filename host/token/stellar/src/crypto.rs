//! The protocol's derivations, composed from library curve arithmetic and Poseidon2.
//! The generators and domain numbers are those of the contract's circuits.

use std::cell::RefCell;
use std::sync::LazyLock;

use ark_ec::scalar_mul::BatchMulPreprocessing;
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{BigInteger, MontFp, PrimeField};
use ark_grumpkin::Projective;
pub use ark_grumpkin::{Affine as Point, Fq as Field, Fr as Scalar};
use foldhash::HashMap;

const VALUE_GENERATOR: Point = Point::new_unchecked(
    MontFp!("0x083e7911d835097629f0067531fc15cafd79a89beecb39903f69572c636f4a5a"),
    MontFp!("0x1a7f5efaad7f315c25a918f30cc8d7333fccab7ad7c90f14de81bcc528f9935d"),
);
const BLINDING_GENERATOR: Point = Point::new_unchecked(
    MontFp!("0x054aa86a73cb8a34525e5bbed6e43ba1198e860f5f3950268f71df4591bde402"),
    MontFp!("0x209dcfbf2cfb57f9f6046f44d71ac6faf87254afc7407c04eb621a6287cac126"),
);

/// Sets the window of the blinding generator's table, which takes about a millisecond to build.
const EXPECTED_MULTIPLICATIONS: usize = 1000;

const MOST_REMEMBERED: usize = 1024;

static BLINDINGS: LazyLock<BatchMulPreprocessing<Projective>> = LazyLock::new(|| {
    BatchMulPreprocessing::new(BLINDING_GENERATOR.into(), EXPECTED_MULTIPLICATIONS)
});

thread_local! {
    /// The wallet makes a commitment, and then the prover and each read of the balance open it.
    static COMMITMENTS: RefCell<HashMap<(Field, Scalar), Point>> = RefCell::default();
}

#[derive(Clone, Copy)]
pub enum Domain {
    Address = 1,
    ViewingKey = 2,
    SpendBlinding = 4,
    TransferBlinding = 5,
    TransferAmount = 6,
    Balance = 7,
    SendersAuditor = 11,
    RecipientsAuditor = 12,
    SharedSecret = 13,
}

/// The three lanes that the protocol's sponge yields for two inputs.
pub fn masks(domain: Domain, a: Field, b: Field) -> [Field; 3] {
    let length_tag = Field::from(3_u128 << 64);
    let [x, y, z, _] =
        taceo_poseidon2::bn254::t4::permutation(&[Field::from(domain as u64), a, b, length_tag]);
    [x, y, z]
}

pub fn hash(domain: Domain, a: Field, b: Field) -> Field {
    masks(domain, a, b)[0]
}

/// Exact: the scalar field is the larger of the two.
pub fn scalar(field: Field) -> Scalar {
    Scalar::from_bigint(field.into_bigint()).unwrap_or_default()
}

pub fn public_key(secret: Field) -> Point {
    commit(Field::from(0), scalar(secret))
}

pub fn commit(value: Field, blinding: Scalar) -> Point {
    COMMITMENTS.with_borrow_mut(|known| {
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        *known.entry((value, blinding)).or_insert_with(|| {
            (VALUE_GENERATOR * scalar(value) + BLINDINGS.batch_mul(&[blinding])[0]).into_affine()
        })
    })
}

pub fn shared_secret(secret: Field, other: Point) -> Field {
    secret_in((other * scalar(secret)).into_affine())
}

/// [`shared_secret`] with the public key of `other`. Knowing both secrets, it can use the table.
pub fn shared_secret_of(secret: Field, other: Field) -> Field {
    secret_in(BLINDINGS.batch_mul(&[scalar(secret) * scalar(other)])[0])
}

fn secret_in(point: Point) -> Field {
    let [x, y] = coordinates(point);
    hash(Domain::SharedSecret, x, y)
}

/// `strkey` is an address in its 56 characters.
pub fn address_to_field(strkey: &str) -> Field {
    let (low, high) = strkey.as_bytes().split_at(strkey.len() / 2);
    hash(Domain::Address, Field::from_le_bytes_mod_order(low), Field::from_le_bytes_mod_order(high))
}

/// Zeroes stand for the identity.
pub fn coordinates(point: Point) -> [Field; 2] {
    point.xy().map(Into::into).unwrap_or_default()
}

pub fn field_bytes(field: Field) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes.copy_from_slice(&field.into_bigint().to_bytes_be());
    bytes
}

pub fn field_from(bytes: &[u8]) -> Field {
    Field::from_be_bytes_mod_order(bytes)
}

pub fn point_bytes(point: Point) -> [u8; 64] {
    let mut bytes = [0; 64];
    bytes.copy_from_slice(coordinates(point).map(field_bytes).as_flattened());
    bytes
}

/// `None` unless the bytes are the identity or a point on the curve.
pub fn point_from(bytes: &[u8]) -> Option<Point> {
    let (x, y) = bytes.split_at_checked(32)?;
    let point = Point::new_unchecked(field_from(x), field_from(y));
    match bytes.iter().all(|byte| *byte == 0) {
        true => Some(Point::zero()),
        false => point.is_on_curve().then_some(point),
    }
}

/// `None` past the protocol's range of amounts, as after decrypting with a wrong key.
pub fn amount_from(field: Field) -> Option<u128> {
    let [low, high, 0, 0] = field.into_bigint().0 else { return None };
    Some(u128::from(high) << 64 | u128::from(low))
        .filter(|amount| *amount <= crun_core::amounts::LARGEST)
}

/// The expected values are those in `circuits/lib/testdata` of the stellar-confidential crate.
#[cfg(test)]
mod tests {
    use super::*;

    const VIEWING_KEY: Field =
        MontFp!("0x208fbdb70d2faacf04f987b54f12aeeaeb432acc29d650c86ce0f6275b958eb8");

    #[test]
    fn keys_and_commitments_match_the_circuits_vectors() {
        assert_eq!(hash(Domain::ViewingKey, 0xdead.into(), 0xbeef.into()), VIEWING_KEY);
        assert_eq!(
            public_key(VIEWING_KEY).x,
            MontFp!("0x2e7421c0e86a4c8eed823edf851c364ecee448bf70eae2a95befe3dd9364cc45")
        );
        assert_eq!(
            coordinates(commit(1000.into(), 42.into())),
            [
                MontFp!("0x195a5d8ecd032fe1696054b28f0852b5f03a613681991ace823245ab2f97ed05"),
                MontFp!("0x0e67489ecfee0e581dce7db22a383c635886cfb616c3b3bb033bff0c46e9789e"),
            ]
        );
        assert_eq!(
            shared_secret(0xfeed_face_u64.into(), BLINDING_GENERATOR),
            MontFp!("0x105fa0a0e003bf2072dff4e53da5a288bee77e894392ada1ac6ae99bb2b8568b")
        );
        assert_eq!(
            address_to_field("CAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABSC4"),
            MontFp!("0x1997b0390a25f684e91575771f4c3ca72ac8f20f45a462838ea918bbe8c4e19c")
        );
    }

    #[test]
    fn a_secret_is_the_same_from_the_other_key_and_from_the_other_secret() {
        let ours = Field::from(-7);
        assert_eq!(
            shared_secret(ours, public_key(VIEWING_KEY)),
            shared_secret_of(ours, VIEWING_KEY)
        );
    }

    #[test]
    fn remembered_commitments_are_bounded_and_told_apart() {
        let first = commit(1.into(), 2.into());
        for value in 2..=MOST_REMEMBERED as u64 + 9 {
            assert_ne!(commit(value.into(), 2.into()), first);
        }
        assert!(COMMITMENTS.with_borrow(HashMap::len) < MOST_REMEMBERED);
        assert_ne!(commit(1.into(), 3.into()), first);
        assert_eq!(commit(1.into(), 2.into()), first);
    }

    #[test]
    fn blindings_and_ciphertexts_match_the_circuits_vectors() {
        let (secret, salt) = (Field::from(0x12345), Field::from(1));
        assert_eq!(
            [
                hash(Domain::SpendBlinding, VIEWING_KEY, salt),
                hash(Domain::TransferBlinding, secret, salt),
                hash(Domain::TransferAmount, secret, salt) + Field::from(100),
                hash(Domain::Balance, VIEWING_KEY, salt) + Field::from(1000),
            ],
            [
                MontFp!("0x0218f93b7ea0735d4934904f2bf26fc20c33dc01fb032a8f00aa67147132ec91"),
                MontFp!("0x274c4f45d57544efca9f6f505e6b29ae098f1d30243de28f7cef62d05484c83d"),
                MontFp!("0x2a07070eb651b03ecc22453ad1cc69a39567ca27fb4224e8727a5fbc83091526"),
                MontFp!("0x04d1659db899a50a94dcfc54a18b8adaf6e9e8e3046bd11893fbd4a86a7c579c"),
            ]
        );
        assert_eq!(
            masks(Domain::SendersAuditor, secret, salt),
            [
                MontFp!("0x2787d1e01bbca7828e13e9b2b3fa11cfcfe9c3d2b121b9e17543146822fe1feb"),
                MontFp!("0x27f3739a132c6353cd5af3edac0ac75faf7fc606acb61367774e4f764ec17b77"),
                MontFp!("0x1c4e67103733b87be6672e0af91fc5416b6d582bf99d5a0f78ea6aaf5fab20b0"),
            ]
        );
    }
}
