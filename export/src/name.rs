//! The header's namespace.

use std::fmt::{self, Display};
use std::str::FromStr;

use gainsmith_surrogate::Kind;

/// C++'s keywords, then names that the language, CUDA or the header itself has taken.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
    or_eq private protected public register reinterpret_cast requires return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename \
    union unsigned using virtual void volatile wchar_t while xor xor_eq \
    std main linux unix NULL gainsmith_harness";
/// The macros, types and functions that the header's `<cmath>`, or nvcc, declares outside any
/// namespace. A word that ends in `*` stands for all that begin so.
const TAKEN: &str = include_str!("taken.txt");

/// A valid name for a C++ namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Name {
    /// `surrogate`, the default for a table's model. [`Self::default`] is the default for a gain.
    pub fn for_table() -> Self {
        Self("surrogate".to_owned())
    }

    /// `classifier`, the default for a classifier.
    pub fn for_classifier() -> Self {
        Self("classifier".to_owned())
    }

    /// The default for this model's kind.
    pub(crate) fn default_for(model: &dyn Kind) -> Self {
        Self(model.template().default_name.to_owned())
    }

    /// The first namespace that a header opens.
    pub(crate) fn in_header(text: &str) -> Option<Self> {
        let opened = text.lines().find_map(|line| line.trim_start().strip_prefix("namespace "))?;
        let name = opened.split('{').next()?.trim();
        is_identifier(name).then(|| Self(name.to_owned()))
    }
}

impl Default for Name {
    fn default() -> Self {
        Self("kalman_gain".to_owned())
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !is_identifier(text) {
            return Err(
                "a name is a letter followed by letters, digits and underscores, 100 at most"
                    .to_owned(),
            );
        }
        if text.contains("__")
            || text.starts_with("GAINSMITH_")
            || RESERVED.split(' ').any(|word| word == text)
        {
            return Err(format!("`{text}` is reserved in C++"));
        }
        // glibc has each function of floats for five more types, as in `sinf64`.
        let sized =
            ["f32", "f32x", "f64", "f64x", "f128"].iter().find_map(|end| text.strip_suffix(end));
        let takes = |word: &str| match word.strip_suffix('*') {
            Some(start) => text.starts_with(start),
            None => word == text || Some(word) == sized,
        };
        if TAKEN.split_whitespace().any(takes) {
            return Err(format!("the C library or CUDA has taken `{text}`: try `my_{text}`"));
        }
        Ok(Self(text.to_owned()))
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && text.len() <= 100
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_identifiers_are_names() {
        for bad in [
            "",
            "2d",
            "_x",
            "a__b",
            "a b",
            "a::b",
            "x{}\n#error",
            "class",
            "constexpr",
            "std",
            "η",
            "gamma",
            "expf",
            "NAN",
            "M_PI",
            "size_t",
            "dim3",
            "cudaMalloc",
        ] {
            assert!(bad.parse::<Name>().is_err(), "{bad:?}");
        }
        assert_eq!("Pixel_gain2".parse::<Name>().unwrap().to_string(), "Pixel_gain2");
    }

    #[test]
    fn a_header_names_its_first_namespace() {
        let text = "// namespace comment {\nnamespace outer\r\n{\nnamespace detail {";
        assert_eq!(Name::in_header(text), "outer".parse().ok());
        assert_eq!(Name::in_header("int main() {}"), None);
    }
}
