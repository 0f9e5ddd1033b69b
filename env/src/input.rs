//! Reading and checking what users write, in one way for every crate of the project.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use encoding_rs::{Encoding, GBK, UTF_8};

use crate::Error;

/// Reads a whole file, refusing one of more than `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let unreadable = |cause| Error::file(path, format!("cannot be read: {cause}"));
    let too_large =
        || Error::file(path, format!("is larger than the limit of {} KiB", limit >> 10));
    let file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length > limit {
        return Err(too_large());
    }
    // Pipes and devices report no length, so the read is bounded too.
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file: UTF-8, or UTF-16 with a byte order mark, with any line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    decode_text(&read_bytes(path, limit)?).map_err(|cause| Error::file(path, cause))
}

/// Decodes text as [`read_text`] does. Line ends become `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, Error> {
    // Bytes of another encoding are replaced, not refused: most stand in comments.
    let (text, _, _) = UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Error::Invalid("is not text; save it as UTF-8".into()));
    }
    let mut unified = String::with_capacity(text.len());
    let mut pieces = text.split('\r');
    unified.extend(pieces.next());
    unified.extend(pieces.flat_map(|piece| ["\n", piece.strip_prefix('\n').unwrap_or(piece)]));
    Ok(unified)
}

/// Decodes what a student hands in: a header, a file's name or what the header prints. The course's
/// Windows saves these as GBK unless they are Unicode. Also returns the encoding that was read.
pub fn decode_handed_in(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let (text, encoding, _) = if str::from_utf8(bytes).is_ok() { UTF_8 } else { GBK }.decode(bytes);
    (text, encoding)
}

/// An agent's name as results show it. If it holds a URL, that loses its password and its query.
///
/// ```
/// use snake_env::input::without_secrets;
///
/// assert_eq!(without_secrets("old=https://me:word@host/v2?token=1"), "old=https://host/v2");
/// ```
pub fn without_secrets(name: &str) -> String {
    let Some((start, rest)) = name.split_once("://") else { return name.into() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!("{start}://{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
}

/// Reads a whole number, 0 or more, in any of the ways that the project takes one.
///
/// ```
/// use snake_env::input::parse_count;
///
/// for text in ["1500000", "1_500_000", "1.5e6", "1500k", "1.5M", "0x16e360"] {
///     assert_eq!(parse_count(text), Some(1_500_000));
/// }
/// assert_eq!(parse_count("1.5"), None);
/// ```
pub fn parse_count(text: &str) -> Option<u64> {
    let text = text.trim().replace('_', "").to_lowercase();
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    text.parse().ok().or_else(|| {
        let number: f64 = text.replace('k', "e3").replace('m', "e6").parse().ok()?;
        // Beyond this, a float no longer holds every whole number.
        (number.fract() == 0.0 && (0.0..9e15).contains(&number)).then_some(number as u64)
    })
}

/// Refuses a setting outside `range` (or NaN), naming the range.
pub fn check_range<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::setting(key, format!("is {value}, but must be from {low} to {high}")))
}

/// Advice for an unknown `word`: the nearest of `known` if one is close, otherwise all of them.
pub fn suggest(word: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let word = word.to_lowercase();
    let likeness = |name: &&String| strsim::jaro_winkler(&word, &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(&nearest) > 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", known.join(", ")),
        None => "none is accepted here".into(),
    }
}
