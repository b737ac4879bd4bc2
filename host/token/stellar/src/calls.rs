//! An operation as a call of the token contract, and the tree of calls that its signer approves.

use crun_core::Result;
use crun_token::{Kind, Operation};
use soroban_sdk::xdr::{
    InvokeContractArgs, ScAddress, ScVal, SorobanAuthorizedFunction, SorobanAuthorizedInvocation,
};

use crate::accounts::Account;
use crate::broke;
use crate::chain::xdr;
use crate::deployment::{AUDITOR_ID, Deployment};
use crate::scval::{bytes, map, name};
use crate::statement::Statement;

pub struct Parties<'a> {
    pub actor: &'a Account,
    /// A transfer's recipient; otherwise the actor again.
    pub recipient: &'a Account,
}

pub fn build(
    token: &Deployment,
    operation: &Operation,
    parties: &Parties,
    statement: Option<&Statement>,
    proof: &[u8],
) -> Result<(InvokeContractArgs, SorobanAuthorizedInvocation)> {
    let actor = || ScVal::Address(parties.actor.address());
    let recipient = ScVal::Address(parties.recipient.address());
    let issuer = || ScVal::Address(token.issuer.address());
    let amount = || ScVal::from(operation.amount as i128);
    let data = || {
        let fields = statement.iter().flat_map(|statement| &statement.payload);
        let payload =
            fields.map(|(name, value)| Ok((*name, bytes(value)?))).collect::<Result<Vec<_>>>()?;
        bytes(&xdr(&map([("payload", map(payload)?), ("proof", bytes(proof)?)])?)?)
    };
    let (function, arguments) = match operation.kind {
        Kind::Register => ("register", vec![actor(), AUDITOR_ID.into(), data()?]),
        Kind::Deposit => ("deposit", vec![actor(), recipient, amount()]),
        Kind::Merge => ("merge", vec![actor()]),
        Kind::Transfer => ("confidential_transfer", vec![actor(), recipient, data()?]),
        Kind::Withdraw => ("withdraw", vec![actor(), recipient, amount(), data()?]),
        Kind::Freeze => ("freeze", vec![actor(), issuer()]),
        Kind::Thaw => ("unfreeze", vec![actor(), issuer()]),
    };
    let call = call(&token.token, function, arguments)?;

    let mut nested = Vec::new();
    if operation.kind == Kind::Deposit {
        let arguments = vec![actor(), ScVal::Address(token.token.clone()), amount()];
        nested
            .push(approval(self::call(&token.asset_contract, "transfer", arguments)?, Vec::new())?);
    }
    Ok((call.clone(), approval(call, nested)?))
}

fn call(contract: &ScAddress, function: &str, arguments: Vec<ScVal>) -> Result<InvokeContractArgs> {
    let args = arguments.try_into().map_err(broke)?;
    Ok(InvokeContractArgs {
        contract_address: contract.clone(),
        function_name: name(function)?,
        args,
    })
}

fn approval(
    call: InvokeContractArgs,
    nested: Vec<SorobanAuthorizedInvocation>,
) -> Result<SorobanAuthorizedInvocation> {
    let sub_invocations = nested.try_into().map_err(broke)?;
    Ok(SorobanAuthorizedInvocation {
        function: SorobanAuthorizedFunction::ContractFn(call),
        sub_invocations,
    })
}
