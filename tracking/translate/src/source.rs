//! The Rust files of the formulas.

use std::fs;
use std::path::Path;

use syn::spanned::Spanned;
use syn::{Item, ItemStruct};

use crate::Failure;
use crate::header::header;

/// The folder whose C++ is written by hand.
const PRIMITIVES: &str = "lanes";

pub struct Formulas(Vec<Module>);

/// One file.
pub struct Module {
    /// Its path without the ending, such as `ckf/filter`.
    pub path: String,
    pub text: String,
    pub syntax: syn::File,
}

/// A file among all the others.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    all: &'a [Module],
}

impl Formulas {
    pub fn read(root: &Path) -> Result<Self, Failure> {
        let names = files_in(root, root)?;
        let paths = names.iter().filter_map(|name| name.strip_suffix(".rs"));
        let translated = paths.filter(|path| {
            !(path.starts_with(PRIMITIVES) || path.ends_with("/mod") || *path == "lib")
        });
        let files = translated.map(|path| {
            Ok((path.to_owned(), fs::read_to_string(root.join(format!("{path}.rs")))?))
        });
        Self::parse(files.collect::<Result<Vec<_>, Failure>>()?)
    }

    /// Parses files, each given by its path and its text.
    pub fn parse(files: impl IntoIterator<Item = (String, String)>) -> Result<Self, Failure> {
        let parse = |(path, text): (String, String)| {
            let syntax = syn::parse_file(&text).map_err(|error| located(&path, &error))?;
            Ok(Module { path, text, syntax })
        };
        files.into_iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn translate(&self) -> Result<Vec<(String, String)>, Failure> {
        let translate = |module| {
            let text = header(Context { module, all: &self.0 })
                .map_err(|error| located(&module.path, &error))?;
            Ok((format!("{}.cuh", module.path), text))
        };
        self.0.iter().map(translate).collect()
    }
}

impl Module {
    /// Its folder, which is its namespace. That of a file at the top is empty.
    pub fn folder(&self) -> &str {
        self.path.split_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn structs(&self) -> impl Iterator<Item = &ItemStruct> {
        self.syntax
            .items
            .iter()
            .filter_map(|item| if let Item::Struct(item) = item { Some(item) } else { None })
    }
}

impl<'a> Context<'a> {
    /// The struct of this name: the folder's own, or else the first.
    pub fn find_struct(&self, name: &str) -> Option<&'a ItemStruct> {
        let near = self.all.iter().filter(|module| module.folder() == self.module.folder());
        near.chain(self.all).flat_map(Module::structs).find(|item| item.ident == name)
    }

    pub fn has_module(&self, path: &str) -> bool {
        self.all.iter().any(|module| module.path == path)
    }
}

/// The error for syntax that has no translation.
pub fn refuse<T>(syntax: &impl Spanned) -> syn::Result<T> {
    Err(syn::Error::new(syntax.span(), "this has no translation to C++"))
}

/// The files below a folder, as sorted paths from `root`.
pub fn files_in(root: &Path, folder: &Path) -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => names.extend(files_in(root, &path)?),
            path => names.push(path.strip_prefix(root)?.to_string_lossy().replace('\\', "/")),
        }
    }
    names.sort();
    Ok(names)
}

fn located(path: &str, error: &syn::Error) -> Failure {
    format!("{path}.rs:{}: {error}", error.span().start().line).into()
}
