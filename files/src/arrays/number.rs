//! The types of number that an array can hold.

/// How one element is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    kind: Kind,
    bytes: usize,
    big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    BrainFloat,
}

impl Number {
    /// bfloat16, which NumPy has no name for.
    pub const BRAIN_FLOAT: Self = Self { kind: Kind::BrainFloat, bytes: 2, big_endian: false };

    /// Parses a NumPy type such as `<f4` or `u1`. Gives `None` unless it is a real number.
    pub fn from_numpy(text: &str) -> Option<Self> {
        let (kind, bytes) = text.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
        let bytes = bytes.parse().ok()?;
        let kind = match (kind, bytes) {
            ("i", 1 | 2 | 4 | 8) => Kind::Signed,
            ("u", 1 | 2 | 4 | 8) | ("b", 1) => Kind::Unsigned,
            ("f", 2 | 4 | 8) => Kind::Float,
            _ => return None,
        };
        Some(Self { kind, bytes, big_endian: text.starts_with('>') })
    }

    /// The size of one element in bytes.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    pub(super) fn read(self, from: &[u8]) -> f64 {
        let (bytes, append) =
            (from[..self.bytes].iter(), |bits: u64, &byte| bits << 8 | u64::from(byte));
        let bits = if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused) as f64,
            (Kind::Unsigned, _) => bits as f64,
            (Kind::BrainFloat, _) => half::bf16::from_bits(bits as u16).into(),
            (Kind::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
        }
    }
}
