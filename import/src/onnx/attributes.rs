//! The attributes of a node.

use gainsmith_files::onnx::{Attribute, Node};

pub(super) fn attribute<'a>(node: &'a Node, name: &str) -> Option<&'a Attribute> {
    node.attribute.iter().find(|attribute| attribute.name == name)
}

pub(super) fn integer(node: &Node, name: &str, otherwise: i64) -> i64 {
    attribute(node, name).map_or(otherwise, |attribute| attribute.i)
}

pub(super) fn float(node: &Node, name: &str, otherwise: f64) -> f64 {
    attribute(node, name).map_or(otherwise, |attribute| attribute.f.into())
}
