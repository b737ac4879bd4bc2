//! Numbers in text.

use crun_core::amounts::{LARGEST, may_hold_amount, parse_digits};
use crun_core::secrets::Secrets;
use crun_fuzz::Case;
use crun_runner::{Config, Suite, on_script_stack};

use crate::placed;

/// An amount is the number that was written.
pub fn amount(case: &Case) -> bool {
    let Ok(amount) = parse_digits(&case.text()) else { return false };
    let digits = case.text().replace('_', "");
    assert_eq!(amount.to_string().trim_start_matches('0'), digits.trim_start_matches('0'));
    assert!(amount <= LARGEST);
    true
}

/// Masking leaves no amount, and the quick test before it misses none.
pub fn masking(case: &Case) -> bool {
    let (amounts, text) = (Secrets::default(), case.text());
    amounts.add_amount(417_233);
    let masked = amounts.mask_distinctive(&text);
    let mut numbers = masked.split(|c: char| !c.is_ascii_digit() && c != '_');
    assert!(numbers.all(|number| number.replace('_', "") != "417233"), "{masked}");
    assert!(masked == text || may_hold_amount(&text));
    masked != text
}

/// A script's integer is the one that was written, or an error.
pub fn integer_literal(case: &Case) -> bool {
    let text = case.text();
    let source = format!("const N =\n{text}\n; scenario(`${{N}}`, || 1);");
    let pack = case.beside("pack.rhai", source).display().to_string();
    let load = || {
        let config = Config {
            domains: Vec::new(),
            library: &[],
            budget: <_>::default(),
            seed: 0,
            record: false,
            campaigns: <_>::default(),
        };
        let suite = Suite::load(config, &[pack]).map_err(|mut faults| faults.remove(0))?;
        Ok(suite.packs[0].scenarios.first().map(|scenario| scenario.name.clone()))
    };
    let Some(read) = placed(on_script_stack(load).flatten()) else { return false };
    if let Some(written) = integer(&text) {
        assert_eq!(read, Some(written.to_string()));
    }
    true
}

fn integer(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let mut radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)].into_iter();
    let (digits, radix) =
        radixes.find_map(|(mark, radix)| Some((text.strip_prefix(mark)?, radix)))?;
    let is_plain = digits.starts_with(|c: char| c.is_digit(radix));
    let size = i128::from_str_radix(&digits.replace('_', ""), radix).ok().filter(|_| is_plain)?;
    Some(sign * size)
}
