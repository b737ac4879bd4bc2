//! A small Ethereum JSON-RPC client: calls, and transactions signed by one key.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use alloy_consensus::{SignableTransaction, TxLegacy};
use alloy_primitives::{Address, B256, Bytes, Log, U64, U128, U256, Uint};
use alloy_sol_types::SolCall;
use crun_core::{Fault, Result, interrupt};
use crun_http::{blocking_client, parse_url, root_cause, without_secrets_of};
use crun_protocol::Key;
use reqwest::Url;
use reqwest::blocking::Client;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
/// With the requests around it, this stays under the 300 s that clients allow the last tick.
const MINING_TIMEOUT: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(200);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub transaction_hash: B256,
    pub logs: Vec<Log>,
    status: U64,
}

pub struct Rpc {
    client: Client,
    /// Often holds an API key, so no message quotes it.
    url: Url,
    /// Held from reading the account's nonce until the node has the transaction.
    sending: Mutex<()>,
}

impl Rpc {
    pub fn new(url: &str) -> Result<Self> {
        let url = parse_url("`--rpc-url`", url)?;
        let client = blocking_client(&url, REQUEST_TIMEOUT)?;
        Ok(Self { client, url, sending: Mutex::new(()) })
    }

    fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply: Value = (self.client.post(self.url.clone()).json(&body).send())
            .and_then(|response| response.error_for_status()?.json())
            .map_err(unreachable)?;
        if let Some(error) = reply.get("error").filter(|error| !error.is_null()) {
            // It reaches agents and the public pages.
            let cause = without_secrets_of(&self.url, &error["message"].to_string());
            return Err(Fault::harness(format!("the chain refused `{method}`: {cause}")));
        }
        T::deserialize(&reply["result"]).map_err(|error| {
            Fault::harness(format!("the chain's reply to `{method}` is not understood: {error}"))
        })
    }

    pub fn chain_id(&self) -> Result<u64> {
        Ok(self.request::<U64>("eth_chainId", json!([]))?.to())
    }

    pub fn call<C: SolCall>(&self, to: Address, call: &C) -> Result<C::Return> {
        let data = Bytes::from(call.abi_encode());
        let reply: Bytes =
            self.request("eth_call", json!([{ "to": to, "data": data }, "latest"]))?;
        C::abi_decode_returns(&reply).map_err(|_| {
            Fault::input(format!("no contract at {to} answers `{}`", C::SIGNATURE))
                .help("check the address, and that the RPC URL is of the same chain")
        })
    }

    fn nonce(&self, account: Address, block: &str) -> Result<u64> {
        Ok(self.request::<U64>("eth_getTransactionCount", json!([account, block]))?.to())
    }

    /// Waits until every transaction that the account has sent is mined.
    pub fn settle(&self, account: Address) -> Result<()> {
        let sent = self.nonce(account, "pending")?;
        wait(|| Ok((self.nonce(account, "latest")? >= sent).then_some(())))
    }

    /// Sends an EIP-155 transaction, which every chain takes, and waits until it is mined.
    pub fn transact(&self, key: &Key, to: Address, call: &impl SolCall) -> Result<Receipt> {
        let (from, input) = (key.address(), Bytes::from(call.abi_encode()));
        let chain_id = Some(self.chain_id()?);
        let call = json!([{ "from": from, "to": to, "data": input }]);
        let gas_limit = with_margin(self.request::<U64>("eth_estimateGas", call)?).to();
        let hash: B256 = {
            let _turn = self.sending.lock().unwrap_or_else(PoisonError::into_inner);
            let gas_price = with_margin(self.request::<U128>("eth_gasPrice", json!([]))?).to();
            let nonce = self.nonce(from, "pending")?;
            let (to, value) = (to.into(), U256::ZERO);
            let transaction = TxLegacy { chain_id, nonce, gas_price, gas_limit, to, value, input };
            let signature = key.sign_hash(transaction.signature_hash());
            let mut bytes = Vec::new();
            transaction.into_signed(signature).eip2718_encode(&mut bytes);
            self.request("eth_sendRawTransaction", json!([Bytes::from(bytes)]))?
        };
        let receipt: Receipt = wait(|| self.request("eth_getTransactionReceipt", json!([hash])))?;
        if receipt.status != U64::ONE {
            return Err(Fault::harness(format!("transaction {hash} reverted")));
        }
        Ok(receipt)
    }
}

/// Other publications may land first and change what this one costs.
fn with_margin<const BITS: usize, const LIMBS: usize>(
    estimate: Uint<BITS, LIMBS>,
) -> Uint<BITS, LIMBS> {
    estimate.saturating_add(estimate / Uint::from(4))
}

fn wait<T>(mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    while start.elapsed() < MINING_TIMEOUT {
        if let Some(found) = look()? {
            return Ok(found);
        }
        if interrupt::is_requested() {
            return Err(interrupt::fault());
        }
        std::thread::sleep(POLL);
    }
    Err(Fault::harness(format!("the transaction was not mined in {MINING_TIMEOUT:?}")))
}

fn unreachable(error: reqwest::Error) -> Fault {
    Fault::harness(format!("cannot reach the chain: {}", root_cause(&error.without_url())))
}
