//! Gets a fuzzer's bytes past the checksums, which would otherwise refuse nearly all of them.

use std::io::{Cursor, Write};

use bytemuck::pod_collect_to_vec;
use gainsmith_files::tensors::{Format, TensorWriter};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A tensor file with its checksum made right after an `edit` of its description, or else the bytes as they are.
pub fn reseal(bytes: &[u8], edit: impl Fn(&mut Value)) -> Vec<u8> {
    try_reseal(bytes, edit).unwrap_or_else(|| bytes.to_vec())
}

pub fn description(metadata: &Metadata) -> Option<Value> {
    serde_json::from_str(metadata.metadata().as_ref()?.get("description")?).ok()
}

fn try_reseal(bytes: &[u8], edit: impl Fn(&mut Value)) -> Option<Vec<u8>> {
    let (_, metadata) = SafeTensors::read_metadata(bytes).ok()?;
    let texts = metadata.metadata().as_ref()?;
    let names = [
        "gainsmith dataset",
        "gainsmith model",
        "gainsmith table model",
        "gainsmith classifier",
        "gainsmith graph",
        "gainsmith checkpoint",
    ];
    let name =
        names.into_iter().find(|name| texts.get("format").is_some_and(|format| format == name))?;
    let mut file = TensorWriter::new(Format { name, version: 1, max_bytes: 0 }, "fuzz");
    for (name, tensor) in SafeTensors::deserialize(bytes).ok()?.tensors() {
        let is_small = |row: &&[usize]| row.len() < 4 && row.iter().all(|&length| length < 1000);
        let (row, data) = (tensor.shape().get(1..).filter(is_small)?, tensor.data());
        match tensor.dtype() {
            Dtype::I8 => file.append::<i8>(&name, row, &pod_collect_to_vec(data)),
            Dtype::I32 => file.append::<i32>(&name, row, &pod_collect_to_vec(data)),
            Dtype::U64 => file.append::<u64>(&name, row, &pod_collect_to_vec(data)),
            Dtype::F32 => file.append::<f32>(&name, row, &pod_collect_to_vec(data)),
            Dtype::F64 => file.append::<f64>(&name, row, &pod_collect_to_vec(data)),
            _ => file.append(&name, row, data),
        }
        .ok()?;
    }
    let mut description = description(&metadata)?;
    edit(&mut description);
    file.into_bytes(&description).ok()
}

/// What `torch.save` would write for this pickle, with the same numbers in every storage.
pub fn archive(pickle: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let storages = (0..20).map(|index| (format!("a/data/{index}"), &[0x3f; 1024][..]));
    for (name, bytes) in storages.chain([("a/data.pkl".to_owned(), pickle)]) {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(name, options).expect("memory");
        zip.write_all(bytes).expect("memory");
    }
    zip.finish().expect("memory").into_inner()
}
