//! Users' text, and counts, in messages.

/// The characters of a user's text that a message shows.
pub(crate) const EXCERPT: usize = 40;

/// `count` and `noun`, in the plural if need be.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with its control and invisible characters as escapes, so that it cannot move a terminal's cursor or hide
/// part of a message. The library's own messages treat users' text this way.
///
/// ```
/// assert_eq!(kronwave::printable("π\x1b[2J'\n"), r"π\u{1b}[2J'\n");
/// assert_eq!(kronwave::printable("cafe\u{301}"), "cafe\u{301}");
/// ```
pub fn printable(text: &str) -> String {
    const QUOTING: [char; 3] = ['\\', '\'', '"'];
    // Escaping a whole string, unlike a character, keeps the accents that follow a letter.
    let escaped = |piece: &str| {
        let plain = piece.trim_end_matches(QUOTING);
        format!("{}{}", plain.escape_debug(), &piece[plain.len()..])
    };
    text.split_inclusive(QUOTING).map(escaped).collect()
}

/// The start of some text, made [`printable`].
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}
