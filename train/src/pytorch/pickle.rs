//! candle's unpickler, driven an instruction at a time, since it has no limits of its own: it
//! trusts the length of a string, and copies an object whenever the pickle refers to it.

use candle_core::pickle::{Object, Stack};

const MAX_NESTING: usize = 64;
/// The objects that may be made, copies included, and that may be walked to find that out.
const MAX_MADE: usize = 4_000_000;
const MAX_WALKED: usize = 200_000_000;
/// A string counts as one object for so many bytes.
const OBJECT_BYTES: usize = size_of::<Object>();

pub(super) fn unpickle(mut bytes: &[u8]) -> Result<Object, String> {
    let damaged = |error: candle_core::Error| {
        let cause: String = error.to_string().chars().take_while(|&c| c != '\n').take(80).collect();
        format!(
            "its pickle is damaged, or not of protocol 2, which `torch.save` uses by default: {cause}"
        )
    };
    let (mut stack, mut made, mut walked) = (Stack::empty(), 0, 0);
    loop {
        let copies = matches!(bytes, [b'q' | b'r' | b'h' | b'j', ..]);
        let ended = match *bytes {
            [b'X', a, b, c, d, ref rest @ ..]
                if u32::from_le_bytes([a, b, c, d]) as usize > rest.len() =>
            {
                return Err("its pickle is cut short".into());
            }
            // An integer of more than 64 bits, such as a generator's state, is read as `None`.
            [0x8a, length @ 9..=255, ref rest @ ..] => {
                bytes = rest.get(length.into()..).unwrap_or_default();
                stack.read(&mut &b"N"[..])
            }
            _ => stack.read(&mut bytes),
        };
        if ended.map_err(damaged)? {
            return stack.finalize().map_err(damaged);
        }
        let size = stack.stack().last().map_or(Some(0), |top| size(top, MAX_NESTING));
        let size =
            size.ok_or(format!("its pickle is nested deeper than the limit of {MAX_NESTING}"))?;
        (made, walked) = (made + if copies { size } else { 1 }, walked + size);
        if made > MAX_MADE || walked > MAX_WALKED {
            return Err(format!("its pickle holds more than the limit of {MAX_MADE} objects"));
        }
    }
}

/// `None` if it is nested deeper than `depth`.
fn size(object: &Object, depth: usize) -> Option<usize> {
    let inner = |object| size(object, depth.checked_sub(1)?);
    let contents = match object {
        Object::Unicode(text) => text.len() / OBJECT_BYTES,
        Object::Class { module_name, class_name } => {
            (module_name.len() + class_name.len()) / OBJECT_BYTES
        }
        Object::Tuple(items) | Object::List(items) => items.iter().map(inner).sum::<Option<_>>()?,
        Object::Dict(pairs) => {
            pairs.iter().flat_map(|(key, value)| [key, value]).map(inner).sum::<Option<_>>()?
        }
        Object::Reduce { callable, args } | Object::Build { callable, args } => {
            inner(callable)? + inner(args)?
        }
        Object::PersistentLoad(id) => inner(id)?,
        _ => 0,
    };
    Some(1 + contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_pickle_cannot_take_much_memory_or_stack() {
        // Each round pairs the memo with itself, and stores the pair.
        let doubling = [&b"Nq\0"[..], &b"h\0\x86q\0".repeat(60), b"."].concat();
        let nested = [&b"N"[..], &[0x85; 100_000], b"."].concat();
        for (pickle, cause) in
            [(&doubling[..], "objects"), (&nested, "nested"), (b"X\xff\xff\xff\xff.", "cut short")]
        {
            assert!(unpickle(pickle).unwrap_err().contains(cause));
        }
        assert_eq!(unpickle(b"\x80\x02K\x07\x85.").unwrap(), Object::Tuple(vec![Object::Int(7)]));
    }
}
