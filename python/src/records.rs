//! The rows that a job gives to Python, which makes an array of records of them.

use std::borrow::Cow;

use gainsmith_pipeline::columnar::{Cell, Type};
use serde_json::{Value, json};

/// The bytes of each column, as NumPy has them. A word is its position among the words, and a null is NaN or −1.
pub struct Records {
    columns: Vec<(String, Type)>,
    bytes: Vec<Vec<u8>>,
    words: Vec<Cow<'static, str>>,
}

impl Records {
    pub fn new(columns: Vec<(String, Type)>) -> Self {
        Self { bytes: vec![Vec::new(); columns.len()], columns, words: Vec::new() }
    }

    /// Adds whole rows.
    pub fn extend(&mut self, cells: Vec<Cell>) {
        for (cell, at) in cells.into_iter().zip((0..self.columns.len()).cycle()) {
            let bytes = &mut self.bytes[at];
            match (cell, self.columns[at].1) {
                (Cell::Whole(number), _) => bytes.extend((number as i64).to_ne_bytes()),
                (Cell::Single(x), _) => bytes.extend(x.to_ne_bytes()),
                (Cell::Double(x), _) => bytes.extend(x.to_ne_bytes()),
                (Cell::Text(word), _) => {
                    let known = self.words.iter().position(|known| *known == word);
                    bytes.extend((known.unwrap_or(self.words.len()) as i64).to_ne_bytes());
                    self.words.extend(known.is_none().then_some(word));
                }
                (_, Type::Single) => bytes.extend(f32::NAN.to_ne_bytes()),
                (_, Type::Double) => bytes.extend(f64::NAN.to_ne_bytes()),
                _ => bytes.extend((-1_i64).to_ne_bytes()),
            }
        }
    }

    /// The names and NumPy's types of the columns with the words, and the bytes of each column.
    pub fn finish(self) -> (Value, Vec<Vec<u8>>) {
        let dtype = |kind| match kind {
            Type::Text => "str",
            Type::Single => "float32",
            Type::Double => "float64",
            _ => "int64",
        };
        let columns =
            Vec::from_iter(self.columns.into_iter().map(|(name, kind)| (name, dtype(kind))));
        (json!({ "columns": columns, "words": self.words }), self.bytes)
    }
}
