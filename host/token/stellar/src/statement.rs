//! Builds what the contract's three circuits take: the private inputs, the public inputs in the
//! circuits' order, and the payload that carries some of them to the contract.

use ark_ff::PrimeField;
use crun_core::hash::Hasher;
use crun_token::Amount;
use stellar_confidential::verifier::CircuitType;

use crate::crypto::{self, Domain, Field, Point, coordinates};
use crate::deployment::Deployment;
use crate::wallet::{Keys, Opening};

/// Everything public is derived here from the secrets, so a statement can be false only in what it
/// takes from the chain or in its ranges: see [`Spend`].
pub struct Statement {
    pub circuit: CircuitType,
    pub private: Vec<Field>,
    pub public: Vec<Field>,
    /// The fields of the contract's payload struct.
    pub payload: Vec<(&'static str, Vec<u8>)>,
    /// `None` for a registration.
    pub spend: Option<Spend>,
}

#[derive(Clone, Copy)]
pub struct Spend {
    /// What the chain holds.
    pub commitment: Point,
    pub spending_key: Point,
    /// What the wallet says is behind it.
    pub opening: Opening,
    pub amount: Amount,
}

impl Spend {
    pub fn is_overdraft(&self) -> bool {
        self.amount > self.opening.value
    }
}

/// What the wallets must remember once the contract accepts.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub change: Opening,
    pub credit: Opening,
}

impl Statement {
    fn new(circuit: CircuitType, private: Vec<Field>, spend: Option<Spend>) -> Self {
        Self { circuit, private, public: Vec::new(), payload: Vec::new(), spend }
    }

    /// Inputs that the contract supplies itself.
    fn known(&mut self, inputs: &[Field]) -> &mut Self {
        self.public.extend(inputs);
        self
    }

    /// An input that travels in the payload under `name`.
    fn sent(&mut self, name: &'static str, input: &[Field]) -> &mut Self {
        self.payload
            .push((name, input.iter().flat_map(|field| crypto::field_bytes(*field)).collect()));
        self.known(input)
    }

    pub fn public_bytes(&self) -> Vec<u8> {
        self.public.iter().flat_map(|field| crypto::field_bytes(*field)).collect()
    }

    pub fn register(token: &Deployment, keys: &Keys, address: Field) -> Self {
        let mut statement = Self::new(CircuitType::Register, vec![keys.spending_secret], None);
        statement
            .sent("y", &coordinates(keys.spending_key))
            .sent("pvk", &coordinates(keys.viewing_key))
            .known(&[token.token_field, address]);
        statement
    }

    pub fn withdraw(token: &Deployment, keys: &Keys, spend: Spend) -> (Self, Effect) {
        let debit = Debit::new(token, keys, &spend, Point::default());
        let private = [secrets(keys, &spend).as_slice(), &[debit.ephemeral]].concat();
        let mut statement = Self::new(CircuitType::Withdraw, private, Some(spend));
        statement
            .known(&coordinates(spend.commitment))
            .known(&coordinates(spend.spending_key))
            .known(&[token.token_field])
            .known(&coordinates(token.auditor_key))
            .known(&[spend.amount.into()])
            .sent("c_spend_new", &debit.new_commitment)
            .sent("sigma", &[debit.salt])
            .sent("b_tilde", &[debit.encrypted_balance])
            .sent("r_e_point", &debit.ephemeral_key)
            .sent("b_tilde_aud_s", &[debit.for_auditor[1]])
            .sent("r_tilde_aud_s", &[debit.for_auditor[2]]);
        (statement, Effect { change: debit.change, credit: Opening::default() })
    }

    pub fn transfer(token: &Deployment, keys: &Keys, spend: Spend, to: &Keys) -> (Self, Effect) {
        let recipient = to.viewing_key;
        let debit = Debit::new(token, keys, &spend, recipient);
        let (amount, salt) = (Field::from(spend.amount), debit.salt);
        let with_recipient = crypto::shared_secret_of(debit.ephemeral, to.viewing_secret);
        let blinding = crypto::hash(Domain::TransferBlinding, with_recipient, salt);
        let credit = Opening { value: spend.amount, blinding: crypto::scalar(blinding) };
        let [amount_mask, blinding_mask, _] =
            crypto::masks(Domain::RecipientsAuditor, debit.with_auditor, salt);

        let private = [secrets(keys, &spend).as_slice(), &[amount, debit.ephemeral]].concat();
        let mut statement = Self::new(CircuitType::Transfer, private, Some(spend));
        statement
            .known(&coordinates(spend.commitment))
            .known(&coordinates(spend.spending_key))
            .known(&coordinates(recipient))
            .known(&[token.token_field])
            // One auditor serves the recipient and the sender.
            .known(&coordinates(token.auditor_key))
            .known(&coordinates(token.auditor_key))
            .sent("c_spend_new", &debit.new_commitment)
            .sent("c_transfer", &coordinates(credit.commitment()))
            .sent("r_e_point", &debit.ephemeral_key)
            .sent("v_tilde", &[amount + crypto::hash(Domain::TransferAmount, with_recipient, salt)])
            .sent("b_tilde", &[debit.encrypted_balance])
            .sent("sigma", &[salt])
            .sent("v_tilde_aud_r", &[amount + amount_mask])
            .sent("r_tilde_aud_r", &[blinding + blinding_mask])
            .sent("v_tilde_aud_s", &[debit.for_auditor[0]])
            .sent("b_tilde_aud_s", &[debit.for_auditor[1]])
            .sent("r_tilde_aud_s", &[debit.for_auditor[2]]);
        (statement, Effect { change: debit.change, credit })
    }
}

/// The sender's side, which a withdrawal and a transfer share.
struct Debit {
    salt: Field,
    ephemeral: Field,
    ephemeral_key: [Field; 2],
    with_auditor: Field,
    change: Opening,
    new_commitment: [Field; 2],
    encrypted_balance: Field,
    /// The amount, the new balance and its blinding, each under the auditor's mask.
    for_auditor: [Field; 3],
}

impl Debit {
    fn new(token: &Deployment, keys: &Keys, spend: &Spend, recipient: Point) -> Self {
        // Drawn from the secret and the spend, so that a refused or undone call shifts no later one.
        let draw = |purpose: &str| {
            let mut hasher = Hasher::new("crun/stellar/draw");
            hasher.text(purpose).raw(&crypto::field_bytes(keys.spending_secret));
            hasher.raw(&crypto::point_bytes(spend.commitment)).raw(&crypto::point_bytes(recipient));
            crypto::field_from(&hasher.raw(&spend.amount.to_be_bytes()).finish().0)
        };
        let (salt, ephemeral) = (draw("salt"), draw("ephemeral"));
        let amount = Field::from(spend.amount);
        let balance = Field::from(spend.opening.value) - amount;
        let blinding = crypto::hash(Domain::SpendBlinding, keys.viewing_secret, salt);
        let with_auditor = crypto::shared_secret_of(ephemeral, token.auditor_secret);
        let masks = crypto::masks(Domain::SendersAuditor, with_auditor, salt);
        Self {
            salt,
            ephemeral,
            ephemeral_key: coordinates(crypto::public_key(ephemeral)),
            with_auditor,
            change: Opening {
                value: spend.opening.value.saturating_sub(spend.amount),
                blinding: crypto::scalar(blinding),
            },
            new_commitment: coordinates(crypto::commit(balance, crypto::scalar(blinding))),
            encrypted_balance: balance + crypto::hash(Domain::Balance, keys.viewing_secret, salt),
            for_auditor: [amount + masks[0], balance + masks[1], blinding + masks[2]],
        }
    }
}

/// The private inputs that both spending circuits start with.
fn secrets(keys: &Keys, spend: &Spend) -> [Field; 3] {
    // A blinding that does not fit comes once in 2^127, and then opens nothing.
    let blinding = Field::from_bigint(spend.opening.blinding.into_bigint()).unwrap_or_default();
    [keys.spending_secret, spend.opening.value.into(), blinding]
}
