//! Holds exact numbers to dashu's integers and fractions, which share no code with bigdecimal.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::*;
use crate::seed::{Rng, Seed};

const CASES: usize = 3000;

fn rng(name: &str) -> Rng {
    Seed::of_scenario(0, name).rng()
}

/// Runs of 0, 5 and 9 make the ties and carries that uniform digits never do.
fn digits(rng: &mut Rng, most: usize) -> String {
    let alphabet = ["0123456789", "09", "05", "0001"][rng.index(4)].as_bytes();
    (0..=rng.index(most)).map(|_| alphabet[rng.index(alphabet.len())] as char).collect()
}

fn integer_text(rng: &mut Rng) -> String {
    let edges = [0, 1, -1, i64::MAX.into(), i64::MIN.into(), i128::MAX, i128::MIN];
    if rng.one_in(5) {
        return (IBig::from(edges[rng.index(edges.len())]) + rng.between(-1, 1)).to_string();
    }
    let most = [2, 19, 39, 160][rng.index(4)];
    let size: IBig = digits(rng, most).parse().unwrap();
    (if rng.one_in(2) { -size } else { size }).to_string()
}

fn decimal_text(rng: &mut Rng) -> String {
    let most = [1, 3, 18, 60][rng.index(4)];
    let whole = if rng.one_in(3) { "-0".to_owned() } else { integer_text(rng) };
    format!("{whole}.{}", digits(rng, most))
}

fn any_text(rng: &mut Rng) -> String {
    if rng.one_in(3) { integer_text(rng) } else { decimal_text(rng) }
}

fn fraction(text: &str) -> RBig {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let exponent = exponent.parse::<isize>().unwrap() - places as isize;
    let digits = RBig::from(digits.replace('.', "").parse::<IBig>().unwrap());
    let scale = power_of_ten(exponent.unsigned_abs());
    if exponent < 0 { digits / scale } else { digits * scale }
}

fn power_of_ten(exponent: usize) -> RBig {
    UBig::from(10_u8).pow(exponent).into()
}

fn number(text: &str) -> Number {
    Number::parse(text).unwrap()
}

fn computed(a: &str, operator: Operator, b: &str) -> Option<RBig> {
    number(a).apply(operator, &number(b)).ok().map(|result| fraction(&result.to_string()))
}

#[test]
fn integers_compute_as_an_independent_implementation_does() {
    let mut rng = rng("integers");
    for _ in 0..CASES {
        let (a, b, bits) = (integer_text(&mut rng), integer_text(&mut rng), rng.index(300));
        let (x, y): (IBig, IBig) = (a.parse().unwrap(), b.parse().unwrap());
        let (times, divides) = (bits % 7, !y.is_zero());
        for (operator, b, expected) in [
            (Operator::Add, &b, Some(&x + &y)),
            (Operator::Subtract, &b, Some(&x - &y)),
            (Operator::Multiply, &b, Some(&x * &y)),
            (Operator::Divide, &b, divides.then(|| &x / &y)),
            (Operator::Remainder, &b, divides.then(|| &x % &y)),
            (Operator::And, &b, Some(&x & &y)),
            (Operator::Or, &b, Some(&x | &y)),
            (Operator::Xor, &b, Some(&x ^ &y)),
            (Operator::Min, &b, Some(x.clone().min(y.clone()))),
            (Operator::Max, &b, Some(x.clone().max(y.clone()))),
            (Operator::ShiftLeft, &bits.to_string(), Some(&x << bits)),
            (Operator::ShiftRight, &bits.to_string(), Some(&x >> bits)),
            (Operator::Power, &times.to_string(), Some(x.pow(times))),
        ] {
            assert!(computed(&a, operator, b) == expected.map(RBig::from), "{a} {operator:?} {b}");
        }
        assert_eq!(number(&format!("{x:#x}")).to_string(), a);
        assert_eq!(number(&a).negated().unwrap().to_string(), (-x).to_string());
    }
}

fn ends_as_a_decimal(quotient: &RBig) -> bool {
    let mut rest = quotient.denominator().clone();
    for factor in [2_u8, 5] {
        while &rest % factor == 0 {
            rest /= factor;
        }
    }
    rest.is_one()
}

#[test]
fn decimals_compute_as_fractions_do_and_divide_only_when_that_is_exact() {
    let mut rng = rng("decimals");
    let mut exact_divisions = 0;
    for _ in 0..CASES {
        let (a, b, times) = (decimal_text(&mut rng), any_text(&mut rng), rng.index(5));
        let (x, y) = (fraction(&a), fraction(&b));
        let quotient = (!y.is_zero()).then(|| &x / &y);
        let remainder = quotient.as_ref().map(|quotient| &x - RBig::from(quotient.trunc()) * &y);
        let quotient = quotient.filter(ends_as_a_decimal);
        exact_divisions += usize::from(quotient.is_some());
        for (operator, b, expected) in [
            (Operator::Add, &b, Some(&x + &y)),
            (Operator::Subtract, &b, Some(&x - &y)),
            (Operator::Multiply, &b, Some(&x * &y)),
            (Operator::Divide, &b, quotient),
            (Operator::Remainder, &b, remainder),
            (Operator::Max, &b, Some(x.clone().max(y.clone()))),
            (Operator::Power, &times.to_string(), Some((0..times).fold(RBig::ONE, |p, _| p * &x))),
        ] {
            assert!(computed(&a, operator, b) == expected, "{a} {operator:?} {b}");
        }
    }
    assert!((CASES / 20..CASES * 19 / 20).contains(&exact_divisions), "{exact_divisions}");
}

fn rounded(exact: &RBig, places: usize, rounding: Rounding) -> RBig {
    let scaled = exact * power_of_ten(places);
    let (floor, ceiling) = (scaled.floor(), scaled.ceil());
    let is_negative = scaled < RBig::ZERO;
    let past_half = ((&scaled - RBig::from(floor.clone())) * RBig::from(2)).cmp(&RBig::ONE);
    let goes_higher = match rounding {
        Rounding::Floor => false,
        Rounding::Ceiling => true,
        Rounding::Down => is_negative,
        Rounding::Up => !is_negative,
        _ if past_half.is_ne() => past_half.is_gt(),
        Rounding::HalfDown => is_negative,
        Rounding::HalfUp => !is_negative,
        Rounding::HalfEven => (&ceiling % IBig::from(2)).is_zero(),
    };
    RBig::from(if goes_higher { ceiling } else { floor }) / power_of_ten(places)
}

#[test]
fn a_rounded_quotient_is_the_true_one_rounded_once() {
    let mut rng = rng("rounding");
    for _ in 0..CASES {
        let a = any_text(&mut rng);
        let b = if rng.one_in(2) { rng.between(-4, 4).to_string() } else { any_text(&mut rng) };
        let places = rng.index(4);
        for &rounding in Rounding::ALL {
            let result = number(&a).divide(&number(&b), places as i64, rounding).ok();
            let expected = (!fraction(&b).is_zero())
                .then(|| rounded(&(fraction(&a) / fraction(&b)), places, rounding));
            let result = result.map(|result| result.to_string());
            assert!(
                result.as_deref().map(fraction) == expected,
                "{a} / {b}, {places} {rounding:?}"
            );
            let written = result.as_deref().map(|text| text.split('.').nth(1).unwrap_or_default());
            assert!(written.is_none_or(|written| written.len() == places), "{result:?}");
        }
    }
}

#[test]
fn numbers_are_ordered_by_value() {
    let mut rng = rng("order");
    for _ in 0..CASES {
        let a = any_text(&mut rng);
        let point = if a.contains('.') { "" } else { "." };
        let near = format!("{a}{point}{}", digits(&mut rng, 3));
        for b in [any_text(&mut rng), near] {
            assert_eq!(number(&a).cmp(&number(&b)), fraction(&a).cmp(&fraction(&b)), "{a} {b}");
        }
    }
}

#[test]
fn json_keeps_every_digit_in_both_directions_and_in_a_transcript() {
    let mut rng = rng("json");
    for _ in 0..CASES {
        let exponent = if rng.one_in(4) { format!("E{}", rng.between(-40, 40)) } else { "".into() };
        let text = any_text(&mut rng) + &exponent;
        let mut value: serde_json::Value = serde_json::from_str(&text).unwrap();
        let read = json::read(value.as_number().unwrap()).unwrap();
        let sent = json::write(&read).to_string();
        assert!(fraction(sent.trim_matches('"')) == fraction(&text), "{text} was sent as {sent}");
        assert_eq!(sent.starts_with('"'), !read.is_decimal() && text.parse::<i64>().is_err());

        json::normalize(&mut value);
        assert!(fraction(&value.to_string()) == fraction(&text), "{text} is recorded as {value}");
        let as_float = serde_json::to_string(&text.parse::<f64>().unwrap()).unwrap();
        if read.is_decimal() && fraction(&as_float) == fraction(&text) {
            assert_eq!(value.to_string(), as_float);
        }
    }
}

#[test]
fn a_float_is_its_shortest_decimal() {
    let mut rng = rng("floats");
    for _ in 0..CASES {
        let float = f64::from_bits(rng.up_to(u64::MAX));
        match Number::from_float(float) {
            Ok(exact) => {
                assert!(fraction(&exact.to_string()) == fraction(&format!("{float:e}")));
                assert_eq!(exact.exact_float(), Some(float));
            }
            Err(_) => assert!(!float.is_finite()),
        }
    }
    assert_eq!(number("1.000000000000000001").exact_float(), None);
}

#[test]
fn money_keeps_its_places() {
    for (a, operator, b, expected) in [
        ("100.00", Operator::Add, "0", "100.00"),
        ("0.00", Operator::Subtract, "5", "-5.00"),
        ("2.50", Operator::Multiply, "1", "2.50"),
        ("100.00", Operator::Divide, "4", "25.00"),
        ("1.00", Operator::Divide, "8", "0.125"),
        ("100", Operator::Divide, "0.5", "200"),
        ("0.00", Operator::Divide, "3", "0.00"),
    ] {
        assert_eq!(number(a).apply(operator, &number(b)).unwrap().to_string(), expected);
    }
}

#[test]
fn what_is_no_number_or_passes_a_limit_is_refused() {
    let long = "9".repeat(1300);
    let texts = ["", "-", "1.", ".5", "1,000", " 1", "1e", "0x", "NaN", "--1", "_1", "1.2.3"];
    let beyond = ["1e1300", "1e-1001", "1e9999999999999999999999", "0e-9223372036854775807", &long];
    assert!(texts.iter().all(|text| !Number::is_spelt_by(text)));
    assert!(texts.iter().chain(&beyond).all(|text| Number::parse(text).is_err()));
    assert!(computed("2", Operator::Power, "4095").is_some());
    for (a, operator, b) in [
        ("2", Operator::Power, "4096"),
        ("1", Operator::ShiftLeft, "4096"),
        ("1", Operator::ShiftRight, "-1"),
        ("0.1", Operator::Power, "1001"),
        ("1.5", Operator::And, "1"),
    ] {
        assert!(computed(a, operator, b).is_none(), "{a} {operator:?} {b}");
    }
}
