//! A translation unit, with the headers that it includes.

use std::fmt::{Display, Write};

use crate::Layout;

/// C++ that needs no file on disk.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub(crate) text: String,
    /// The name and the text of each header.
    pub(crate) headers: Vec<(String, String)>,
}

impl Source {
    /// Offers headers under names such as `fit/data.cuh`. They include each other by relative
    /// paths, as they do on a disk.
    pub fn offer(mut self, headers: &[(&str, &str)]) -> Self {
        let named = |&(name, text): &(&str, &str)| (name.to_owned(), with_full_names(name, text));
        self.headers.extend(headers.iter().map(named));
        self
    }

    /// Offers a header, and includes it at this point.
    pub fn include(self, name: &str, text: &str) -> Self {
        self.offer(&[(name, text)]).line(format_args!("#include \"{name}\""))
    }

    /// Defines a macro at this point.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.line(format_args!("#define {name} {value}"))
    }

    /// Makes the compiler refuse the unit unless each of these structs has Rust's size and offsets.
    pub fn check_layouts(self, layouts: &[Layout]) -> Self {
        layouts.iter().fold(self, |source, layout| source.line(layout.assertions()))
    }

    /// Appends text as it is.
    pub fn line(mut self, text: impl Display) -> Self {
        let _ = writeln!(self.text, "{text}");
        self
    }
}

/// NVRTC finds a header by the very text of the `#include`, so each is given its full name.
fn with_full_names(name: &str, text: &str) -> String {
    let resolve = |line: &str| {
        let (relative, _) = line.strip_prefix("#include \"")?.split_once('"')?;
        let mut parts = Vec::from_iter(name.split('/'));
        parts.pop();
        for part in relative.split('/') {
            match part {
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        Some(format!("#include \"{}\"", parts.join("/")))
    };
    text.lines().map(|line| resolve(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn relative_includes_get_full_names_and_lines_keep_their_numbers() {
        let text = "#include <cmath>\n#include \"../a.cuh\"\n\n#include \"c/d.cuh\"\n";
        assert_eq!(
            super::with_full_names("fit/b/e.cuh", text),
            "#include <cmath>\n#include \"fit/a.cuh\"\n\n#include \"fit/b/c/d.cuh\"\n"
        );
    }
}
