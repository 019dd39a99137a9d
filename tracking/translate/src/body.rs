//! Statements, and the variables of a function.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop, ExprIf, Ident, Pat, RangeLimits, Stmt, Type};

use crate::expression::{Binding, Cxx, member_name};
use crate::layout::Lines;
use crate::source::{Context, refuse};
use crate::types::{last_name, name_of};

/// What is known where an expression is translated.
pub struct Function<'a> {
    pub context: Context<'a>,
    /// The struct that `Self` stands for.
    pub owner: String,
    /// The namespace of each module that the file has named with `as`.
    pub namespaces: BTreeMap<String, String>,
    /// The stages that the file has named.
    pub stages: RefCell<BTreeSet<String>>,
    /// The variables in scope, with the innermost last.
    pub locals: Vec<Local>,
}

pub struct Local {
    rust: String,
    /// C++ cannot declare a name again, so one that shadows another gets a number.
    pub name: String,
    kind: Option<Type>,
    /// Whether it counts the turns of a loop that is unrolled.
    is_unrolled: bool,
}

/// The value of a pattern.
struct Initial {
    value: Cxx,
    /// Whether it names a variable or a part of one, and so can be read again at no cost.
    is_place: bool,
    /// `const auto&` or `auto&`, if it is a reference.
    reference: Option<&'static str>,
    kind: Option<Type>,
}

impl Function<'_> {
    pub fn local(&self, name: &Ident) -> Option<&Local> {
        self.locals.iter().rfind(|local| *name == local.rust)
    }

    /// Brings a variable into scope, and returns its name in C++.
    pub fn declare(&mut self, name: &Ident, kind: Option<Type>) -> String {
        let numbered = (1..).map(|number| {
            if number == 1 { name_of(name) } else { format!("{}{number}", name_of(name)) }
        });
        let mut free = numbered.filter(|name| self.locals.iter().all(|local| local.name != *name));
        let cxx = free.next().unwrap_or_default();
        self.locals.push(Local {
            rust: name.to_string(),
            name: cxx.clone(),
            kind,
            is_unrolled: false,
        });
        cxx
    }

    /// Writes the statements of a block, with the comments and the gaps between them. With `returns`, its last
    /// expression is the function's result.
    pub fn block(&mut self, block: &Block, returns: bool, out: &mut Lines) -> syn::Result<()> {
        let (scope, mut line) = (self.locals.len(), block.brace_token.span.open().start().line);
        for (index, statement) in block.stmts.iter().enumerate() {
            for between in
                self.context.module.text.lines().take(statement.span().start().line - 1).skip(line)
            {
                if between.trim().is_empty() { out.gap() } else { out.line(between.trim()) }
            }
            line = statement.span().end().line;
            match statement {
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) if init.diverge.is_none() => {
                    let mut bindings = Vec::new();
                    self.pair_up(pat, None, &init.expr, &mut bindings)?;
                    bindings.into_iter().try_for_each(|(pattern, stated, initial)| {
                        self.bind(pattern, stated, initial, out)
                    })?;
                }
                Stmt::Expr(expression, semicolon) => {
                    self.statement(
                        expression,
                        returns && semicolon.is_none() && index + 1 == block.stmts.len(),
                        out,
                    )?;
                }
                _ => return refuse(statement),
            }
        }
        self.locals.truncate(scope);
        Ok(())
    }

    fn statement(&mut self, expression: &Expr, returns: bool, out: &mut Lines) -> syn::Result<()> {
        match expression {
            Expr::If(choice) if !(returns && self.choice(choice).is_some()) => {
                return self.branches(choice, "", returns, out);
            }
            Expr::ForLoop(each) => return self.for_loop(each, out),
            Expr::While(syn::ExprWhile { cond, body, .. }) => {
                out.line("GAINSMITH_ROLLED");
                return self.braced(&format!("while ({})", self.value(cond)?.text), body, out);
            }
            Expr::Loop(endless) => return self.braced("for (;;)", &endless.body, out),
            Expr::Break(syn::ExprBreak { label: None, expr: None, .. }) => out.line("break;"),
            Expr::Continue(syn::ExprContinue { label: None, .. }) => out.line("continue;"),
            Expr::Return(syn::ExprReturn { expr: None, .. }) => out.line("return;"),
            Expr::Return(syn::ExprReturn { expr: Some(result), .. }) => {
                return self.statement(result, true, out);
            }
            _ => out.line(&format!(
                "{}{};",
                if returns { "return " } else { "" },
                self.value(expression)?.text
            )),
        }
        Ok(())
    }

    fn braced(&mut self, head: &str, block: &Block, out: &mut Lines) -> syn::Result<()> {
        out.open(head);
        self.block(block, false, out)?;
        out.close("}");
        Ok(())
    }

    fn branches(
        &mut self,
        choice: &ExprIf,
        before: &str,
        returns: bool,
        out: &mut Lines,
    ) -> syn::Result<()> {
        // A template's flag must hide the other branch from the compiler, which refuses recursion on some devices.
        let condition = self.value(&choice.cond)?.text;
        let flag = condition.trim_start_matches('!');
        let is_constant = flag.starts_with("kIs") && flag.chars().all(char::is_alphanumeric);
        out.open(&format!(
            "{before}if {}({condition})",
            if is_constant { "constexpr " } else { "" }
        ));
        self.block(&choice.then_branch, returns, out)?;
        out.depth -= 1;
        match choice.else_branch.as_ref().map(|(_, other)| &**other) {
            Some(Expr::If(next)) => return self.branches(next, "} else ", returns, out),
            Some(Expr::Block(other)) => {
                out.open("} else");
                self.block(&other.block, returns, out)?;
                out.close("}");
            }
            _ => out.line("}"),
        }
        Ok(())
    }

    /// A loop over a few numbers is unrolled, so that the arrays that it indexes stay in registers.
    fn for_loop(&mut self, each: &ExprForLoop, out: &mut Lines) -> syn::Result<()> {
        let scope = self.locals.len();
        let pattern =
            if let Pat::Reference(reference) = &*each.pat { &*reference.pat } else { &*each.pat };
        let name = if let Pat::Ident(name) = pattern {
            name.ident.clone()
        } else {
            Ident::new("turn", pattern.span())
        };
        let head = match &*each.expr {
            Expr::Range(syn::ExprRange {
                start: Some(start),
                limits: RangeLimits::HalfOpen(_),
                end: Some(end),
                ..
            }) => {
                let (is_unrolled, start, end) = (
                    self.is_small(end),
                    self.count(start)?,
                    self.value(end)?.within(Binding::Shift),
                );
                let name = self.declare(&name, None);
                self.locals[scope].is_unrolled = is_unrolled;
                if is_unrolled {
                    out.line("GAINSMITH_UNROLL");
                }
                format!("for (u32 {name} = {start}; {name} < {end}; ++{name})")
            }
            list => {
                let list = self.value(list)?.text;
                format!("for (const auto& {} : {list})", self.declare(&name, None))
            }
        };
        self.braced(&head, &each.body, out)?;
        self.locals.truncate(scope);
        Ok(())
    }

    /// Whether an expression is made of literals and of the counters of unrolled loops.
    fn is_small(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Lit(_) => true,
            Expr::Binary(binary) => self.is_small(&binary.left) && self.is_small(&binary.right),
            Expr::Path(path) => path
                .path
                .get_ident()
                .and_then(|name| self.local(name))
                .is_some_and(|local| local.is_unrolled),
            _ => false,
        }
    }

    /// Translates the values of a `let`, before any of its names is in scope.
    fn pair_up<'p>(
        &self,
        pattern: &'p Pat,
        stated: Option<&'p Type>,
        value: &Expr,
        pairs: &mut Vec<(&'p Pat, Option<&'p Type>, Initial)>,
    ) -> syn::Result<()> {
        match (pattern, value) {
            (Pat::Type(typed), _) => self.pair_up(&typed.pat, Some(&typed.ty), value, pairs)?,
            (Pat::Tuple(patterns), Expr::Tuple(values)) => {
                for (k, (pattern, value)) in patterns.elems.iter().zip(&values.elems).enumerate() {
                    let stated = stated.and_then(|kind| {
                        if let Type::Tuple(kinds) = kind { kinds.elems.get(k) } else { None }
                    });
                    self.pair_up(pattern, stated, value, pairs)?;
                }
            }
            _ => {
                let kind = self.kind_of(value);
                let is_reference = matches!(&kind, Some(Type::Reference(to)) if !matches!(*to.elem, Type::Slice(_)));
                let reference = borrow_of(value).or(is_reference.then_some("const auto&"));
                pairs.push((
                    pattern,
                    stated,
                    Initial {
                        value: self.value(value)?,
                        is_place: is_place(value),
                        reference,
                        kind,
                    },
                ));
            }
        }
        Ok(())
    }

    fn bind(
        &mut self,
        pattern: &Pat,
        stated: Option<&Type>,
        initial: Initial,
        out: &mut Lines,
    ) -> syn::Result<()> {
        let Initial { mut value, is_place, reference, kind } = initial;
        if let Pat::Ident(variable) = pattern {
            let constness = if variable.mutability.is_some() { "" } else { "const " };
            let declared = match (stated, reference) {
                (Some(stated), _) => format!("{constness}{}", self.kind(stated)?),
                (None, Some(reference)) => reference.into(),
                (None, None) => format!("{constness}auto"),
            };
            let name = self.declare(&variable.ident, kind);
            out.line(&if value.text == "{}" {
                format!("{declared} {name};")
            } else {
                format!("{declared} {name} = {};", value.text)
            });
            return Ok(());
        }
        if !(is_place || matches!(pattern, Pat::Wild(_))) {
            let name = self.declare(&Ident::new("parts", pattern.span()), None);
            out.line(&format!("const auto {name} = {};", value.text));
            value = Cxx::atom(name);
        }
        let part = |value| Initial { value, is_place: true, reference: None, kind: None };
        match pattern {
            Pat::Wild(_) => Ok(()),
            Pat::Slice(array) => array.elems.iter().enumerate().try_for_each(|(k, element)| {
                self.bind(element, None, part(value.element(&k.to_string())), out)
            }),
            Pat::Struct(record) => record.fields.iter().try_for_each(|field| {
                self.bind(&field.pat, None, part(value.member(&member_name(&field.member)?)), out)
            }),
            _ => refuse(pattern),
        }
    }

    /// The declared type of a parameter, or of a chain of its fields.
    fn kind_of(&self, expression: &Expr) -> Option<Type> {
        match expression {
            Expr::Path(path) if path.path.is_ident("self") => syn::parse_str(&self.owner).ok(),
            Expr::Path(path) => self.local(path.path.get_ident()?)?.kind.clone(),
            Expr::Reference(reference) => self.kind_of(&reference.expr),
            Expr::Field(field) => {
                let base = self.kind_of(&field.base)?;
                let base =
                    if let Type::Reference(reference) = base { *reference.elem } else { base };
                let (Type::Path(base), Ok(name)) = (base, member_name(&field.member)) else {
                    return None;
                };
                let mut fields = self.context.find_struct(&last_name(&base.path))?.fields.iter();
                fields
                    .find(|field| field.ident.as_ref().is_some_and(|own| *own == name))
                    .map(|field| field.ty.clone())
            }
            _ => None,
        }
    }
}

/// How to declare a variable for an expression that borrows. The rest of a slice is a pointer, and so a value.
fn borrow_of(expression: &Expr) -> Option<&'static str> {
    match expression {
        Expr::Reference(reference) if matches!(&*reference.expr, Expr::Index(index) if matches!(*index.index, Expr::Range(_))) => {
            None
        }
        Expr::Reference(reference) => {
            Some(if reference.mutability.is_some() { "auto&" } else { "const auto&" })
        }
        Expr::If(choice) => match &choice.then_branch.stmts[..] {
            [Stmt::Expr(first, None)] => borrow_of(first),
            _ => None,
        },
        _ => None,
    }
}

fn is_place(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => is_place(expr),
        _ => false,
    }
}
