//! What the name of a field says of its value.

use serde_json::Value;

use crate::Name;

/// How a value is masked, going by the name that it stands under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Its text and its number are secret, as a password's are.
    Credential,
    /// Its text is secret, and its number is a count, as for `cookies`.
    Credentials,
    /// Secret only if it looks generated: a `token` may be a currency.
    MaybeCredential,
    /// A status, a count or a kind, which a small secret equals only by chance.
    Status,
    Other,
}

impl Field {
    /// The last words of the name count, in any letter case and with any separator.
    pub fn of(name: &str) -> Self {
        let mut words = words_from_the_end(name);
        let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        match (before.as_str(), last.as_str()) {
            (
                _,
                "password" | "passwd" | "pwd" | "passphrase" | "passcode" | "secret" | "apikey",
            )
            | (_, "pin" | "otp" | "totp" | "cvv" | "cvc" | "jwt" | "mnemonic" | "pgpassword")
            | (_, "accesstoken" | "authtoken" | "refreshtoken" | "privatekey" | "secretkey")
            | ("access" | "refresh" | "id" | "auth" | "session" | "bearer" | "api", "token")
            | ("csrf" | "xsrf" | "security" | "reset" | "login" | "oauth" | "jwt", "token")
            | ("api" | "private" | "secret" | "access" | "signing" | "encryption", "key")
            | ("master" | "session" | "auth" | "license" | "subscription", "key")
            | ("password", "hash" | "confirmation" | "confirm")
            | ("seed" | "recovery", "phrase")
            | ("pin" | "otp" | "recovery", "code") => Self::Credential,
            (_, "cookie" | "cookies" | "credential" | "credentials" | "passwords" | "secrets")
            | ("api" | "private" | "secret", "keys")
            | ("access" | "refresh" | "api", "tokens") => Self::Credentials,
            ("page" | "next" | "continuation" | "idempotency", "token") => Self::Other,
            (
                _,
                "token" | "authorization" | "auth" | "bearer" | "session" | "sessionid" | "sid",
            )
            | ("session", "id") => Self::MaybeCredential,
            (
                _,
                "status" | "state" | "code" | "reason" | "error" | "type" | "kind" | "currency",
            )
            | (_, "count" | "length" | "len" | "size" | "index" | "page" | "version" | "id")
            | (_, "seq" | "sequence" | "nonce" | "decimals" | "attempts" | "retries" | "calls")
            | (_, "items" | "entries" | "rows" | "requests" | "events" | "errors" | "users")
            | (_, "accounts" | "orders" | "payments" | "transactions" | "transfers" | "holds")
            | ("num" | "n" | "count" | "of", _) => Self::Status,
            _ => Self::Other,
        }
    }

    /// For a reply that is a bare value, which only its op names. `set_password` answers `ok`.
    pub fn of_op(op: &str) -> Self {
        let logs_in =
            |word: Name| matches!(&*word, "login" | "signin" | "authenticate" | "refresh");
        match Self::of(op) {
            Self::Credential | Self::Credentials => Self::MaybeCredential,
            Self::Other if words_from_the_end(op).any(logs_in) => Self::MaybeCredential,
            field => field,
        }
    }

    /// For the entry `name` of a map that stands in this field.
    pub fn inside(self, name: &str) -> Self {
        match (self, Self::of(name)) {
            (Self::Credential | Self::Credentials, Self::Other | Self::MaybeCredential) => {
                Self::Credentials
            }
            (_, field) => field,
        }
    }

    /// Whether a string or a number in this field is a credential.
    pub fn hides(self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.hides_text(text),
            Value::Number(_) => self == Self::Credential,
            _ => false,
        }
    }

    pub(super) fn hides_text(self, text: &str) -> bool {
        match self {
            Self::Credential | Self::Credentials => !text.is_empty(),
            Self::MaybeCredential => looks_generated(text),
            Self::Status | Self::Other => false,
        }
    }
}

/// Unlike a word, a currency's symbol or a token's address on a chain.
pub(super) fn looks_generated(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    let is_address = text.len() == 42 && text.starts_with("0x")
        || text.len() == 56 && text.starts_with(['C', 'G']) && !has(u8::is_ascii_lowercase);
    // A status such as `SessionBindingMismatch` has few capitals, and one with `_` has short words.
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let is_jumble = has(u8::is_ascii_lowercase) && capitals * 4 > text.len()
        || text.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_long = text.len() >= 20 && is_jumble || text.len() >= 8 && has(u8::is_ascii_digit);
    is_long && !is_address && !text.contains(' ')
}

/// In lower case. `X-API-Key`, `xApiKey` and `x_api_key2` all end in `api` and `key`.
fn words_from_the_end(name: &str) -> impl Iterator<Item = Name> {
    let mut rest = name.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[..=rest.iter().rposition(u8::is_ascii_alphabetic)?];
        let run = |class: fn(&u8) -> bool| rest.iter().rev().take_while(|it| class(it)).count();
        let length = match run(u8::is_ascii_lowercase) {
            0 => run(u8::is_ascii_uppercase),
            lower => {
                let before = rest[..rest.len() - lower].last();
                lower + usize::from(before.is_some_and(u8::is_ascii_uppercase))
            }
        };
        let word;
        (rest, word) = rest.split_at(rest.len() - length);
        Some(word.iter().map(|byte| byte.to_ascii_lowercase() as char).collect())
    })
}
