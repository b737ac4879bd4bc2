//! The marks that models put around their reasoning.

const LONGEST_TAG: usize = 40;
const BRACKETS: [(char, char); 3] = [('<', '>'), ('[', ']'), ('◁', '▷')];
const THINKING: [&str; 3] = ["think", "thought", "scratchpad"];
/// In square brackets these are ordinary headings.
const ALSO_IN_TAGS: [&str; 3] = ["reason", "analysis", "reflection"];

/// The channels of gpt-oss, with and without their special tokens, and of Gemma.
const CHANNELS: [(&str, Mark); 5] = [
    ("<|channel|>analysis", Mark::Start),
    ("<|channel|>final", Mark::End),
    ("assistantfinal", Mark::End),
    ("<|channel>thought", Mark::Start),
    ("<channel|>", Mark::End),
];

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Start,
    End,
}

/// The mark that `text` begins with, such as `<think>`, `[/THINK]` or `<|end_of_thought|>`.
pub(crate) fn mark(text: &str) -> Option<Mark> {
    if let Some((_, mark)) = CHANNELS.iter().find(|(start, _)| text.starts_with(start)) {
        return Some(*mark);
    }
    let (open, close) = BRACKETS.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let tag = &text[open.len_utf8()..text.floor_char_boundary(LONGEST_TAG)];
    let name = tag.split_once(close)?.0.to_ascii_lowercase();
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "/|_-:".contains(c));
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_of_reasoning = has(&THINKING) || open != '[' && has(&ALSO_IN_TAGS);
    if !is_name || !is_of_reasoning {
        return None;
    }
    Some(if has(&["/", "end"]) { Mark::End } else { Mark::Start })
}
