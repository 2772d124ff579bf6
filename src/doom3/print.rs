//! Numbers and names, written so that Doom 3's reader takes them: no exponent, plus sign or leading zero.

/// Decimal places that are kept: enough for a normal to place a plane at the edge of the world, and for the rest
/// more than single precision holds at the usual sizes.
pub const NORMAL: u32 = 9;
pub const PLAIN: u32 = 6;

/// A file's text in the making.
#[derive(Default)]
pub struct Text(pub Vec<u8>);

impl Text {
    #[inline]
    pub fn put(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    /// Writes a name in quotes. What would end the string or start an escape is replaced.
    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        self.put("\"");
        self.0
            .extend(name.iter().map(|&byte| if matches!(byte, ..b' ' | b'"' | b'\\') { b'_' } else { byte }));
        self.put("\" ")
    }

    /// Writes a whole number. Like every number, it has a space after it.
    pub fn whole(&mut self, number: impl TryInto<i64>) -> &mut Self {
        self.scaled(number.try_into().unwrap_or(i64::MAX), 0)
    }

    /// Writes a whole number after a label in a comment, which editors' own readers may expect.
    pub fn labelled(&mut self, label: &str, number: impl TryInto<i64>) -> &mut Self {
        self.put("/* ").put(label).put(" = */ ").whole(number)
    }

    pub fn number(&mut self, number: impl Into<f64>, places: u32) -> &mut Self {
        let number: f64 = number.into();
        if number == f64::from(number as i32) {
            return self.scaled(number as i64, 0);
        }
        self.scaled((number * f64::from(10u32.pow(places)) + 0.5f64.copysign(number)) as i64, places)
    }

    pub fn tuple<T: Into<f64>>(&mut self, numbers: impl IntoIterator<Item = T>, places: u32) -> &mut Self {
        self.put("( ");
        numbers.into_iter().for_each(|number| _ = self.number(number, places));
        self.put(") ")
    }

    /// Ends a line, without the space after its last word.
    pub fn line(&mut self) -> &mut Self {
        self.0.pop_if(|last| *last == b' ');
        self.put("\n")
    }

    /// Writes a `number` that is counted in units of its last decimal place.
    fn scaled(&mut self, number: i64, mut places: u32) -> &mut Self {
        let mut rest = number.unsigned_abs();
        while places > 0 && rest.is_multiple_of(10) {
            (rest, places) = (rest / 10, places - 1);
        }
        if number < 0 {
            self.0.push(b'-');
        }
        if places == 0 {
            return self.digits(rest, 1, b' ');
        }
        let unit = 10u64.pow(places);
        self.digits(rest / unit, 1, b'.').digits(rest % unit, places as usize, b' ')
    }

    /// Writes at least `least` digits, and then `end`.
    #[inline]
    fn digits(&mut self, mut number: u64, least: usize, end: u8) -> &mut Self {
        if number >= 10_000_000 || least > 7 {
            return self.long_digits(number, least, end);
        }
        // They are gathered in one word, since a copy of a fixed size takes no call.
        let (mut word, mut length) = (u64::from(end), 1);
        while number > 0 || length <= least {
            (word, length) = (word << 8 | (u64::from(b'0') + number % 10), length + 1);
            number /= 10;
        }
        let length = self.0.len() + length;
        self.0.extend_from_slice(&word.to_le_bytes());
        self.0.truncate(length);
        self
    }

    #[cold]
    fn long_digits(&mut self, number: u64, least: usize, end: u8) -> &mut Self {
        self.digits(number / 10_000_000, least.saturating_sub(7), end).0.pop();
        self.digits(number % 10_000_000, 7, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_numbers_keep_every_digit() {
        let mut text = Text::default();
        text.whole(10_000_000).whole(i64::MIN).tuple([0.000_000_001, -0.123_456_789, 0.000_000_5], NORMAL);
        let expected = "10000000 -9223372036854775808 ( 0.000000001 -0.123456789 0.0000005 ) ";
        assert_eq!(str::from_utf8(&text.0).unwrap(), expected);
    }

    #[test]
    fn numbers_are_short_and_plain() {
        let mut text = Text::default();
        text.tuple([0.0, -0.0, 1e-9, -0.05, 100.0, 99.999_999_9, -1_234.567_891_2], PLAIN)
            .name(b"a\"b")
            .line();
        assert_eq!(str::from_utf8(&text.0).unwrap(), "( 0 0 0 -0.05 100 100 -1234.567891 ) \"a_b\"\n");
    }
}
