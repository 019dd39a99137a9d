//! The framing of the files that the C++ reads: its tables, its samples and the input of a program on the host.

/// Joins arrays, each after its size in bytes.
pub(crate) fn framed<'a>(arrays: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for array in arrays {
        bytes.extend((array.len() as u64).to_ne_bytes());
        bytes.extend(array);
    }
    bytes
}
