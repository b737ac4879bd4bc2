//! What the name of a field says of its value.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde_json::Value;

use crate::Name;

/// How a value is masked, going by the name that it stands under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Its text and its number are secret, as a password's are.
    Credential,
    /// Its text is secret, and its number is a count, as for `cookies`.
    Credentials,
    /// Secret if it has a digit. A `cvc` may be `pass`, and an `otp` may be `sent`.
    Code,
    /// Secret only if it looks generated: an `authorization` may be `approved`.
    MaybeCredential,
    /// The same, and so is its `id`. A `token` may be a currency.
    Session,
    /// A status, a count or a kind, which a small secret equals only by chance.
    Status,
    Other,
}

/// Each is a name's last word, or the end of one that is written without a break.
const CREDENTIALS: &str = "password passwd passphrase secret apikey accesstoken authtoken \
    refreshtoken apitoken privatekey privkey secretkey accesskey mnemonic";
const SECRET_TOKENS: &str =
    "access refresh id auth session bearer api csrf xsrf security reset login oauth jwt";
const SECRET_KEYS: &str = "api private priv secret access signing encryption master session auth \
    license subscription hmac webhook";
/// A token of these kinds is a place in a list, or an asset.
const PUBLIC_TOKENS: &str = "page next continuation idempotency from to base quote reward asset \
    input output fee collateral buy sell";
const STATUSES: &str = "status state code reason error type kind currency count length len size \
    index page version id seq sequence nonce decimals attempts retries calls items entries rows \
    requests events errors users accounts orders payments transactions transfers holds";

/// By a name's last two words, of which the first is empty if any will do.
static NAMES: LazyLock<HashMap<(&str, &str), Field>> = LazyLock::new(|| {
    let rows = [
        ("", CREDENTIALS, Field::Credential),
        ("", "pwd pw pass jwt", Field::Credential),
        (SECRET_TOKENS, "token", Field::Credential),
        (SECRET_KEYS, "key", Field::Credential),
        ("password", "hash confirmation confirm", Field::Credential),
        ("seed recovery", "phrase", Field::Credential),
        ("", "cookie cookies credential credentials passwords secrets", Field::Credentials),
        (SECRET_TOKENS, "tokens", Field::Credentials),
        (SECRET_KEYS, "keys", Field::Credentials),
        ("", "pin otp totp cvv cvc passcode", Field::Code),
        ("pin otp recovery", "code", Field::Code),
        ("", "authorization auth bearer", Field::MaybeCredential),
        ("", "token tokens session sessionid sid", Field::Session),
        ("session", "id", Field::Session),
        ("", STATUSES, Field::Status),
        (PUBLIC_TOKENS, "token", Field::Other),
    ];
    let mut names = HashMap::default();
    for (firsts, lasts, field) in rows {
        for first in firsts.split(' ') {
            names.extend(lasts.split(' ').map(|last| ((first, last), field)));
        }
    }
    names
});

impl Field {
    /// The last words of the name count, in any letter case and with any separator.
    pub fn of(name: &str) -> Self {
        let mut words = words_from_the_end(name);
        let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let names: &HashMap<(&str, &str), Field> = &NAMES;
        let known = |before| names.get(&(before, last.as_str())).copied();
        match before.as_str() {
            "num" | "n" | "count" | "of" | "has" | "failed" => Self::Status,
            before if let Some(field) = known(before).or_else(|| known("")) => field,
            _ if last.len() > 8 && CREDENTIALS.split(' ').any(|end| last.ends_with(end)) => {
                Self::Credential
            }
            _ => Self::Other,
        }
    }

    /// For a reply that is a bare value, which only its op names. `set_password` answers `ok`.
    pub fn of_op(op: &str) -> Self {
        let logs_in =
            |word: Name| matches!(&*word, "login" | "signin" | "authenticate" | "refresh");
        match Self::of(op) {
            Self::Status => Self::Status,
            Self::Other if !words_from_the_end(op).any(logs_in) => Self::Other,
            _ => Self::MaybeCredential,
        }
    }

    /// For the entry `name` of a map that stands in this field.
    pub fn inside(self, name: &str) -> Self {
        match (self, Self::of(name), name) {
            (_, field, "user" | "username" | "name" | "email" | "login") => field,
            (Self::Credential | Self::Credentials, Self::Other | Self::Session, _) => {
                Self::Credentials
            }
            (Self::Session, _, "id")
            | (Self::Session | Self::MaybeCredential, _, "value" | "key" | "access" | "refresh") => {
                Self::MaybeCredential
            }
            (_, field, _) => field,
        }
    }

    /// Whether a string or a number in this field is a credential. A small number is a count.
    pub fn hides(self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.hides_text(text),
            Value::Number(number) => {
                matches!(self, Self::Credential | Self::Code) && number.as_str().len() > 2
            }
            _ => false,
        }
    }

    pub(super) fn hides_text(self, text: &str) -> bool {
        match self {
            Self::Credential | Self::Credentials => !text.is_empty(),
            Self::Code => text.contains(|c: char| c.is_ascii_digit()),
            Self::MaybeCredential | Self::Session => looks_generated(without_scheme(text)),
            Self::Status | Self::Other => false,
        }
    }
}

/// The key in `Token 9944b0` or `ApiKey 9944b0`.
pub(super) fn without_scheme(text: &str) -> &str {
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.split_once(' ').filter(|(scheme, _)| is_scheme(scheme)).map_or(text, |(_, key)| key)
}

/// Unlike a word, a currency's symbol or a token's address on a chain.
pub(super) fn looks_generated(text: &str) -> bool {
    let count = |class: fn(&u8) -> bool| text.bytes().filter(class).count();
    let (lower, upper) = (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
    let is_address = text.len() == 42 && text.starts_with("0x")
        || text.len() == 56 && text.starts_with(['C', 'G']) && lower == 0;
    // A status such as `SessionBindingMismatch` has few capitals, and one with `_` has short words.
    let is_jumble = lower > 0 && upper * 4 > text.len() || lower == text.len();
    let is_long = text.len() >= 20 && is_jumble || text.len() >= 8 && count(u8::is_ascii_digit) > 1;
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
