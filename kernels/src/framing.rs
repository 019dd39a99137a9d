//! The framing of the files that the C++ reads: its tables, its samples and the input of a program on the host.

use gainsmith_device::{Error, Result};

/// Joins arrays, each after its size in bytes.
pub(crate) fn framed<'a>(arrays: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for array in arrays {
        bytes.extend((array.len() as u64).to_ne_bytes());
        bytes.extend(array);
    }
    bytes
}

/// Takes the next array off the front of bytes that were joined in that way.
pub(crate) fn unframe<T: bytemuck::Pod>(bytes: &mut &[u8]) -> Result<Vec<T>> {
    let size = bytes.split_off(..size_of::<u64>()).map(bytemuck::pod_read_unaligned::<u64>);
    let array = size.and_then(|size| bytes.split_off(..size as usize));
    array
        .map(bytemuck::pod_collect_to_vec)
        .ok_or_else(|| Error::Run("the compiled C++ wrote too little".into()))
}
