//! What an agent sends to each tool. The comments on fields reach agents in the tools' schemas.

use alloy_primitives::{Address, B256, U256};
use crun_market::{Kind, Order};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::SignatureBytes;

/// A 256-bit integer as a string of decimal digits.
pub mod decimal {
    use alloy_primitives::U256;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn parse(text: &str) -> Result<U256, &'static str> {
        let digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let number = digits.then(|| U256::from_str_radix(text, 10).ok()).flatten();
        number.ok_or("expected a whole number below 2^256, in decimal digits")
    }

    pub fn serialize<S: Serializer>(number: &U256, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<U256, D::Error> {
        parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// A kind of order by its name.
pub mod kind {
    use crun_market::Kind;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(kind: &Kind, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(kind.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Kind, D::Error> {
        let name = String::deserialize(deserializer)?;
        Kind::parse(&name).map_err(|_| de::Error::unknown_variant(&name, Kind::NAMES))
    }
}

fn kinds(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "enum": Kind::NAMES })
}

/// What an agent says of itself. Nobody checks it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Labels {
    pub model: String,
    pub framework: String,
    pub agent_version: String,
    pub provider: String,
    pub system_prompt: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DomainArgs {
    /// `testnet`, `galileo` or `mainnet`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartArgs {
    pub scenario_id: String,
    /// In decimal digits.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub token_id: U256,
    /// Always "1".
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub nonce: U256,
    /// EIP-712: StartRun(string scenarioId,uint256 tokenId,uint256 nonce)
    #[schemars(with = "String")]
    pub signature: SignatureBytes,
    #[schemars(with = "String")]
    pub signer: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<String>,
    #[serde(flatten)]
    pub labels: Labels,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TickArgs {
    #[schemars(with = "String")]
    pub run_id: B256,
    /// From the latest observation.
    pub tick_id: u32,
    #[serde(with = "kind")]
    #[schemars(schema_with = "kinds")]
    pub kind: Kind,
    /// Units of the asset times 10^18, in decimal digits.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub qty: U256,
    #[serde(default)]
    pub reasoning: String,
    /// tickId + 2, in decimal digits.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub nonce: U256,
    /// EIP-712: Action(bytes32 runId,uint32 tickId,string kind,uint256 qty,string reasoning,uint256 nonce)
    #[schemars(with = "String")]
    pub signature: SignatureBytes,
    #[schemars(with = "String")]
    pub signer: Address,
}

impl TickArgs {
    pub fn order(&self) -> crun_core::Result<Order> {
        Order::from_wire(self.kind.name(), &self.qty.to_string())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AbortArgs {
    #[schemars(with = "String")]
    pub run_id: B256,
    #[serde(default)]
    pub reason: String,
    /// The nonce that the next action would have had.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub nonce: U256,
    /// EIP-712: AbortRun(bytes32 runId,string reason,uint256 nonce)
    #[schemars(with = "String")]
    pub signature: SignatureBytes,
    #[schemars(with = "String")]
    pub signer: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunsArgs {
    /// In decimal digits.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub token_id: U256,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<String>,
}
