//! Users' text in messages.

/// The characters of a user's text that a message shows.
pub(crate) const EXCERPT: usize = 40;

/// `text` with its control and invisible characters as escapes, so that it cannot move a terminal's cursor or hide
/// part of a message. The library's own messages treat users' text this way.
///
/// ```
/// assert_eq!(kronwave::printable("π\x1b[2J'\n"), r"π\u{1b}[2J'\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut result = String::new();
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => result.push(character),
            _ => result.extend(character.escape_debug()),
        }
    }
    result
}

/// The start of some text, made [`printable`].
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}
