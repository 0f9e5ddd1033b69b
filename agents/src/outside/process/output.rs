//! What a process prints, of which the beginning and the end are kept.

use std::collections::VecDeque;

use snake_env::input::decode_handed_in;

const HEAD: usize = 16 << 10;
const TAIL: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// The bytes printed, kept or not.
    pub(super) total: u64,
}

impl Output {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (first, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    /// What is kept, without the control characters that would drive a terminal.
    pub(super) fn text(&self) -> String {
        let mut bytes = self.head.clone();
        let dropped = self.total - (self.head.len() + self.tail.len()) as u64;
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(&self.tail);
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let text: String = lines.map(|line| decode_handed_in(line).0).collect();
        text.replace(|character: char| character.is_control() && !"\n\t".contains(character), "")
    }
}
