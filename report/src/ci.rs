//! A verdict in the forms that CI systems show: JUnit XML and Markdown.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::figure;
use crate::verdict::Verdict;

impl Verdict {
    /// A test suite of this name, with a case for each check and with these lines as its output.
    pub(crate) fn junit(&self, name: &str, lines: &[String]) -> String {
        let case = |check: &str, status| {
            let mut case = TestCase::new(check, status);
            case.set_classname(name);
            case
        };
        let mut suite = TestSuite::new(name);
        for check in &self.checks {
            let [value, limit] = check.texts();
            let mut status = if check.passed {
                TestCaseStatus::success()
            } else {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            };
            status.set_message(match check.reason {
                Some(reason) => reason.to_string(),
                None => format!("{value} is not within the limit of {limit}"),
            });
            let mut case = case(&check.name, status);
            case.set_system_out(format!("{value}, limit {limit}"));
            suite.add_test_case(case);
        }
        for skipped in &self.not_checked {
            let mut status = TestCaseStatus::skipped();
            status.set_message(skipped.reason);
            suite.add_test_case(case(skipped.name, status));
        }
        suite.set_system_out(lines.join("\n"));
        let mut report = quick_junit::Report::new(name);
        report.add_test_suite(suite);
        report.to_string().expect("writing to memory cannot fail")
    }

    /// A heading with the outcome, these lines of text, and a table of the checks.
    pub(crate) fn markdown(&self, title: &str, lines: &[String]) -> String {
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
            let [value, limit] = check.texts();
            let name = markdown(&check.name);
            let old = baseline(&check.baseline.map(figure).unwrap_or_default());
            let reason = check.reason.map(|reason| format!(": {}", markdown(&reason.to_string())));
            let outcome = word(check.passed).to_owned() + &reason.unwrap_or_default();
            format!("| {name} | {value} |{old} {limit} | {outcome} |\n")
        }));
        page.extend(self.not_checked.iter().map(|one| {
            format!("| {} | |{} | not checked: {} |\n", one.name, baseline(""), one.reason)
        }));
        page
    }
}

/// Escapes text for Markdown. Underscores inside a word stay: they mean nothing, and are in every check's name.
fn markdown(text: &str) -> String {
    let emphasises = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word.starts_with('_') || word.ends_with('_'));
    let one = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if "<>&|`*[]\\~!#@$".contains(c) || (c == '_' && emphasises) => {
            format!("&#{};", c as u32)
        }
        _ => c.to_string(),
    };
    text.chars().map(one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Check;

    #[test]
    fn a_name_stays_text() {
        let name = "a\"/><b>|\n[x](y) _z_\u{1}";
        let verdict =
            Verdict::new(vec![Check::new(name, f64::NAN, 1.0), Check::new("max_rms", 0.5, 1.0)]);
        let (junit, page) = (verdict.junit(name, &[]), verdict.markdown(name, &[name.to_owned()]));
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
