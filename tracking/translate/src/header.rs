//! A whole file: its includes, constants, structs and functions.

use std::collections::BTreeSet;

use syn::{
    Attribute, Block, FnArg, GenericParam, ImplItem, Item, ItemStruct, Pat, ReturnType, Signature,
    Type, UseTree,
};

use crate::body::Function;
use crate::layout::Lines;
use crate::source::{Context, refuse};
use crate::types::{last_name, name_of, trait_of};

/// A function, or a method of the struct `owner`.
struct Definition<'a> {
    owner: String,
    attributes: &'a [Attribute],
    signature: &'a Signature,
    block: &'a Block,
    is_operator: bool,
}

/// What a file takes from the others.
#[derive(Default)]
struct Imports {
    includes: BTreeSet<String>,
    names: BTreeSet<String>,
}

pub fn header(context: Context) -> syn::Result<String> {
    let (module, mut imports) = (context.module, Imports::default());
    let (owner, namespaces, stages, locals) = Default::default();
    let mut function = Function { context, owner, namespaces, stages, locals };
    let (mut constants, mut definitions) = (Lines::default(), Vec::new());
    for item in &module.syntax.items {
        match item {
            Item::Use(import) => imports.add(&import.tree, "", &mut function),
            Item::Const(constant) => {
                constants.docs(&constant.attrs);
                let (kind, value) = (function.kind(&constant.ty)?, function.count(&constant.expr)?);
                constants
                    .line(&format!("constexpr {kind} {} = {value};", name_of(&constant.ident)));
            }
            Item::Fn(free) => definitions.push(Definition {
                owner: String::new(),
                attributes: &free.attrs,
                signature: &free.sig,
                block: &free.block,
                is_operator: false,
            }),
            Item::Impl(methods) => definitions.extend(Definition::all_in(methods)?),
            Item::Struct(_) | Item::Trait(_) => {}
            _ => return refuse(item),
        }
    }

    let mut body = Lines::default();
    imports.names.iter().for_each(|name| body.line(&format!("using {name};")));
    body.gap();
    body.text += &constants.text;
    body.gap();
    module.structs().skip(1).for_each(|declared| body.line(&format!("struct {};", declared.ident)));
    for declared in module.structs() {
        function.declare_struct(declared, &definitions, &mut body)?;
    }
    body.gap();
    for free in definitions.iter().filter(|definition| definition.owner.is_empty()) {
        body.line(&format!("{};", function.head(free, true)?));
    }
    for definition in &definitions {
        body.gap();
        body.docs(definition.attributes);
        body.open(&function.head(definition, false)?);
        function.block(
            definition.block,
            matches!(definition.signature.output, ReturnType::Type(..)),
            &mut body,
        )?;
        body.close("}");
    }

    let mut out = Lines::default();
    out.docs(&module.syntax.attrs);
    out.text += &format!(
        "//\n// Translated from tracking/formulas/src/{}.rs. Edit that file, and run gainsmith-translate.\n",
        module.path
    );
    let up = if module.folder().is_empty() { "" } else { "../" };
    out.text += &format!("#pragma once\n\n#include \"{up}../primitives.cuh\"\n");
    for path in &imports.includes {
        let beside = path.strip_prefix(module.folder()).and_then(|rest| rest.strip_prefix('/'));
        out.line(&format!(
            "#include \"{}.cuh\"",
            beside.map_or_else(|| format!("{up}{path}"), str::to_owned)
        ));
    }
    let stages =
        String::from_iter(function.stages.take().iter().map(|stage| format!("struct {stage};\n")));
    if !stages.is_empty() {
        out.text += &format!("\nnamespace gainsmith::stages {{\n{stages}}}\n");
    }
    let namespace = format!("gainsmith::formulas::{}", module.folder());
    let namespace = namespace.trim_end_matches(':');
    Ok(format!(
        "{}\nnamespace {namespace} {{\nGAINSMITH_FORMULAS_BEGIN\n\n{}\n\nGAINSMITH_FORMULAS_END\n}}  // namespace {namespace}\n",
        out.text,
        body.text.trim()
    ))
}

impl Imports {
    /// Notes the files of the formulas that a `use` names, and the names that it takes from other namespaces.
    fn add(&mut self, tree: &UseTree, path: &str, function: &mut Function) {
        let (context, file) = (function.context, path.trim_start_matches("/crate/"));
        let folder = file.split('/').next().filter(|folder| *folder != file).unwrap_or_default();
        match tree {
            UseTree::Path(step) => {
                self.add(&step.tree, &format!("{path}/{}", step.ident), function)
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add(tree, path, function))
            }
            UseTree::Rename(module) => {
                self.includes.insert(format!("{file}/{}", module.ident));
                function.namespaces.insert(module.rename.to_string(), file.into());
            }
            UseTree::Name(name) if context.has_module(file) => {
                self.includes.insert(file.into());
                if !folder.is_empty() && folder != context.module.folder() {
                    self.names.insert(format!("{folder}::{}", name_of(&name.ident)));
                }
            }
            _ => {}
        }
    }
}

impl<'a> Definition<'a> {
    fn all_in(block: &'a syn::ItemImpl) -> syn::Result<impl Iterator<Item = Self>> {
        let Type::Path(owner) = &*block.self_ty else { return refuse(block) };
        let is_operator = block
            .trait_
            .as_ref()
            .is_some_and(|(_, name, _)| matches!(&last_name(name)[..], "Add" | "Sub" | "Mul"));
        Ok(block.items.iter().filter_map(move |item| {
            let ImplItem::Fn(method) = item else { return None };
            let (attributes, signature, block) = (&method.attrs[..], &method.sig, &method.block);
            Some(Self { owner: last_name(&owner.path), attributes, signature, block, is_operator })
        }))
    }
}

impl Function<'_> {
    fn declare_struct(
        &mut self,
        declared: &ItemStruct,
        definitions: &[Definition],
        out: &mut Lines,
    ) -> syn::Result<()> {
        let layouts = declared
            .attrs
            .iter()
            .filter_map(|attribute| Some(attribute.meta.require_list().ok()?.tokens.to_string()));
        let alignment = layouts
            .filter_map(|layout| Some(format!("alignas{} ", layout.split_once("align ")?.1)))
            .next();
        out.gap();
        out.docs(&declared.attrs);
        out.open(&format!("struct {}{}", alignment.unwrap_or_default(), declared.ident));
        for field in &declared.fields {
            let Some(name) = &field.ident else { return refuse(field) };
            out.docs(&field.attrs);
            out.line(&format!("{} {};", self.kind(&field.ty)?, name_of(name)));
        }
        for (index, method) in
            definitions.iter().filter(|method| declared.ident == method.owner).enumerate()
        {
            if index == 0 {
                out.gap();
            }
            out.line(&format!("{};", self.head(method, true)?));
        }
        out.close("};");
        Ok(())
    }

    /// The head of a function's declaration or of its definition. It brings the parameters into scope.
    fn head(&mut self, definition: &Definition, is_declaration: bool) -> syn::Result<String> {
        let Definition { owner, signature, is_operator, .. } = definition;
        self.owner.clone_from(owner);
        self.locals.clear();
        let (mut generics, mut parameters) = (Vec::new(), Vec::new());
        for generic in &signature.generics.params {
            if let GenericParam::Const(flag) = generic {
                generics.push(format!("{} {}", self.kind(&flag.ty)?, name_of(&flag.ident)));
            }
        }
        for parameter in &signature.inputs {
            let FnArg::Typed(typed) = parameter else { continue };
            let Pat::Ident(name) = &*typed.pat else { return refuse(typed) };
            generics.extend(trait_of(&typed.ty).map(|name| format!("class {name}")));
            parameters.push(format!(
                "{} {}",
                self.kind(&typed.ty)?,
                self.declare(&name.ident, Some((*typed.ty).clone()))
            ));
        }
        let name = match name_of(&signature.ident) {
            name if *is_operator => format!(
                "operator{}",
                if name == "add" {
                    '+'
                } else if name == "sub" {
                    '-'
                } else {
                    '*'
                }
            ),
            name => name,
        };
        let result = if let ReturnType::Type(_, kind) = &signature.output {
            self.kind(kind)?
        } else {
            "void".into()
        };
        let template = if generics.is_empty() {
            String::new()
        } else {
            format!("template <{}> ", generics.join(", "))
        };
        let (is_member, receiver) = (!owner.is_empty(), signature.receiver());
        let storage =
            if is_member && is_declaration && receiver.is_none() { "static " } else { "" };
        let scope = if is_member && !is_declaration { format!("{owner}::") } else { String::new() };
        let constness = if receiver.is_some_and(|receiver| receiver.mutability.is_none()) {
            " const"
        } else {
            ""
        };
        // A plan runs on the host, and calls what only the host has.
        let place = if generics.iter().any(|generic| generic == "class Device") {
            "GAINSMITH_PLAN "
        } else {
            "GAINSMITH_INLINE "
        };
        Ok(format!(
            "{template}{place}{storage}{result} {scope}{name}({}){constness}",
            parameters.join(", ")
        ))
    }
}
