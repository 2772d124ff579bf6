//! Lines and numbers of the text formats, as exporters really write them.

use bstr::ByteSlice;

/// The lines of a file with their numbers, whatever ends them, without a byte-order mark or outer blanks.
pub fn lines(text: &[u8]) -> Result<impl Iterator<Item = (u32, &[u8])>, String> {
    if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err("it is saved as UTF-16; save it as UTF-8".into());
    }
    let mut rest = base::without_byte_order_mark(text);
    let lines = std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, end) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        rest = end.strip_prefix(b"\r\n").or(end.get(1..)).unwrap_or_default();
        Some(trim(line))
    });
    Ok((1..).zip(lines))
}

/// Control bytes count as blanks, since old tools end a file with NUL or Ctrl-Z.
fn trim(text: &[u8]) -> &[u8] {
    let start = text.iter().position(|&byte| byte > b' ').unwrap_or(text.len());
    let end = text.iter().rposition(|&byte| byte > b' ').map_or(start, |last| last + 1);
    &text[start..end]
}

pub fn split(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte <= b' ').filter(|word| !word.is_empty())
}

/// The first word of a trimmed line, and the rest.
pub fn split_first(line: &[u8]) -> (&[u8], &[u8]) {
    let (first, rest) = line.split_at(line.iter().position(|&byte| byte <= b' ').unwrap_or(line.len()));
    (first, trim(rest))
}

pub fn unquoted(text: &[u8]) -> &[u8] {
    let text = trim(text);
    text.strip_prefix(b"\"").map_or(text, |text| text.strip_suffix(b"\"").unwrap_or(text))
}

/// Reads a number, and gives NaN for what is no number, such as the `-1.#IND00` that Microsoft's `printf` makes of one.
/// Exporters follow the artist's locale, so a comma may stand for the point.
pub fn number(word: &[u8]) -> f32 {
    let parsed = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replace(",", ".")));
    // Adding zero turns -0 into 0, so that equal points have equal bits.
    parsed.unwrap_or(f32::NAN) + 0.0
}

/// The next `N` words as numbers. Those that are missing are NaN.
pub fn numbers<'a, const N: usize>(mut words: impl Iterator<Item = &'a [u8]>) -> [f32; N] {
    [(); N].map(|()| words.next().map_or(f32::NAN, number))
}

pub fn integer<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    word.to_str().ok()?.parse().ok()
}
