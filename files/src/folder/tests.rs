use tempfile::{TempDir, tempdir};

use super::*;

const NONE: [&str; 0] = [];
const NOTES: OutputKind = OutputKind {
    name: "notes",
    likeness: |folder, name| match fs::read(folder.join(name)).as_deref() {
        Ok(b"similar") => Likeness::Similar,
        Ok(b"editable") => Likeness::Editable,
        Ok(b"intact") => Likeness::Intact,
        _ => Likeness::Foreign,
    },
};

fn staged(folder: &TempDir, names: &[&str], text: &str) -> Result<OutputFolder> {
    let out = OutputFolder::open(folder.path(), NOTES, ["a", "b", "c"], NONE)?;
    names.iter().try_for_each(|name| out.write(name, text)).map(|()| out)
}

fn run(folder: &TempDir, names: &[&str], text: &str) -> Result<Changes> {
    staged(folder, names, text)?.commit(|_| false)
}

fn put(folder: &TempDir, name: &str, text: &str) {
    crate::write(folder.path().join(name), text).unwrap();
}

/// All but the manifest, as `name=text`.
fn contents(folder: impl AsRef<Path>) -> String {
    let entries = fs::read_dir(folder).unwrap().flatten();
    let described = entries.filter(|entry| entry.file_name() != MANIFEST_FILE).map(|entry| {
        let text = fs::read_to_string(entry.path());
        let text = text.unwrap_or_else(|_| format!("[{}]", contents(entry.path())));
        format!("{}={text}", entry.file_name().display())
    });
    Vec::from_iter(BTreeSet::from_iter(described)).join(" ")
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_run_removes_its_stale_files_and_leaves_all_others() {
    let folder = tempdir().unwrap();
    run(&folder, &["a", "b", "deep/c", "d"], "old").unwrap();
    put(&folder, "c", "similar");
    put(&folder, "d", "edited");
    let Changes { removed, warnings } = run(&folder, &["a"], "new").unwrap();
    assert_eq!(contents(&folder), "a=new c=similar d=edited");
    assert_eq!(removed, ["b", "deep/c"]);
    assert!(warnings.len() == 1 && warnings[0].contains("d: is of an earlier run"));
}

#[test]
fn a_foreign_or_edited_file_and_one_of_another_kind_are_refused() {
    let folder = tempdir().unwrap();
    run(&folder, &["a", "b"], "old").unwrap();
    put(&folder, "b", "odd");
    put(&folder, "c", "similar");
    assert_refused(run(&folder, &["a", "b"], "new"), "b: has been changed");
    assert_refused(run(&folder, &["a", "c"], "new"), "c: is not known to be");
    assert_refused(run(&folder, &["a/below"], "new"), "a/below: cannot write");
    let other = OutputKind { name: "others", ..NOTES };
    let mut out = OutputFolder::open(folder.path(), other, ["a"], NONE).unwrap();
    assert_refused(out.reserve(["a"]), "a: belongs to the notes");
    assert_refused(run(&folder, &["a"], "new"), "another gainsmith is writing here");
    out.write("e", "other").and_then(|()| out.commit(|_| false)).unwrap();
    drop(out);
    assert_eq!(contents(&folder), "a=old b=odd c=similar e=other");

    put(&folder, "b", "intact");
    put(&folder, "c", "");
    run(&folder, &["a", "b", "c"], "new").unwrap();
    assert_eq!(contents(&folder), "a=new b=new c=new e=other");
}

#[test]
fn an_input_is_neither_replaced_nor_removed() {
    let folder = tempdir().unwrap();
    run(&folder, &["a", "b"], "old").unwrap();
    let mut out =
        OutputFolder::open(folder.path(), NOTES, NONE, [folder.path().join("b")]).unwrap();
    assert_refused(out.reserve(["b"]), "is also an input");
    let changes = out.write("a", "new").and_then(|()| out.commit(|_| false)).unwrap();
    assert!(changes.warnings[0].contains("this command reads it"));
    drop(out);
    assert_eq!(contents(&folder), "a=new b=old");
}

#[test]
fn without_a_manifest_files_go_by_their_likeness() {
    let folder = tempdir().unwrap();
    for (name, text) in [("a", "editable"), ("b", "similar"), ("c", "mine")] {
        put(&folder, name, text);
    }
    assert_refused(run(&folder, &["c"], "new"), "c: is not known to be");
    let changes = run(&folder, &["a"], "new").unwrap();
    assert_eq!(contents(&folder), "a=new c=mine replaced-1=[a=editable]");
    assert!(changes.warnings[0].contains("replaced-1: holds the earlier a"));
}

#[test]
fn a_file_that_appears_or_changes_during_the_work_is_set_aside() {
    let folder = tempdir().unwrap();
    run(&folder, &["a"], "old").unwrap();
    let mut out = staged(&folder, &["a", "b"], "new").unwrap();
    put(&folder, "a", "mine");
    put(&folder, "b", "mine");
    out.commit(|_| false).unwrap();
    drop(out);
    assert_eq!(contents(&folder), "a=new b=new replaced-1=[a=mine b=mine]");
}

#[test]
fn a_reader_or_a_writer_completes_an_exchange_that_was_cut_at_any_step() {
    // `None` removes an old file, and `Some` moves a new one into place.
    let steps =
        [("b", None), ("c", None), ("a", Some(())), ("b", Some(())), (MANIFEST_FILE, Some(()))];
    for (done, is_reader) in (0..=steps.len()).flat_map(|done| [(done, true), (done, false)]) {
        let folder = tempdir().unwrap();
        run(&folder, &["a", "b", "c"], "old").unwrap();
        let earlier_reader = FolderState::settle(folder.path()).unwrap();
        let out = staged(&folder, &["a", "b"], "newer").unwrap();
        earlier_reader.check().unwrap();
        let (journal, manifest, _) = out.plan(|_| false);
        journal.begin(folder.path(), &manifest).unwrap();
        for (name, is_new) in &steps[..done] {
            let path = folder.path().join(name);
            match is_new {
                Some(()) => fs::rename(folder.path().join(STAGING).join(name), path).unwrap(),
                None => fs::remove_file(path).unwrap(),
            }
        }
        assert_refused(earlier_reader.check(), "while they were being read");
        assert_refused(FolderState::settle(folder.path()), "only partly in place");
        drop(out);

        if is_reader {
            FolderState::settle(folder.path()).unwrap().check().unwrap();
        } else {
            drop(staged(&folder, &["a", "b"], "never committed").unwrap());
        }
        assert_eq!(contents(&folder), "a=newer b=newer", "after {done} steps");
        assert_refused(earlier_reader.check(), "while they were being read");
    }
}

#[test]
#[cfg(unix)]
fn links_are_written_through_and_can_be_staged_twice() {
    let (folder, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    put(&elsewhere, "b", "similar");
    std::os::unix::fs::symlink(elsewhere.path().join("b"), folder.path().join("b")).unwrap();
    run(&folder, &["a", "b"], "new").unwrap();
    assert_eq!(contents(&elsewhere), "b=new");
    for _ in 0..2 {
        let mut out = staged(&folder, &[], "").unwrap();
        out.link("a", &elsewhere.path().join("b"), &sha256("new")).unwrap();
        out.commit(|_| false).unwrap();
    }
    assert_eq!([contents(&folder), contents(&elsewhere)], ["a=new", "b=new"]);
}

#[test]
fn a_manifest_of_version_1_is_read_and_a_damaged_one_is_refused() {
    let folder = tempdir().unwrap();
    let manifest = format!(
        r#"{{"format": "gainsmith outputs", "version": 1, "outputs": {{"notes": {{"b": "{}"}}}}}}"#,
        sha256("old")
    );
    put(&folder, "b", "old");
    for (text, cause) in [
        (manifest[..60].to_owned(), "is damaged"),
        (manifest.replace(": 1,", ": 2,"), "of version 2"),
        (manifest.replace(r#""b""#, r#""../b""#), "no file within its folder"),
    ] {
        put(&folder, MANIFEST_FILE, &text);
        assert_refused(run(&folder, &["a"], "new"), cause);
    }
    put(&folder, MANIFEST_FILE, &manifest);
    run(&folder, &["a"], "new").unwrap();
    assert_eq!(contents(&folder), "a=new");
}
