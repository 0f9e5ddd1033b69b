//! Weights as lines of text, which take less room and compile faster than numbers.

use snake_env::Error;

/// None of these needs an escape or can form a trigraph.
pub const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";
/// Visual Studio takes 16 KB in one literal, and 65,536 literals from a whole class.
const DIGITS_PER_LINE: usize = 7800;
/// With its quotes and comma, and the line end of Windows.
const BYTES_PER_LINE: usize = DIGITS_PER_LINE + 5;

pub struct Table<'a> {
    pub name: &'a str,
    pub weights: Vec<f32>,
}

/// Each weight is a number of its table's unit, in a fixed count of digits.
#[derive(Clone, Copy)]
pub struct Packing {
    digits: usize,
}

impl Packing {
    /// The most exact one that fits `count` weights into `bytes`: 18 bits each, or else 12.
    pub fn finest(count: usize, bytes: usize) -> Result<Self, Error> {
        let [fine, coarse] = [3, 2].map(|digits| Self { digits });
        let capacity = |packing: Self| bytes / BYTES_PER_LINE * packing.weights_per_line();
        [fine, coarse].into_iter().find(|&packing| count <= capacity(packing)).ok_or_else(|| {
            Error::Invalid(format!(
                "the model has {count} weights, but a header of 2 MB holds at most {}",
                capacity(coarse)
            ))
        })
    }

    pub fn digits(self) -> usize {
        self.digits
    }

    /// The number that stands for 0.
    pub fn middle(self) -> usize {
        ALPHABET.len().pow(self.digits as u32) / 2
    }

    pub fn weights_per_line(self) -> usize {
        DIGITS_PER_LINE / self.digits
    }

    /// A line of C++ for each table, with its size and unit.
    pub fn table_list(self, tables: &[Table<'_>]) -> String {
        let line = |table: &Table<'_>| {
            format!("    {{{}, {:e}}},  // {}\n", table.weights.len(), self.unit(table), table.name)
        };
        tables.iter().map(line).collect()
    }

    /// A string literal on each line.
    pub fn weight_lines(self, tables: &[Table<'_>]) -> String {
        let digits: Vec<char> = tables.iter().flat_map(|table| self.spell(table)).collect();
        let line = |digits: &[char]| format!("\"{}\",\n", String::from_iter(digits));
        digits.chunks(DIGITS_PER_LINE).map(line).collect()
    }

    fn unit(self, table: &Table<'_>) -> f64 {
        let largest = table.weights.iter().fold(f32::MIN_POSITIVE, |most, it| most.max(it.abs()));
        f64::from(largest) / (self.middle() - 1) as f64
    }

    fn spell(self, table: &Table<'_>) -> impl Iterator<Item = char> {
        let unit = self.unit(table);
        table.weights.iter().flat_map(move |&weight| {
            let number = (f64::from(weight) / unit + self.middle() as f64).round() as usize;
            let digit =
                move |place: usize| char::from(ALPHABET.as_bytes()[(number >> (6 * place)) % 64]);
            (0..self.digits).rev().map(digit)
        })
    }
}
