//! The header's namespace.

use std::fmt::{self, Display};
use std::str::FromStr;

/// C++'s keywords, then names that the language, CUDA or the header itself has taken.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
    or_eq private protected public register reinterpret_cast requires return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename \
    union unsigned using virtual void volatile wchar_t while xor xor_eq \
    std main linux unix NULL gainsmith_harness";
/// Functions that the header's `<cmath>` declares outside any namespace, also with `f` or `l` after them.
const MATHEMATICAL: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh div drem erf erfc \
    exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot j0 j1 jn ldexp lgamma log log10 \
    log1p log2 logb modf nan pow rand random remainder rint round sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

/// A valid name for a C++ namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Name {
    /// The default for a table's model, as [`Self::default`] is for a gain.
    pub fn for_table() -> Self {
        Self("surrogate".to_owned())
    }

    /// The first namespace that a header opens.
    pub fn in_header(text: &str) -> Option<Self> {
        let opened = text.lines().find_map(|line| line.trim_start().strip_prefix("namespace "))?;
        opened.split('{').next()?.trim().parse().ok()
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
        let well_formed = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && text.len() <= 100;
        if !well_formed {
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
        if MATHEMATICAL
            .split(' ')
            .any(|word| matches!(text.strip_prefix(word), Some("" | "f" | "l")))
        {
            return Err(format!("`{text}` is a function of the C library: try `{text}_net`"));
        }
        Ok(Self(text.to_owned()))
    }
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
