//! Finds the tensors, NumPy arrays and numbers among a pickle's objects.

use candle_core::pickle::Object::{
    self, Bool, Build, Class, Dict, List, PersistentLoad, Reduce, Tuple, Unicode,
};
use gainsmith_files::arrays::{Archive, Arrays, Number, View};

use super::pickle::unpickle;
use super::{NESTING, normalisation};

/// The modules of `torch.nn` that a perceptron of ours can stand for.
const EXPRESSIBLE: [&str; 8] =
    ["Linear", "ReLU", "Sequential", "ModuleList", "ModuleDict", "Dropout", "Identity", "Flatten"];
const MAX_ARRAYS: usize = 10_000;
const MAX_NAME_BYTES: usize = 1000;

/// Each is named by the keys that lead to it.
pub(super) fn arrays(archive: &Archive) -> Result<Arrays, String> {
    let mut entries = archive.entries.iter();
    if entries.clone().any(|(name, _)| name.ends_with("/constants.pkl")) {
        return Err("a TorchScript archive: save `model.state_dict()` with `torch.save`".into());
    }
    let pickle = entries.find_map(|(name, bytes)| Some((name.strip_suffix("/data.pkl")?, bytes)));
    let (folder, pickle) =
        pickle.ok_or("a zip archive without the `data.pkl` that `torch.save` writes")?;
    let mut walk = Walk { archive, folder, found: Arrays::default() };
    walk.visit("", &unpickle(pickle)?)?;
    Ok(walk.found)
}

struct Walk<'a> {
    archive: &'a Archive,
    folder: &'a str,
    found: Arrays,
}

impl Walk<'_> {
    fn visit(&mut self, name: &str, object: &Object) -> Result<(), String> {
        if self.found.arrays.len() > MAX_ARRAYS || name.len() > MAX_NAME_BYTES {
            return Err(format!(
                "more than the limit of {MAX_ARRAYS} tensors, or of {MAX_NAME_BYTES} bytes in a name"
            ));
        }
        let named = |cause| format!("tensor `{name}`: {cause}");
        let (made, state) = match object {
            Build { callable, args } => (&**callable, Some(&**args)),
            other => (other, None),
        };
        match (call(made), state) {
            (Some((_, "_rebuild_parameter", [tensor, ..])), _) => self.visit(name, tensor),
            (Some((_, "_rebuild_tensor_v2", arguments)), _) => {
                let view = tensor(self.archive, self.folder, arguments);
                self.found
                    .add(name, view.ok_or_else(|| named("damaged, or not of real numbers".into()))?)
                    .map_err(named)
            }
            (Some((_, "_reconstruct", _)), Some(Tuple(state))) => {
                let Some((bytes, number, shape, fortran)) = ndarray(state) else { return Ok(()) };
                self.found
                    .add(name, View::dense(&bytes, number, shape, number.bytes(), fortran))
                    .map_err(named)
            }
            (Some((_, "scalar", [kind, bytes])), _) if normalisation::is_named_as_one(name) => {
                let Some((bytes, number)) = latin1(bytes).zip(dtype(kind)) else { return Ok(()) };
                self.found
                    .add(name, View::dense(&bytes, number, Vec::new(), 0, false))
                    .map_err(named)
            }
            (Some((module, class, _)), _)
                if module.starts_with("torch.nn.modules.")
                    && !module.ends_with(".loss")
                    && !EXPRESSIBLE.contains(&class) =>
            {
                let name = name.trim_end_matches('.');
                Err(format!(
                    "layer `{name}` is a {class}, and only Linear and ReLU layers can be expressed"
                ))
            }
            (Some(_), Some(Dict(attributes))) => self.visit_module(name, attributes),
            _ => self.visit_plain(name, object),
        }
    }

    /// Its parameters and children get the names that they would have in its state dict.
    fn visit_module(&mut self, name: &str, attributes: &[(Object, Object)]) -> Result<(), String> {
        let is_child = name.is_empty() || name.ends_with('.');
        let prefix = if is_child { name.to_owned() } else { format!("{name}{NESTING}") };
        items(attributes).try_for_each(|(key, value)| {
            let (members, end) = match (key, value) {
                ("_modules", Dict(children)) => (children, "."),
                ("_parameters" | "_buffers", Dict(tensors)) => (tensors, ""),
                _ => return self.visit(&format!("{prefix}{key}"), value),
            };
            items(members)
                .try_for_each(|(key, member)| self.visit(&format!("{prefix}{key}{end}"), member))
        })
    }

    fn visit_plain(&mut self, name: &str, object: &Object) -> Result<(), String> {
        let numbers = match object {
            Dict(pairs) => {
                let inner =
                    if name.is_empty() { String::new() } else { format!("{name}{NESTING}") };
                return items(pairs)
                    .try_for_each(|(key, value)| self.visit(&format!("{inner}{key}"), value));
            }
            _ if !normalisation::is_named_as_one(name) => return Ok(()),
            List(numbers) | Tuple(numbers) => numbers,
            number => std::slice::from_ref(number),
        };
        let real = |object: &Object| match *object {
            Object::Float(x) => Some(x),
            Object::Int(n) => Some(n.into()),
            _ => None,
        };
        if let Some(values) = numbers.iter().map(real).collect() {
            self.found.add_vector(name, values);
        }
        Ok(())
    }
}

/// The entries whose keys are text, in the order of their saving, which candle reverses.
fn items(pairs: &[(Object, Object)]) -> impl Iterator<Item = (&str, &Object)> {
    pairs.iter().rev().filter_map(
        |(key, value)| if let Unicode(key) = key { Some((&**key, value)) } else { None },
    )
}

/// The module, the name and the arguments of what Python would call.
fn call(object: &Object) -> Option<(&str, &str, &[Object])> {
    let Reduce { callable, args } = object else { return None };
    let (Class { module_name, class_name }, Tuple(arguments)) = (&**callable, &**args) else {
        return None;
    };
    Some((module_name, class_name, arguments))
}

fn count(object: &Object) -> Option<usize> {
    match *object {
        Object::Int(n) => n.try_into().ok(),
        Object::Long(n) => n.try_into().ok(),
        _ => None,
    }
}

fn counts(object: &Object) -> Option<Vec<usize>> {
    if let Tuple(items) = object { items.iter().map(count).collect() } else { None }
}

fn tensor<'a>(archive: &'a Archive, folder: &str, arguments: &[Object]) -> Option<View<'a>> {
    let [PersistentLoad(storage), offset, shape, strides, ..] = arguments else { return None };
    let Tuple(storage) = &**storage else { return None };
    let [_, Class { class_name, .. }, Unicode(key), ..] = &storage[..] else { return None };
    let number = match class_name.strip_suffix("Storage")? {
        "BFloat16" => Number::BRAIN_FLOAT,
        other => Number::from_numpy(match other {
            "Half" => "f2",
            "Float" => "f4",
            "Double" => "f8",
            "Byte" | "Bool" => "u1",
            "Char" => "i1",
            "Short" => "i2",
            "Int" => "i4",
            "Long" => "i8",
            _ => return None,
        })?,
    };
    let entry = format!("{folder}/data/{key}");
    let bytes = &archive.entries.iter().find(|(name, _)| *name == entry)?.1;
    let strides =
        counts(strides)?.iter().map(|stride| stride.saturating_mul(number.bytes())).collect();
    Some(View {
        bytes: bytes.get(count(offset)?.checked_mul(number.bytes())?..)?,
        number,
        shape: counts(shape)?,
        strides,
    })
}

fn ndarray(state: &[Object]) -> Option<(Vec<u8>, Number, Vec<usize>, bool)> {
    let [_version, shape, kind, Bool(fortran), bytes] = state else { return None };
    Some((latin1(bytes)?, dtype(kind)?, counts(shape)?, *fortran))
}

fn dtype(object: &Object) -> Option<Number> {
    let made = if let Build { callable, .. } = object { callable } else { object };
    let (_, "dtype", [Unicode(code), ..]) = call(made)? else { return None };
    Number::from_numpy(code)
}

/// Protocol 2 spells bytes as a call that encodes a string.
fn latin1(object: &Object) -> Option<Vec<u8>> {
    let (_, "encode", [Unicode(text), _]) = call(object)? else { return None };
    text.chars().map(|c| u8::try_from(c).ok()).collect()
}
