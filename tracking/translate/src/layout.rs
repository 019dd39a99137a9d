//! Lines of C++, with their indentation, their comments and their breaks.

use syn::{Attribute, Expr, ExprLit, Lit, Meta};

/// The columns of a line.
const WIDTH: usize = 120;

#[derive(Default)]
pub struct Lines {
    pub text: String,
    pub depth: usize,
}

impl Lines {
    /// Adds a line. A long one is broken at the spaces that lie in the fewest brackets.
    pub fn line(&mut self, line: &str) {
        let (mut rest, mut indent, mut brackets) = (line, 2 * self.depth, 0);
        while let Some((at, open)) = best_break(rest, WIDTH - indent, brackets) {
            self.text += &format!("{:indent$}{}\n", "", &rest[..at]);
            (rest, indent, brackets) = (&rest[at + 1..], 2 * self.depth + 4, open);
        }
        self.text += &format!("{:indent$}{rest}\n", "");
    }

    /// Adds an empty line, unless a block has just begun.
    pub fn gap(&mut self) {
        if !(self.text.ends_with("\n\n") || self.text.ends_with("{\n")) {
            self.text.push('\n');
        }
    }

    /// Adds a line that ends in a brace, and indents what follows.
    pub fn open(&mut self, head: &str) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
    }

    pub fn close(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(tail);
    }

    /// Adds the doc comments among these attributes.
    pub fn docs(&mut self, attributes: &[Attribute]) {
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
            if let Meta::NameValue(doc) = &attribute.meta
                && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &doc.value
            {
                self.line(&format!("//{}", text.value()));
            }
        }
    }
}

/// Where to break a line that is too long, and the brackets that are open there.
fn best_break(line: &str, room: usize, mut brackets: i32) -> Option<(usize, i32)> {
    if line.len() <= room || line.starts_with("//") {
        return None;
    }
    let mut breaks = Vec::new();
    for (at, pair) in line.as_bytes().windows(2).enumerate().take(room) {
        brackets += i32::from(b"([{".contains(&pair[0])) - i32::from(b")]}".contains(&pair[0]));
        if pair[1] == b' ' && b",+-*?:&|=".contains(&pair[0]) && 2 * at > room {
            breaks.push((2 * brackets + i32::from(pair[0] == b'*'), at + 1, brackets));
        }
    }
    breaks.into_iter().rev().min_by_key(|&(cost, ..)| cost).map(|(_, at, open)| (at, open))
}
