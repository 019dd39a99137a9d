//! What was written against release 05de87e still works: its flags, config keys and JSON fields.
//!
//! The other files of this folder record that release, and are never edited. A later release adds
//! files beside them.

use crate::common::Folder;

/// Each paragraph is a command, and then the words that it must still know.
fn paragraphs(text: &str) -> impl Iterator<Item = (&str, std::str::SplitWhitespace<'_>)> {
    let split = text.split("\n\n").filter_map(|paragraph| paragraph.split_once('\n'));
    split.map(|(command, words)| (command, words.split_whitespace()))
}

#[test]
fn every_released_flag_exists() {
    for (command, flags) in paragraphs(include_str!("flags.txt")) {
        let help = Folder::new().succeeds(&format!("{command} --help")).stdout;
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let known = Vec::from_iter(options.flat_map(|line| line.split([' ', ',']).take(8)));
        for flag in flags {
            assert!(known.contains(&flag), "{command} has lost {flag}");
        }
    }
}

#[test]
fn every_released_config_key_is_read() {
    Folder::new().succeeds("generate --config repo:tests/release/config.toml --out data");
}

#[test]
fn every_released_json_field_is_written() {
    let folder = Folder::new();
    for (command, pointers) in paragraphs(include_str!("json.txt")) {
        let json = match command.split_once(" > ") {
            Some((command, file)) => {
                folder.without_tools(command);
                folder.json(file)
            }
            None => folder.gainsmith(command).json(),
        };
        for pointer in pointers {
            assert!(json.pointer(pointer).is_some(), "{command} has lost {pointer}");
        }
    }
}
