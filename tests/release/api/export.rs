//! All that `gainsmith-export` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f() { let _: export::Name = export::Name::for_table(); } }
uses! { fn f(a: &str) { let _: Option<export::Name> = export::Name::in_header(a); } }
implements!(export::Name: Clone + Debug + Default + Display + Eq + FromStr + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f(a: &surrogate::ModelFile, b: &export::Name) { let _: String = export::header(a, b); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: Vec<u8> = export::onnx(a); } }
uses! { fn f(a: &surrogate::table::TableFile, b: &export::Name) { let _: String = export::table_header(a, b); } }
