//! Words and statements of shader scripts, and the line ends and encodings of all text files.
//!
//! Words end at white space or `;`. Comments open where a word could: `//`, `#`, `;` and `/* */`.
//! A byte-order mark and any kind of line end are accepted.

use bstr::ByteSlice;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// The word, without its quotes.
    pub text: &'a [u8],
    pub line: u32,
    /// The offset of the first byte after it.
    pub end: usize,
}

pub struct Words<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a [u8], first_line: u32) -> Self {
        let at = text.len() - base::without_byte_order_mark(text).len();
        Self { text, at, line: first_line }
    }

    fn advance_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| stop(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn step(&mut self) {
        self.line += u32::from(ends_line(&self.text[self.at..]));
        self.at += 1;
    }
}

/// Refuses text that neither the engine nor these readers can split into words.
pub fn plain(text: Vec<u8>) -> Result<Vec<u8>, String> {
    match text[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            Err("it is saved as UTF-16, and the engine reads only plain text or UTF-8".into())
        }
        _ => Ok(text),
    }
}

/// Whether the first byte of `rest` is the last of a line end.
pub fn ends_line(rest: &[u8]) -> bool {
    matches!(rest, [b'\n' | b'\r', ..]) && !rest.starts_with(b"\r\n")
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    #[inline]
    fn next(&mut self) -> Option<Word<'a>> {
        let is_line_end = |byte| byte == b'\n' || byte == b'\r';
        let text = loop {
            match &self.text[self.at..] {
                [] => return None,
                [..=b' ', ..] => self.step(),
                [b'/', b'/', ..] | [b'#' | b';', ..] => _ = self.advance_until(is_line_end),
                [b'/', b'*', rest @ ..] => {
                    let end = rest.find("*/").map_or(self.text.len(), |length| self.at + length + 4);
                    (self.at..end).for_each(|_| self.step());
                }
                [b'"', ..] => {
                    self.at += 1;
                    let text = self.advance_until(|byte| byte == b'"' || is_line_end(byte));
                    self.at += usize::from(self.text.get(self.at) == Some(&b'"'));
                    break text;
                }
                _ => break self.advance_until(|byte| byte <= b' ' || byte == b';'),
            }
        };
        Some(Word { text, line: self.line, end: self.at })
    }
}

/// The words of one line, or a brace, which always stands alone.
pub struct Statement<'a> {
    pub line: u32,
    pub keyword: &'a [u8],
    pub arguments: SmallVec<[&'a [u8]; 8]>,
}

impl Statement<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        self.keyword.eq_ignore_ascii_case(keyword.as_bytes())
    }
}

pub fn statements(text: &[u8], first_line: u32) -> impl Iterator<Item = Statement<'_>> {
    let is_brace = |word: &Word| matches!(word.text, b"{" | b"}");
    let mut words = Words::new(text, first_line).peekable();
    std::iter::from_fn(move || {
        let first = words.next()?;
        let belongs = |word: &Word| word.line == first.line && !is_brace(word) && !is_brace(&first);
        let arguments = std::iter::from_fn(|| words.next_if(belongs)).map(|word| word.text).collect();
        Some(Statement { line: first.line, keyword: first.text, arguments })
    })
}

/// The finite number that `word` starts with, and the rest of it.
pub fn number(word: &[u8]) -> Option<(f32, &[u8])> {
    let (value, length) = fast_float2::parse_partial::<f32, _>(word).ok()?;
    // Adding zero turns -0 into 0, which digests would tell apart.
    value.is_finite().then(|| (value + 0.0, &word[length..]))
}
