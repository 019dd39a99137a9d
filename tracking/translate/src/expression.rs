//! Expressions.

use syn::{BinOp, Expr, ExprCall, ExprIf, ExprMethodCall, ExprStruct, Lit, Member, Stmt, UnOp};

use crate::body::Function;
use crate::source::refuse;
use crate::types::{last_name, name_of};

/// The methods of numbers that `primitives.cuh` has as functions.
const FUNCTIONS: &str =
    "abs clamp copysign exp ln lowest_bit max min recip round_ties_even rsqrt sqrt to_bits";

/// How tightly an expression binds in C++.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Conditional,
    /// Compilers warn of any mixture of these without brackets, so they count as one.
    Logic,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone)]
pub struct Cxx {
    pub text: String,
    binding: Binding,
    /// The operator of a binary expression.
    operator: &'static str,
}

impl Cxx {
    pub fn atom(text: String) -> Self {
        Self { text, binding: Binding::Postfix, operator: "" }
    }

    /// The text, in brackets if it binds less tightly than this.
    pub fn within(&self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn member(&self, name: &str) -> Self {
        Self::atom(if self.text == "*this" {
            format!("this->{name}")
        } else {
            format!("{}.{name}", self.within(Binding::Postfix))
        })
    }

    pub fn element(&self, index: &str) -> Self {
        Self::atom(format!("{}[{index}]", self.within(Binding::Postfix)))
    }

    /// A whole number needs no suffix where the other operand gives the type.
    fn plain(mut self) -> Self {
        if self.is_whole_number() {
            self.text.pop();
        }
        self
    }

    fn is_whole_number(&self) -> bool {
        self.binding == Binding::Postfix
            && self.text.starts_with(|first: char| first.is_ascii_digit())
            && self.text.ends_with('u')
    }

    fn prefixed(operator: &str, operand: &Self) -> Self {
        Self {
            text: format!("{operator}{}", operand.within(Binding::Postfix)),
            binding: Binding::Prefix,
            operator: "",
        }
    }

    fn conditional([condition, yes, no]: [&Self; 3]) -> Self {
        let is_bitwise = matches!(condition.operator, "&" | "|");
        let condition =
            condition.within(if is_bitwise { Binding::Postfix } else { Binding::Logic });
        let [yes, no] = [yes, no].map(|part| part.within(Binding::Logic));
        Self {
            text: format!("{condition} ? {yes} : {no}"),
            binding: Binding::Conditional,
            operator: "",
        }
    }

    fn binary(mut left: Self, operator: &'static str, right: Self) -> Self {
        use Binding::*;

        // The binding of the operator, and the least that its left and its right operand need.
        let [binding, before, after] = match operator {
            "*" | "/" | "%" => [Product, Product, Prefix],
            "+" | "-" => [Sum, Sum, Product],
            "<<" | ">>" => [Shift, Prefix, Prefix],
            "<" | ">" | "<=" | ">=" | "==" | "!=" => [Comparison, Shift, Shift],
            "&&" | "||" => {
                [Logic, if left.operator == operator { Logic } else { Comparison }, Comparison]
            }
            "&" | "|" | "^" => {
                [Logic, if left.operator == operator { Logic } else { Postfix }, Postfix]
            }
            _ => [Conditional; 3],
        };
        if binding != Shift && !right.is_whole_number() {
            left = left.plain();
        }
        Self {
            text: format!("{} {operator} {}", left.within(before), right.plain().within(after)),
            binding,
            operator,
        }
    }
}

impl Function<'_> {
    /// An expression that serves as an index or a size.
    pub fn count(&self, expression: &Expr) -> syn::Result<String> {
        Ok(self.value(expression)?.plain().text)
    }

    pub fn value(&self, expression: &Expr) -> syn::Result<Cxx> {
        Ok(match expression {
            Expr::Array(array) => self.call("array_of", &array.elems)?,
            Expr::Assign(assign) => {
                Cxx::binary(self.value(&assign.left)?, "=", self.value(&assign.right)?)
            }
            Expr::Binary(binary) => Cxx::binary(
                self.value(&binary.left)?,
                operator(&binary.op)?,
                self.value(&binary.right)?,
            ),
            Expr::Call(call) => self.function_call(call)?,
            Expr::Cast(cast) => match &*cast.ty {
                syn::Type::Path(path) if path.path.is_ident("usize") => self.value(&cast.expr)?,
                kind => self.call(&self.kind(kind)?, [&*cast.expr])?,
            },
            Expr::Field(field) => self.value(&field.base)?.member(&member_name(&field.member)?),
            Expr::If(choice) => self.choice(choice).unwrap_or_else(|| refuse(choice))?,
            Expr::Index(index) => match &*index.index {
                Expr::Range(syn::ExprRange { start: Some(start), end: None, .. }) => {
                    Cxx::binary(self.value(&index.expr)?, "+", self.value(start)?)
                }
                position => self.value(&index.expr)?.element(&self.count(position)?),
            },
            Expr::Lit(literal) => Cxx::atom(self.literal(&literal.lit)?),
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Paren(inner) => self.value(&inner.expr)?,
            Expr::Path(path) => match path.path.get_ident() {
                Some(name) if name == "self" => Cxx::prefixed("*", &Cxx::atom("this".into())),
                Some(name) => Cxx::atom(
                    self.local(name).map_or_else(|| name_of(name), |local| local.name.clone()),
                ),
                None => return refuse(path),
            },
            Expr::Reference(reference) => self.value(&reference.expr)?,
            Expr::Repeat(repeat) => {
                self.call(&format!("filled<{}>", self.count(&repeat.len)?), [&*repeat.expr])?
            }
            Expr::Struct(literal) => self.aggregate(literal)?,
            Expr::Unary(unary) => match unary.op {
                UnOp::Not(_) => Cxx::prefixed("!", &self.value(&unary.expr)?),
                UnOp::Neg(_) => Cxx::prefixed("-", &self.value(&unary.expr)?),
                _ => self.value(&unary.expr)?,
            },
            _ => return refuse(expression),
        })
    }

    /// An `if` as a conditional expression, if each of its blocks is one expression.
    pub fn choice(&self, choice: &ExprIf) -> Option<syn::Result<Cxx>> {
        let ([Stmt::Expr(yes, None)], (_, no)) =
            (&choice.then_branch.stmts[..], choice.else_branch.as_ref()?)
        else {
            return None;
        };
        let Expr::Block(no) = &**no else { return None };
        let [Stmt::Expr(no, None)] = &no.block.stmts[..] else { return None };
        Some((|| {
            Ok(Cxx::conditional([&self.value(&choice.cond)?, &self.value(yes)?, &self.value(no)?]))
        })())
    }

    fn call<'a>(
        &self,
        function: &str,
        arguments: impl IntoIterator<Item = &'a Expr>,
    ) -> syn::Result<Cxx> {
        let arguments = arguments.into_iter().map(|argument| Ok(self.value(argument)?.text));
        Ok(Cxx::atom(format!(
            "{function}({})",
            arguments.collect::<syn::Result<Vec<_>>>()?.join(", ")
        )))
    }

    fn function_call(&self, call: &ExprCall) -> syn::Result<Cxx> {
        let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else { return refuse(call) };
        let (mut owner, arguments) = (path.clone(), Vec::from_iter(&call.args));
        let Some(last) = owner.segments.pop().map(|last| last.into_value()) else {
            return refuse(call);
        };
        Ok(match (&last_name(&owner)[..], &last_name(path)[..], &arguments[..]) {
            (_, "of", [value]) | ("", "splat", [value]) => self.value(value)?,
            ("", "select", [mask, yes, no]) => {
                Cxx::conditional([&self.value(mask)?, &self.value(yes)?, &self.value(no)?])
            }
            ("", "gather", [table, row]) => self.value(table)?.element(&self.count(row)?),
            ("List" | "Column", _, []) => Cxx::atom("{}".into()),
            (_, "zeroed", []) => Cxx::atom(format!("{}{{}}", self.type_name(&owner)?)),
            ("" | "S" | "f32" | "Real", ..) => {
                self.call(&templated(name_of(&last.ident), &self.arguments(&last)?), arguments)?
            }
            _ => self.call(
                &format!("{}::{}", self.type_name(&owner)?, name_of(&last.ident)),
                arguments,
            )?,
        })
    }

    fn method_call(&self, call: &ExprMethodCall) -> syn::Result<Cxx> {
        let (name, receiver) = (call.method.to_string(), self.value(&call.receiver)?);
        let binary =
            |operator| Ok(Cxx::binary(receiver.clone(), operator, self.value(&call.args[0])?));
        let function = |name| self.call(name, [&*call.receiver].into_iter().chain(&call.args));
        match &name[..] {
            "any" => Ok(receiver),
            "below" => binary("<"),
            "above" => binary(">"),
            "equals" => binary("=="),
            "wrapping_mul" => binary("*"),
            "to_index" => function("u32"),
            "to_real" => function("float"),
            name if FUNCTIONS.split(' ').any(|known| known == name) => function(name),
            _ => {
                let generic = call
                    .turbofish
                    .as_ref()
                    .map(|list| self.generic_arguments(list.args.iter()))
                    .transpose()?;
                self.call(
                    &receiver.member(&templated(name, &generic.unwrap_or_default())).text,
                    &call.args,
                )
            }
        }
    }

    /// A struct's value, with its fields in the order of their declaration.
    fn aggregate(&self, literal: &ExprStruct) -> syn::Result<Cxx> {
        let name = self.type_name(&literal.path)?;
        let Some(declared) = self.context.find_struct(&name) else { return refuse(literal) };
        let field = |field: &syn::Field| {
            let name = field.ident.as_ref().map(name_of).unwrap_or_default();
            let given = literal
                .fields
                .iter()
                .find(|given| member_name(&given.member).is_ok_and(|given| given == name));
            let value = match (given, &literal.rest) {
                (Some(given), _) => self.value(&given.expr)?,
                (None, Some(rest)) => self.value(rest)?.member(&name),
                (None, None) => return refuse(literal),
            };
            // In C++ `&` and `|` make an `int` of two `bool`s.
            let is_narrowed =
                matches!(value.operator, "&" | "|") && self.kind(&field.ty)? == "bool";
            Ok(if is_narrowed { format!("bool({})", value.text) } else { value.text })
        };
        let fields = declared.fields.iter().map(field).collect::<syn::Result<Vec<_>>>()?;
        Ok(Cxx::atom(format!("{name}{{{}}}", fields.join(", "))))
    }

    fn literal(&self, literal: &Lit) -> syn::Result<String> {
        Ok(match literal {
            Lit::Bool(flag) => flag.value.to_string(),
            Lit::Float(number) => {
                number.base10_digits().to_owned() + if number.suffix() == "f64" { "" } else { "f" }
            }
            Lit::Int(number) => {
                let digits = number
                    .to_string()
                    .trim_end_matches(number.suffix())
                    .trim_end_matches('_')
                    .replace('_', "'");
                digits + if number.suffix() == "i32" { "" } else { "u" }
            }
            // A text names a stage, which is a type that is defined later.
            Lit::Str(stage) => {
                self.stages.borrow_mut().insert(stage.value());
                format!("Tag<stages::{}>{{}}", stage.value())
            }
            _ => return refuse(literal),
        })
    }
}

pub fn member_name(member: &Member) -> syn::Result<String> {
    if let Member::Named(name) = member { Ok(name_of(name)) } else { refuse(member) }
}

/// A function with its generic arguments, of which C++ lacks the type of the lanes.
fn templated(name: String, arguments: &str) -> String {
    if matches!(arguments, "" | "float") { name } else { format!("{name}<{arguments}>") }
}

fn operator(operator: &BinOp) -> syn::Result<&'static str> {
    const ALL: &str = "+ - * / % && || ^ & | << >> == < <= != >= > += -= *= /= &= |= >>=";
    let text = syn::spanned::Spanned::span(operator).source_text();
    ALL.split(' ').find(|known| text.as_deref() == Some(known)).map_or_else(|| refuse(operator), Ok)
}
