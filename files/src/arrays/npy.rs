//! NumPy's `.npy`. Nothing is ever unpickled: an array of objects is passed over.

use npyz::{DType, NpyHeader, Order};

use super::Number;
use super::collection::{Arrays, View};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 1 << 16;
/// The deepest that a header nests: a dictionary, its list of fields, a field, and that field's shape.
const MAX_NESTING: i32 = 4;

pub(super) fn read(name: &str, mut bytes: &[u8], arrays: &mut Arrays) -> Result<(), String> {
    let text = header_text(bytes).ok_or("not a .npy file, or one that is cut short")?;
    if text.windows(4).any(|quoted| quoted == b"'|O'") {
        // An archive may hold other arrays, which are of use.
        let cause = "it has Python objects, such as a column of strings, so NumPy pickled all of it. Save the numeric columns alone";
        return if name.is_empty() { Err(cause.into()) } else { Ok(()) };
    }
    check(text)?;
    let header = NpyHeader::from_reader(&mut bytes).map_err(|e| format!("bad .npy header: {e}"))?;
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let (dtype, fortran) = (header.dtype(), header.order() == Order::Fortran);
    let size = dtype.num_bytes().ok_or("its items are too large")?;
    let fields = match &dtype {
        DType::Record(fields) => fields.iter().map(|field| (&*field.name, &field.dtype)).collect(),
        plain => vec![(name, plain)],
    };
    for (name, dtype) in fields {
        let (mut element, mut inner) = (dtype, Vec::new());
        while let DType::Array(length, of) = element {
            inner.push(*length as usize);
            element = of;
        }
        if let DType::Plain(kind) = element
            && let Some(number) = Number::from_numpy(&kind.to_string())
        {
            // A field may itself be an array within each record.
            let mut view = View::dense(bytes, number, shape.clone(), size, fortran);
            let within = View::dense(bytes, number, inner, number.bytes(), false);
            view.shape.extend(within.shape);
            view.strides.extend(within.strides);
            arrays.add(name, view)?;
        }
        bytes = bytes.get(dtype.num_bytes().unwrap_or(0)..).unwrap_or_default();
    }
    Ok(())
}

fn header_text(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = match *bytes.strip_prefix(MAGIC)? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    rest.get(..length as usize)
}

/// npyz parses the header recursively and multiplies its numbers without any limit, so the header is checked first.
fn check(text: &[u8]) -> Result<(), &'static str> {
    if text.len() > MAX_HEADER_BYTES {
        return Err("its header is longer than the limit of 64 KiB");
    }
    let (mut depth, mut quoted, mut unquoted) = (0, false, String::new());
    for &byte in text {
        quoted ^= byte == b'\'';
        match byte {
            b'"' | b'\\' => return Err("its header has a name with a quote or an escape"),
            _ if quoted => continue,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err("its type is nested too deeply");
        }
        unquoted.push(byte.into());
    }
    let lengths = unquoted
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse::<f64>().ok());
    if lengths.map(|length| length.max(1.0)).product::<f64>() > 1e15 {
        return Err("its shape is too large");
    }
    Ok(())
}
