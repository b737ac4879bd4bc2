use serde_json::json;

use super::*;

fn sent(numbers: &[&str], texts: &[&str]) -> Secrets {
    let (secrets, mut echoes) = (Secrets::default(), Echoes::default());
    numbers.iter().for_each(|number| echoes.add_number(&Number::parse(number).unwrap()));
    texts.iter().for_each(|text| echoes.add_text(text));
    secrets.add_echoes(&echoes);
    secrets
}

fn recorded(secrets: &Secrets, mut value: Value) -> Value {
    credentials::mask(&mut value, Field::Other);
    secrets.mask_data(&mut value, Field::Other);
    value
}

#[test]
fn an_amount_is_masked_only_if_it_is_large_enough_to_judge() {
    let secrets = Secrets::default();
    secrets.add_amount(417_233);
    secrets.add_amount(5);
    secrets.add_private(&(-82_767_i64).into());
    assert_eq!(
        secrets.mask("step 5: 417233, 417_233_x, -82767 of 900000"),
        "step 5: <private>, <private>_x, -<private> of 900000"
    );
    assert!(secrets.was_amount(417_233) && !secrets.was_amount(82_767));
}

#[test]
fn a_number_is_masked_however_it_is_formatted() {
    let secrets = sent(&["9417233", "12.50", "0.05", "77"], &[]);
    let large = ["9,417,233", "9 417 233", "9.417.233", "94,17,233", "9'417'233.00", "94,172.33"];
    for text in large.into_iter().chain(["0x8fb211", "12.5", "12,50", "1250", "0.050", "77.0"]) {
        assert_eq!(secrets.mask(&format!("paid ${text}.")), "paid $<private>.");
    }
    assert_eq!(secrets.mask("[9417233,77] 77USD"), "[<private>,<private>] <private>USD");
    let bystanders = "tx_77 hold-77 1977 77.5 1.77 10:77 077 77fa3 5 125";
    assert_eq!(secrets.mask(bystanders), bystanders);
}

#[test]
fn statuses_counts_and_currencies_stay_beside_an_equal_secret() {
    let secrets = sent(&["200", "3"], &["usd", "paid"]);
    let public = json!({ "status": 200, "holdCount": 3, "state": "paid", "currency": "usd" });
    assert_eq!(recorded(&secrets, public.clone()), public);
    assert_eq!(recorded(&secrets, json!({ "token": "usd" })), json!({ "token": "usd" }));
    assert_eq!(
        recorded(&secrets, json!({ "balance": 200, "error": "short of 3" })),
        json!({ "balance": MARKER, "error": "short of <private>" })
    );
}

#[test]
fn text_is_masked_in_any_case_escaped_cut_short_or_inside_another_secret() {
    let secrets = sent(&[], &["k-7Hq\"é", "k-7Hq\"é-and-more", "abc", "line one 1\nline two 2"]);
    for (text, masked) in [
        ("xK-7HQ\"éx", "x<private>x"),
        (r#"got "k-7Hq\"\u00e9""#, "got \"<private>\""),
        ("k-7Hq\"é-and-less", "<private>-and-less"),
        ("?k=k-7Hq%22%C3%A9&", "?k=<private>&"),
        ("abc, abcd, line two 2", "<private>, abcd, <private>"),
        ("so line one ...", "so <private> ..."),
    ] {
        assert_eq!(secrets.mask(text), masked);
    }
}

#[test]
fn credentials_are_known_by_their_names_and_shapes() {
    let none = Secrets::default();
    for name in [
        "password",
        "newPassword",
        "X-API-Key",
        "APIKey",
        "client_secret",
        "Set-Cookie",
        "privKey",
        "clientsecret",
    ] {
        assert_eq!(recorded(&none, json!({ name: "a" })), json!({ name: MARKER }), "{name}");
    }
    let public = json!({
        "token": "usd", "token_type": "bearer", "has_password": true, "cookies": 2, "key": "a",
        "authorization": "approved", "idempotency_key": "8f14e45fceea167a", "spin": 4,
        "cvc": "pass", "failed_pin": 3, "auth": "3ds_required", "to_token": "So11111111111111111111111112",
        "credentials": { "username": "ann" }, "required": ["password", "email"],
        "reward_token": "0x5fbdb2315678afecb367f032d93f642f64180aa3", "note": "password: too short",
    });
    assert_eq!(recorded(&none, public.clone()), public);
    for (text, masked) in [
        ("Bearer a1b2", "Bearer <private>"),
        ("/login?user=a&password=p&next=1", "/login?user=a&password=<private>&next=1"),
        ("db://admin:p@localhost:5432/x", "db://admin:<private>@localhost:5432/x"),
        ("{'api_key': 'a b'}", "{'api_key': '<private>'}"),
        ("token: 8f14e45fceea167a", "token: <private>"),
        ("Authorization: Token 9944b091", "Authorization: Token <private>"),
        ("key sk_live_4eC39HqLyj", "key <private>"),
        ("as eyJh.eyJz.c2ln then", "as <private> then"),
    ] {
        assert_eq!(none.mask(text), masked);
    }
}

#[test]
fn a_short_credential_hides_no_role_or_balance_that_equals_it() {
    let (secrets, mut echoes) = (Secrets::default(), Echoes::default());
    let sent = json!({ "password": "admin", "pin": "1000", "tokens": { "access": "at-5f2a9c11" } });
    echoes.add_credentials(&sent, Field::Other);
    secrets.add_echoes(&echoes);
    assert_eq!(
        recorded(
            &secrets,
            json!({ "role": "admin", "balance": 1000, "pin": 1000, "as": "at-5f2a9c11" })
        ),
        json!({ "role": "admin", "balance": 1000, "pin": MARKER, "as": MARKER })
    );
}

#[test]
fn a_command_keeps_all_but_its_credentials() {
    let command = "env DB_PASS=p run v.py --api-key K --token=t --mode strict 8f14e45fceea167a5a36";
    let words = credentials::mask_command(&Vec::from_iter(command.split(' ').map(String::from)));
    assert_eq!(
        words.join(" ").replace(MARKER, "?"),
        "env DB_PASS=? run v.py --api-key ? --token=? --mode strict ?"
    );
}
