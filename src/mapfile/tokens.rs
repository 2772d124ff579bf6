//! Words, quoted strings and comments, as the id family of map formats has them.

use base::{Code, Diagnostic};
use bstr::ByteSlice;

/// The engine cuts longer tokens.
const MAX_TOKEN: usize = 1023;

/// A cursor over a source's bytes.
pub struct Tokens<'a> {
    rest: &'a [u8],
    line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, Diagnostic> {
        if let Err(why) = base::refuse_lfs_pointer(text) {
            return Err(Diagnostic::error(Code::Syntax, format!("the file cannot be read: {why}")).on_line(1));
        }
        if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(Diagnostic::error(Code::Syntax, "the file is saved as UTF-16")
                .on_line(1)
                .hint("save it as UTF-8 or ANSI"));
        }
        Ok(Self { rest: base::without_byte_order_mark(text), line: 1 })
    }

    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn skip(&mut self, length: usize) {
        let (skipped, rest) = self.rest.split_at(length);
        self.line += memchr::memchr_iter(b'\n', skipped).count() as u32;
        self.rest = rest;
    }

    /// As [`skip`](Self::skip), over text that is known to hold this many line ends.
    pub fn skip_lines(&mut self, length: usize, lines: u32) {
        (self.rest, self.line) = (&self.rest[length..], self.line + lines);
    }

    /// All the text from the next token on.
    #[inline]
    pub fn ahead(&mut self) -> &'a [u8] {
        // Nearly every token is a number or a bracket, with one space before it.
        if let [b' ', rest @ ..] = self.rest {
            self.rest = rest;
        }
        if matches!(self.rest, [b'0'..=b'9' | b'-' | b'(' | b')', ..]) {
            self.rest
        } else {
            self.past_blanks()
        }
    }

    fn past_blanks(&mut self) -> &'a [u8] {
        loop {
            match self.rest {
                [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [b'\r', rest @ ..] => {
                    (self.rest, self.line) = (rest, self.line + 1)
                }
                [..=b' ', rest @ ..] => self.rest = rest,
                [b'/', b'/', ..] | [b'#' | b';', ..] => {
                    self.rest =
                        &self.rest[memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len())..];
                }
                [b'/', b'*', body @ ..] => self.skip(body.find("*/").map_or(self.rest.len(), |end| end + 4)),
                rest => return rest,
            }
        }
    }

    /// The next byte that starts a token.
    pub fn peek(&mut self) -> Result<u8, Diagnostic> {
        self.ahead().first().copied().ok_or_else(|| self.incomplete())
    }

    /// A word, or a quoted string without its quotes.
    pub fn word(&mut self) -> Result<&'a [u8], Diagnostic> {
        let word = if self.peek()? == b'"' { self.quoted()? } else { self.bare() };
        if word.len() > MAX_TOKEN {
            return Err(self.error(format!("a word or value is longer than the engine's {MAX_TOKEN} bytes")));
        }
        Ok(word)
    }

    fn bare(&mut self) -> &'a [u8] {
        let length =
            self.rest.iter().position(|&byte| byte <= b' ' || byte == b';').unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    fn quoted(&mut self) -> Result<&'a [u8], Diagnostic> {
        let body = &self.rest[1..];
        let mut length = memchr::memchr(b'"', body).ok_or_else(|| self.incomplete())?;
        if body[..length].ends_with(b"\\") {
            length += past_escaped_quotes(&body[length..]);
        }
        // A value may run over several lines, but then its quote ends one. Otherwise that quote opens the next key.
        if body[..length].contains(&b'\n') && body.get(length + 1).is_some_and(|&byte| byte > b' ') {
            return Err(self.error("a closing quote is missing"));
        }
        self.skip(length + 2);
        Ok(&body[..length])
    }

    #[inline]
    pub fn expect(&mut self, wanted: &str) -> Result<(), Diagnostic> {
        match self.ahead().strip_prefix(wanted.as_bytes()) {
            Some(rest @ [..=b' ', ..]) => self.rest = rest,
            _ => self.expect_word(wanted)?,
        }
        Ok(())
    }

    fn expect_word(&mut self, wanted: &str) -> Result<(), Diagnostic> {
        let found = self.word()?;
        if found.eq_ignore_ascii_case(wanted.as_bytes()) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{wanted}`"), found))
        }
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64, Diagnostic> {
        self.plain_number().map_or_else(|| self.number_word(), Ok)
    }

    /// The number ahead, if it is a short decimal; those are exact in one division.
    #[inline]
    pub fn plain_number(&mut self) -> Option<f64> {
        let ahead = self.ahead();
        let unsigned = ahead.strip_prefix(b"-").unwrap_or(ahead);
        let (mut digits, mut scale, mut step) = (0i64, 1i64, 1);
        for (at, &byte) in unsigned.iter().enumerate().take(16) {
            match byte {
                b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * step),
                b'.' if at > 0 && step == 1 => step = 10,
                ..=b' ' if at > 0 => {
                    self.rest = &unsigned[at..];
                    let digits = if unsigned.len() < ahead.len() { -digits } else { digits };
                    return Some(digits as f64 / scale as f64);
                }
                _ => break,
            }
        }
        None
    }

    fn number_word(&mut self) -> Result<f64, Diagnostic> {
        let word = self.word()?;
        parse_number(word).ok_or_else(|| match self.unexpected("a number", word) {
            error if word.contains(&b',') => error.hint("write decimals with a point, not a comma"),
            error => error,
        })
    }

    /// Reads numbers in round brackets, each read by `number`.
    pub fn tuple<const N: usize>(
        &mut self,
        mut number: impl FnMut(&mut Self, usize) -> Result<f64, Diagnostic>,
    ) -> Result<[f64; N], Diagnostic> {
        self.expect("(")?;
        let mut numbers = [0.0; N];
        for (at, slot) in numbers.iter_mut().enumerate() {
            *slot = number(self, at)?;
        }
        self.expect(")")?;
        Ok(numbers)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Syntax, message).on_line(self.line)
    }

    pub fn unexpected(&self, wanted: &str, found: &[u8]) -> Diagnostic {
        if self.rest.is_empty() && found != b"}" {
            return self.incomplete();
        }
        self.error(format!("expected {wanted}, found `{}`", found[..found.len().min(40)].as_bstr()))
    }

    pub fn incomplete(&self) -> Diagnostic {
        Diagnostic::error(Code::IncompleteSource, "the file ends too soon")
            .on_line(self.line)
            .hint("save it again; if it stays cut short, the editor's autosave or backup may be whole")
    }
}

/// How far the closing quote is from the start of `text`, which is a quote that follows a backslash.
///
/// TrenchBroom writes a quote in a string that way, but other editors let a string end with a backslash. The string
/// goes on only if the rest of the line has a plain quote to spare.
fn past_escaped_quotes(text: &[u8]) -> usize {
    let near = &text[..text.len().min(4 * MAX_TOKEN)];
    let line = &near[..memchr::memchr2(b'\n', b'\r', near).unwrap_or(near.len())];
    let mut plain = memchr::memchr_iter(b'"', line).filter(|&at| at > 0 && line[at - 1] != b'\\');
    plain.next().filter(|_| plain.count() % 2 == 0).unwrap_or(0)
}

/// Parses any spelling of a finite number; `-0` is `0`.
pub fn parse_number(word: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(word).ok().filter(|number| number.abs() < 1e15).map(|number| number + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_decimal_has_the_bits_that_the_full_parser_gives_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let word: Vec<u8> =
                (0..random.usize(1..20)).map(|_| *random.choice(b"0001234567899.-").unwrap()).collect();
            let number = Tokens::new(&[&word[..], b" "].concat()).unwrap().number().ok();
            assert_eq!(number.map(f64::to_bits), parse_number(&word).map(f64::to_bits), "{}", word.as_bstr());
        }
    }
}
