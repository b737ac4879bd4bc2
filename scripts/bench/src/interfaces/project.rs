//! Makes up a project from a seed. No two of its scenarios are alike.

use std::fs;
use std::path::Path;

use crun_core::seed::{Rng, Seed};

use crate::Result;

const VAULT: &str = include_str!("../../../examples/vault/vault.py");

const PEOPLE: [&str; 7] = ["alice", "bob", "carol", "dave", "zoë", "treasury-7", "payroll"];

const HELPERS: &str = "fn covers(sim, actor) {
    sim.escrow(\"usd\") >= sim.inspect_private_balance(actor, \"usd\")
}
";

const FIXTURE: &str = r#"{ "version": 1, "accounts": [ACCOUNTS] }"#;

pub fn write(folder: &Path, scale: usize) -> Result {
    let rng = &mut Seed::of_scenario(scale as u64, "interfaces").rng();
    let tokens = folder.join("tokens");
    fs::create_dir_all(&tokens)?;
    let account =
        |name| format!(r#"{{ "actor": "{name}", "token": "usd", "spendable": 90000000 }}"#);
    fs::write(
        tokens.join("rich.json"),
        FIXTURE.replace("ACCOUNTS", &PEOPLE.map(account).join(",")),
    )?;
    fs::write(tokens.join("helpers.rhai"), HELPERS)?;
    for pack in 0..2 * scale {
        let imports = "import \"std/token\" as token;\nimport \"./helpers\" as helpers;\n";
        fs::write(tokens.join(format!("pack{pack}.rhai")), scenarios(imports, 50, rng, token))?;
    }
    let imports = "import \"std/signing\" as signing;\n";
    fs::write(folder.join("signing.rhai"), scenarios(imports, 3 * scale, rng, signing))?;
    fs::write(folder.join("service.rhai"), scenarios("", 10 * scale, rng, service))?;
    fs::write(folder.join("vault.py"), VAULT)?;
    Ok(fs::write(folder.join("crun.toml"), "[services]\nvault = \"python3 vault.py\"\n")?)
}

fn scenarios(
    imports: &str,
    count: usize,
    rng: &mut Rng,
    body: fn(&mut Rng) -> Vec<String>,
) -> String {
    let scenario = |number| {
        let tag = ["smoke", "payments", "nightly"][rng.index(3)];
        let (name, body) = (format!("case {number} of {}", pair(rng).0), body(rng).join("\n    "));
        format!("\nscenario({name:?}, #{{ tags: [{tag:?}] }}, || {{\n    {body}\n}});\n")
    };
    imports.to_owned() + &String::from_iter((0..count).map(scenario))
}

/// Two different people.
fn pair(rng: &mut Rng) -> (&'static str, &'static str) {
    let first = rng.index(PEOPLE.len());
    (PEOPLE[first], PEOPLE[(first + 1 + rng.index(PEOPLE.len() - 1)) % PEOPLE.len()])
}

fn token(rng: &mut Rng) -> Vec<String> {
    let (one, other) = pair(rng);
    let mut lines = vec![match rng.one_in(4) {
        true => "let sim = simulator(#{ fixture: \"rich.json\" });".into(),
        false => format!(
            "let sim = token::funded(\"usd\", #{{ {one:?}: 90_000_000, {other:?}: 90_000_000 }});"
        ),
    }];
    if rng.one_in(5) {
        lines.push(format!("invariant(\"covered\", || helpers::covers(sim, {one:?}));"));
    }
    // Most scenarios are short, and a few are long.
    let most = 2 << rng.index(5);
    for _ in 0..=rng.index(most) {
        let (from, to) = if rng.one_in(2) { (one, other) } else { (other, one) };
        let amount = rng.between(1, 200_000);
        lines.push(match rng.index(7) {
            0 => format!("token::pay(sim, {from:?}, {to:?}, \"usd\", {amount});"),
            1 => format!("expect(sim.withdraw({from:?}, \"usd\", {amount})).accepted();"),
            2 => format!("expect(sim.withdraw({from:?}, \"usd\", {amount}000000000)).rejected();"),
            3 => format!(
                "for n in 1..{} {{ sim.deposit({to:?}, \"usd\", n * {amount}); }}",
                rng.between(2, 9)
            ),
            4 => format!("log(#{{ invoice: {amount}, note: \"for <{to}> & co\" }});"),
            5 => format!(
                "on_call(#{{ kind: \"transfer\", nth: 1 }}).drop();\n    \
                 expect(sim.transfer({from:?}, {to:?}, \"usd\", {amount})).lost();"
            ),
            _ => format!("expect(sim.inspect_private_balance({from:?}, \"usd\")).gt({amount});"),
        });
    }
    lines.push(format!("assert(helpers::covers(sim, {other:?}));"));
    lines
}

fn signing(rng: &mut Rng) -> Vec<String> {
    let world = ["servers", "custody", "mobile_quorum"][rng.index(3)];
    let fault = ["duplicate()", "delay(40)", "replay()"][rng.index(3)];
    vec![
        format!("let w = signing::{world}(\"frost-ed25519\");"),
        format!("on_ingress(#{{ nth: {} }}).{fault};", rng.between(1, 3)),
        format!("signing::published(signing::sign(w, \"pay {}\"));", pair(rng).0),
    ]
}

fn service(rng: &mut Rng) -> Vec<String> {
    let request = |_| {
        let ((source, target), amount) = (pair(rng), rng.between(1, 500));
        let (op, args) = match rng.index(3) {
            0 => ("deposit", format!("account: {source:?}, amount: {amount}")),
            1 => ("transfer", format!("source: {source:?}, target: {target:?}, amount: {amount}")),
            _ => ("balance", format!("account: {source:?}")),
        };
        format!("expect(vault.request({op:?}, #{{ {args} }}).reason).is_in([(), \"overdraft\"]);")
    };
    ["let vault = service(\"vault\");".into()].into_iter().chain((0..25).map(request)).collect()
}
