//! Types and names.

use heck::ToUpperCamelCase;
use syn::{GenericArgument, Ident, Path, PathArguments, PathSegment, Type, TypeParamBound};

use crate::body::Function;
use crate::source::refuse;

/// A name that C++ can use. A constant loses its capitals, which a user's macro might have too.
pub fn name_of(name: &Ident) -> String {
    match name.to_string() {
        name if name == "new" => "make".into(),
        name if name.chars().all(|letter| !letter.is_lowercase()) => {
            format!("k{}", name.to_upper_camel_case())
        }
        name => name,
    }
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map_or(String::new(), |segment| segment.ident.to_string())
}

/// Whether a name is a constant's. A type's parameter has one letter.
fn is_constant(name: &str) -> bool {
    name.len() > 1 && !name.contains(char::is_lowercase)
}

/// The trait of `&impl Trait`, which becomes a template's parameter.
pub fn trait_of(kind: &Type) -> Option<String> {
    match kind {
        Type::Reference(reference) => trait_of(&reference.elem),
        Type::ImplTrait(bounds) => match bounds.bounds.first()? {
            TypeParamBound::Trait(bound) => Some(last_name(&bound.path)),
            _ => None,
        },
        _ => None,
    }
}

impl Function<'_> {
    pub fn kind(&self, kind: &Type) -> syn::Result<String> {
        Ok(match kind {
            Type::Reference(reference) => {
                let constness = if reference.mutability.is_some() { "" } else { "const " };
                match &*reference.elem {
                    Type::Slice(slice) => format!("{constness}{}*", self.kind(&slice.elem)?),
                    target => format!("{constness}{}&", self.kind(target)?),
                }
            }
            Type::Array(array) => {
                format!("Array<{}, {}>", self.kind(&array.elem)?, self.count(&array.len)?)
            }
            Type::Path(path) => self.type_name(&path.path)?,
            _ => return trait_of(kind).map_or_else(|| refuse(kind), Ok),
        })
    }

    pub fn type_name(&self, path: &Path) -> syn::Result<String> {
        let Some(last) = path.segments.last() else { return refuse(path) };
        Ok(match &last.ident.to_string()[..] {
            "S" | "f32" => "float".into(),
            "f64" => "double".into(),
            "i32" => "int".into(),
            "Index" | "usize" => "u32".into(),
            "Mask" => "bool".into(),
            "Self" => self.owner.clone(),
            "Buffer" => format!("{}*", self.arguments(last)?),
            name @ ("List" | "Column") => format!("{name}<{}>", self.arguments(last)?),
            name => match self.namespaces.get(&path.segments[0].ident.to_string()) {
                Some(namespace) => format!("{namespace}::{name}"),
                None => name.into(),
            },
        })
    }

    /// The generic arguments of a name.
    pub fn arguments(&self, segment: &PathSegment) -> syn::Result<String> {
        let PathArguments::AngleBracketed(list) = &segment.arguments else {
            return Ok(String::new());
        };
        self.generic_arguments(list.args.iter())
    }

    pub fn generic_arguments<'a>(
        &self,
        list: impl Iterator<Item = &'a GenericArgument>,
    ) -> syn::Result<String> {
        let argument = |argument: &GenericArgument| match argument {
            GenericArgument::Const(value) => self.count(value),
            // The parser takes the name of a constant for a type.
            GenericArgument::Type(Type::Path(path)) if is_constant(&last_name(&path.path)) => {
                Ok(name_of(&path.path.segments[0].ident))
            }
            GenericArgument::Type(kind) => self.kind(kind),
            _ => refuse(argument),
        };
        Ok(list.map(argument).collect::<syn::Result<Vec<_>>>()?.join(", "))
    }
}
