//! The part of a long text that is worth showing.

/// At most `width` characters around the one at `focus`, with dots where it was cut.
pub(crate) fn window(text: &str, focus: usize, width: usize) -> String {
    if text.len() <= width {
        return text.into();
    }
    let length = text.chars().count();
    let start = focus.saturating_sub(width / 2).min(length.saturating_sub(width));
    let dots = |cut: bool| if cut { "..." } else { "" };
    let shown: String = text.chars().skip(start).take(width).collect();
    format!("{}{shown}{}", dots(start > 0), dots(start + width < length))
}

/// How many characters come before the first that differs.
pub(crate) fn shared_chars(one: &str, other: &str) -> usize {
    one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count()
}
