//! The EIP-712 messages that an agent signs.

use alloy_primitives::{Address, B256, FixedBytes, Signature, U256};
use alloy_sol_types::{Eip712Domain, SolStruct, sol};
use crun_core::{Fault, Result, named_enum};
use crun_market::Order;
use serde::{Deserialize, Serialize};

use crate::{AbortArgs, Key, Labels, StartArgs, TickArgs, decimal};

/// `r`, `s` and `v`.
pub type SignatureBytes = FixedBytes<65>;

pub const START_NONCE: U256 = U256::ONE;

/// The nonce of the action on a tick, or of an abort in its place.
pub fn nonce_at(tick: u32) -> U256 {
    U256::from(u64::from(tick) + 2)
}

named_enum! {
    pub enum Network as "network" {
        Testnet = "testnet",
        Galileo = "galileo",
        Mainnet = "mainnet",
    }
}

sol! {
    struct StartRun { string scenarioId; uint256 tokenId; uint256 nonce; }
    struct Action {
        bytes32 runId; uint32 tickId; string kind; uint256 qty; string reasoning; uint256 nonce;
    }
    struct AbortRun { bytes32 runId; string reason; uint256 nonce; }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Domain {
    pub name: String,
    pub version: String,
    pub chain_id: u64,
    pub verifying_contract: Address,
}

impl Domain {
    pub fn new(chain_id: u64, verifying_contract: Address) -> Self {
        Self { name: "CrucibleBench".into(), version: "2".into(), chain_id, verifying_contract }
    }

    /// Whether a client that asks for `network` means this domain's chain. Any chain but the main
    /// one stands in for the test network.
    pub fn is_on(&self, network: Network) -> bool {
        (network == Network::Mainnet) == (self.network() == Network::Mainnet.name())
    }

    /// The protocol's name for the chain.
    pub fn network(&self) -> &'static str {
        match self.chain_id {
            16602 => "galileo",
            16661 => "mainnet",
            _ => "local",
        }
    }

    pub fn digest(&self, message: &impl SolStruct) -> B256 {
        message.eip712_signing_hash(&Eip712Domain::new(
            Some(self.name.clone().into()),
            Some(self.version.clone().into()),
            Some(U256::from(self.chain_id)),
            Some(self.verifying_contract),
            None,
        ))
    }

    /// Takes only the one canonical form of a signature, so that nobody can make a second from it.
    pub fn is_signed(
        &self,
        message: &impl SolStruct,
        signature: &SignatureBytes,
        signer: Address,
    ) -> bool {
        Signature::from_raw_array(signature).is_ok_and(|parsed| {
            parsed.as_bytes() == signature.0
                && parsed.normalize_s().is_none()
                && parsed.recover_address_from_prehash(&self.digest(message)).ok() == Some(signer)
        })
    }
}

impl StartArgs {
    pub fn message(&self) -> StartRun {
        StartRun { scenarioId: self.scenario_id.clone(), tokenId: self.token_id, nonce: self.nonce }
    }
}

impl TickArgs {
    pub fn message(&self) -> Action {
        Action {
            runId: self.run_id,
            tickId: self.tick_id,
            kind: self.kind.name().into(),
            qty: self.qty,
            reasoning: self.reasoning.clone(),
            nonce: self.nonce,
        }
    }
}

impl AbortArgs {
    pub fn message(&self) -> AbortRun {
        AbortRun { runId: self.run_id, reason: self.reason.clone(), nonce: self.nonce }
    }
}

/// Makes the signed arguments of each tool.
#[derive(Clone, Copy)]
pub struct Signer<'a> {
    pub key: &'a Key,
    pub domain: &'a Domain,
}

impl Signer<'_> {
    pub fn sign(&self, message: &impl SolStruct) -> SignatureBytes {
        self.key.sign_hash(self.domain.digest(message)).as_bytes().into()
    }

    pub fn start(&self, scenario_id: &str, token_id: U256, labels: Labels) -> StartArgs {
        let args = StartArgs {
            scenario_id: scenario_id.into(),
            token_id,
            nonce: START_NONCE,
            signature: SignatureBytes::ZERO,
            signer: self.key.address(),
            network: None,
            labels,
        };
        StartArgs { signature: self.sign(&args.message()), ..args }
    }

    pub fn tick(
        &self,
        run_id: B256,
        tick_id: u32,
        order: Order,
        reasoning: &str,
    ) -> Result<TickArgs> {
        let args = TickArgs {
            run_id,
            tick_id,
            kind: order.kind(),
            qty: decimal::parse(&order.wire_qty()).map_err(Fault::input)?,
            reasoning: reasoning.into(),
            nonce: nonce_at(tick_id),
            signature: SignatureBytes::ZERO,
            signer: self.key.address(),
        };
        Ok(TickArgs { signature: self.sign(&args.message()), ..args })
    }

    pub fn abort(&self, run_id: B256, next_tick_id: u32, reason: &str) -> AbortArgs {
        let args = AbortArgs {
            run_id,
            reason: reason.into(),
            nonce: nonce_at(next_tick_id),
            signature: SignatureBytes::ZERO,
            signer: self.key.address(),
        };
        AbortArgs { signature: self.sign(&args.message()), ..args }
    }
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{address, uint};

    use super::*;

    fn testnet() -> (Key, Domain) {
        let registry = address!("0x80C1496980BA1183f8368F6072a130D7B01eDA7D");
        (Key::parse(&format!("0x{:064}", 1)).unwrap(), Domain::new(16602, registry))
    }

    #[test]
    fn the_protocols_vectors_are_reproduced() {
        let (key, domain) = testnet();
        assert_eq!(key.address(), address!("0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf"));
        let (signer, run) = (Signer { key: &key, domain: &domain }, B256::repeat_byte(0x11));
        let start = signer.start("fakeout-pump", U256::from(42), Labels::default());
        let half = Order::new(crun_market::Kind::Buy, 0.5).unwrap();
        let tick = signer.tick(run, 0, half, "open").unwrap();
        let abort = signer.abort(run, 1, "stop");
        let made = [
            (domain.digest(&start.message()), start.signature),
            (domain.digest(&tick.message()), tick.signature),
            (domain.digest(&abort.message()), abort.signature),
        ];
        assert_eq!(
            made.map(|(digest, signature)| format!("{digest} {signature}")),
            [
                "0x7e932ab4d873aa944a13774654dcfce818bc3ff676f679c774bb199c3ce7cd56 \
                 0x662215f081cb2839720d4fa2f9d769e274b530c5250aa473ea735c48bc636eaa\
                 1b33eeb141f3100f37de7da8f73e6efca632a4af71832590ca522cf636d110c31b",
                "0xbc602c05d1cd9c3e6faa37d7d845b080bdb2d9e4d15c71357ad1f73782fb2f24 \
                 0x4dff3733a0068bdd72784eab328710359392ff1c0e1b619868263221a8b3ec8d\
                 53e7327dd537eb2e49793616b07008524f8697a605d309585bceec817c7a70931b",
                "0xc9a748acf8bb19b3576cdf40ed2e1c8e26c9a9359558f128d24459101795919a \
                 0xfcb25402885c2b8130fdbfb2a305ef25e40f3d3b35b3fff0ff7e3cab5bd47960\
                 50c5bc6297742545c1738e61b200fa7f24deb9cd66aeb69b30b89299abd841671c",
            ]
        );
    }

    #[test]
    fn a_signature_holds_in_one_form_for_one_signer_and_one_domain() {
        let (key, domain) = testnet();
        let abort = Signer { key: &key, domain: &domain }.abort(B256::ZERO, 0, "");
        let holds = |domain: &Domain, signature, signer| {
            domain.is_signed(&abort.message(), &signature, signer)
        };
        assert!(holds(&domain, abort.signature, key.address()));
        assert!(!holds(&domain, abort.signature, Address::ZERO));
        assert!(!holds(&Domain { chain_id: 1, ..domain.clone() }, abort.signature, key.address()));

        let mut low_v = abort.signature;
        low_v[64] -= 27;
        assert!(!holds(&domain, low_v, key.address()));
        let order = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);
        let parsed = Signature::from_raw_array(&abort.signature).unwrap();
        let high_s = Signature::new(parsed.r(), order - parsed.s(), !parsed.v());
        assert!(!holds(&domain, high_s.as_bytes().into(), key.address()));
    }
}
