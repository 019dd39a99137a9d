//! A verdict in the forms that CI systems show: JUnit XML and Markdown.

use std::fmt::Display;

use crate::{Check, Verdict, figure};

impl<N: Display> Verdict<N> {
    /// A test suite of this name, with a case for each check.
    pub fn junit(&self, suite: &str) -> String {
        let (suite, tests) = (xml(suite), self.checks.len());
        let failures = self.checks.iter().filter(|check| !check.passed).count();
        let case = |check: &Check<N>| {
            let (value, limit) = (figure(check.value), figure(check.limit));
            let failure = if check.passed {
                String::new()
            } else {
                format!("<failure message=\"{value} is not within the limit of {limit}\"/>")
            };
            let name = xml(&check.name.to_string());
            format!(
                "    <testcase classname=\"{suite}\" name=\"{name}\">{failure}<system-out>{value}, limit {limit}</system-out></testcase>\n"
            )
        };
        let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"0\"");
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"{suite}\" {counts}>\n{}  </testsuite>\n</testsuites>\n",
            self.checks.iter().map(case).collect::<String>()
        )
    }

    /// A heading with the outcome, these lines of text, and a table of the checks.
    pub fn markdown(&self, title: &str, lines: &[String]) -> String {
        let word = |passed| if passed { "passed" } else { "**FAILED**" };
        let compared = self.checks.iter().any(|check| check.baseline.is_some());
        let baseline = |cell: &str| if compared { format!(" {cell} |") } else { String::new() };
        let mut page = format!("### {}: {}\n\n", markdown(title), word(self.passed));
        page.extend(lines.iter().map(|line| markdown(line) + "\n\n"));
        page += &format!(
            "| check | value |{} limit | |\n|---|--:|{}--:|---|\n",
            baseline("baseline"),
            baseline("--:")
        );
        page.extend(self.checks.iter().map(|check| {
            format!(
                "| {} | {} |{} {} | {} |\n",
                markdown(&check.name.to_string()),
                figure(check.value),
                baseline(&check.baseline.map(figure).unwrap_or_default()),
                figure(check.limit),
                word(check.passed)
            )
        }));
        page
    }
}

fn xml(text: &str) -> String {
    escape(text, |c| "<>&\"'".contains(c))
}

/// Underscores inside a word mean nothing in Markdown, and are in every check's name.
fn markdown(text: &str) -> String {
    let emphasises = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word.starts_with('_') || word.ends_with('_'));
    escape(text, |c| "<>&|`*[]\\~!#@$".contains(c) || (c == '_' && emphasises))
}

/// Both formats read a numeric reference as plain text. XML has none for control characters.
fn escape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let one = |c: char| match c {
        '\u{fffe}' | '\u{ffff}' => " ".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ if is_special(c) => format!("&#{};", c as u32),
        _ => c.to_string(),
    };
    text.chars().map(one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        let name = "a\"/><b>|\n[x](y) _z_\u{1}";
        let verdict =
            Verdict::new(vec![Check::new(name, f64::NAN, 1.0), Check::new("max_rms", 0.5, 1.0)]);
        let (junit, page) = (verdict.junit(name), verdict.markdown(name, &[name.to_owned()]));
        assert!(
            !junit.contains("<b>")
                && !junit.contains('\u{1}')
                && junit.contains("tests=\"2\" failures=\"1\"")
        );
        assert_eq!(junit.matches("<failure").count(), 1);
        assert!(["<b>", "[x]", "_z_"].iter().all(|markup| !page.contains(markup)));
        assert!(
            page.lines().skip(4).all(|row| row.matches('|').count() == 5)
                && page.contains("| max_rms |")
        );
    }
}
