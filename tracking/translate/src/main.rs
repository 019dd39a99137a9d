//! Writes `kernels/cuda/generated` from `tracking/formulas`: `cargo run --release -p gainsmith-translate`.
//!
//! Each Rust file becomes a header with the same names and comments, for one lane: `S` is `float`, `S::Index` and `usize`
//! are `u32`, and `S::Mask` is `bool`. It translates the syntax, and infers no type but that of a field. So the formulas
//! keep to a part of Rust that means the same in C++:
//!
//! - There are structs, constants, functions and methods, but no enums, closures, iterators or macros.
//! - A tuple may only pair the patterns of a `let` with their values.
//! - A whole number without a suffix is unsigned, and `!` is never bitwise.
//! - A slice has no length, and a struct comes after the structs that it holds.
//!
//! Any other syntax is refused with its line.

mod body;
mod expression;
mod header;
mod layout;
mod source;
mod types;

use std::fs;
use std::path::{Path, PathBuf};

use self::source::Formulas;

/// A file, or a place in one, and what is wrong there.
type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    let folder = in_repository("kernels/cuda/generated");
    let headers = headers()?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    for (name, text) in headers {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// The path of each header below the folder of all, and its text.
fn headers() -> Result<Vec<(String, String)>, Failure> {
    Formulas::read(&in_repository("tracking/formulas/src"))?.translate()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::files_in;

    fn translated(rust: &str) -> Result<String, String> {
        let headers = Formulas::parse([("demo".to_owned(), rust.to_owned())])
            .and_then(|formulas| formulas.translate());
        headers.map(|mut headers| headers.remove(0).1).map_err(|failure| failure.to_string())
    }

    #[test]
    fn the_generated_headers_are_fresh() {
        let folder = in_repository("kernels/cuda/generated");
        let mut expected = headers().unwrap();
        expected.sort();
        let stale = "run `cargo run --release -p gainsmith-translate`";
        assert_eq!(files_in(&folder, &folder).unwrap().len(), expected.len(), "{stale}");
        for (name, text) in expected {
            assert!(
                fs::read_to_string(folder.join(&name)).is_ok_and(|stored| stored == text),
                "{name} is stale: {stale}"
            );
        }
    }

    #[test]
    fn what_differs_between_the_languages_is_spelled_out() {
        for (rust, cxx) in [
            ("a & b == c", "(a & b) == c"),
            ("a - (b - c)", "a - (b - c)"),
            ("1 << a + b", "1u << (a + b)"),
            ("a * select(b.below(c), a, S::of(1e3))", "a * (b < c ? a : 1e3f)"),
            ("a * S::of(b + c)", "a * (b + c)"),
            ("- -a", "-(-a)"),
            ("let (a, b) = (b, a); a", "const auto a2 = b;\n  const auto b2 = a;\n  return a2;"),
            ("Pair { second: a & b, first: 0 }", "Pair{0u, bool(a & b)}"),
        ] {
            let text = translated(&format!(
                "struct Pair {{ first: u32, second: bool }} fn f(a: u32, b: u32) -> u32 {{ {rust} }}"
            ));
            assert!(text.as_ref().is_ok_and(|text| text.contains(cxx)), "{rust}: {text:?}");
        }
    }

    #[test]
    fn other_syntax_is_refused_with_its_line() {
        for body in ["match a { _ => 0 }", "(|| a)()", "for k in 0..=a {}", "(a, a)"] {
            let refusal = translated(&format!("fn f(a: u32) {{\n{body};\n}}")).unwrap_err();
            assert!(refusal.starts_with("demo.rs:2: "), "{refusal}");
        }
    }
}
