//! Tensors and NumPy arrays as a pickle describes them.

use std::borrow::Cow;

use gainsmith_files::arrays::{Archive, Number, View};

use super::pickle::{Id, Pickle, Value};

fn count(pickle: &Pickle, id: Id) -> Option<usize> {
    pickle.number(id).filter(|number| *number >= 0.0).map(|number| number as usize)
}

fn counts(pickle: &Pickle, id: Id) -> Option<Vec<usize>> {
    pickle[id].items.iter().map(|&item| count(pickle, item)).collect()
}

/// From the arguments of `_rebuild_tensor_v2`. Its storage is a file in this folder of the archive.
pub(super) fn tensor<'a>(
    pickle: &Pickle,
    archive: &'a Archive,
    folder: &str,
    arguments: &[Id],
) -> Option<View<'a>> {
    let [storage, offset, shape, strides, ..] = *arguments else { return None };
    let Value::Persistent(storage) = pickle[storage].value else { return None };
    let [_, kind, key, ..] = pickle[storage].items[..] else { return None };
    let (&Value::Global(_, kind), &Value::Text(key)) = (&pickle[kind].value, &pickle[key].value)
    else {
        return None;
    };
    let number = match kind.strip_suffix("Storage")? {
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
    let strides = counts(pickle, strides)?
        .iter()
        .map(|stride| stride.saturating_mul(number.bytes()))
        .collect();
    let bytes = bytes.get(count(pickle, offset)?.checked_mul(number.bytes())?..)?;
    Some(View { bytes, number, shape: counts(pickle, shape)?, strides })
}

/// A NumPy array or scalar of real numbers.
pub(super) struct NumPy<'a> {
    bytes: Cow<'a, [u8]>,
    number: Number,
    shape: Vec<usize>,
    fortran: bool,
}

impl<'a> NumPy<'a> {
    pub fn of(pickle: &Pickle<'a>, id: Id) -> Option<Self> {
        let (bytes, kind, shape, fortran) = match pickle.call(id)? {
            (_, "scalar", &[kind, bytes]) => (bytes, kind, Vec::new(), false),
            (_, "_reconstruct", _) => {
                let [_, shape, kind, fortran, bytes] = pickle[pickle[id].state?].items[..] else {
                    return None;
                };
                (bytes, kind, counts(pickle, shape)?, pickle.number(fortran)? != 0.0)
            }
            (_, "_frombuffer", &[bytes, kind, shape, order]) => {
                (bytes, kind, counts(pickle, shape)?, pickle[order].value == Value::Text("F"))
            }
            _ => return None,
        };
        let text =
            |id: &Id| if let Value::Text(text) = pickle[*id].value { Some(text) } else { None };
        let order = pickle[kind].state.and_then(|state| text(pickle[state].items.get(1)?));
        let number = Number::from_numpy(&format!(
            "{}{}",
            order.unwrap_or_default(),
            text(pickle.call(kind)?.2.first()?)?
        ))?;
        let bytes = match pickle[bytes].value {
            Value::Bytes(bytes) => bytes.into(),
            // Protocol 2 spells bytes as a call that encodes a string.
            _ => text(pickle.call(bytes)?.2.first()?)?
                .chars()
                .map(|c| u8::try_from(c).ok())
                .collect::<Option<_>>()?,
        };
        Some(Self { bytes, number, shape, fortran })
    }

    pub fn view(&self) -> View<'_> {
        View::dense(&self.bytes, self.number, self.shape.clone(), self.number.bytes(), self.fortran)
    }
}
