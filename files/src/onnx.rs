//! The messages of `onnx.proto` that a plain graph needs, with their names and field numbers.
#![allow(missing_docs, reason = "ONNX documents them")]

pub use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};

use crate::{Error, Result, Source, limits};

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT8: i32 = 3;
pub const UINT16: i32 = 4;
pub const INT16: i32 = 5;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const BOOL: i32 = 9;
pub const FLOAT16: i32 = 10;
pub const DOUBLE: i32 = 11;
pub const BFLOAT16: i32 = 16;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(message, tag = 7)]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 3)]
    pub name: String,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(float, tag = 2)]
    pub f: f32,
    #[prost(int64, tag = 3)]
    pub i: i64,
    #[prost(bytes, tag = 4)]
    pub s: Vec<u8>,
    #[prost(message, tag = 5)]
    pub t: Option<Tensor>,
    #[prost(float, repeated, tag = 7)]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = 8)]
    pub ints: Vec<i64>,
    #[prost(bytes, repeated, tag = 9)]
    pub strings: Vec<Vec<u8>>,
    #[prost(int32, tag = 20)]
    pub kind: i32,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub data_type: i32,
    #[prost(float, repeated, tag = 4)]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = 5)]
    pub int32_data: Vec<i32>,
    #[prost(int64, repeated, tag = 7)]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes, tag = 9)]
    pub raw_data: Vec<u8>,
    #[prost(double, repeated, tag = 10)]
    pub double_data: Vec<f64>,
    #[prost(message, repeated, tag = 13)]
    pub external_data: Vec<Entry>,
    #[prost(int32, tag = 14)]
    pub data_location: i32,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, tag = 2)]
    kind: Option<Type>,
}

#[derive(Message)]
struct Type {
    #[prost(message, tag = 1)]
    tensor: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    element: i32,
    #[prost(message, tag = 2)]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = 1)]
    value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    parameter: Option<String>,
}

impl Model {
    /// Within the limits on its bytes and on its parts.
    pub fn read(source: Source) -> Result<Self> {
        let (path, bytes) = (source.path().to_owned(), source.read_bytes(limits::ONNX_BYTES)?);
        let mut parts = 0;
        let cause = match count_parts(&bytes, "model", &mut parts) {
            None => "this ONNX model is cut short".to_owned(),
            Some(()) if parts > limits::ONNX_PARTS => {
                format!(
                    "has more than the limit of {} nodes, tensors and names",
                    limits::ONNX_PARTS
                )
            }
            Some(()) => match Self::decode(&bytes[..]) {
                Ok(model) if model.graph.is_some() && !model.opset_import.is_empty() => {
                    return Ok(model);
                }
                Ok(_) => "this ONNX model is cut short: it lacks its graph or its opset".to_owned(),
                Err(why) => format!("this ONNX model is damaged: {why}"),
            },
        };
        Err(Error::new(path, cause))
    }
}

/// Counts what decoding would allocate, since two bytes of a file can stand for a whole tensor. `None` if a field of
/// this message reaches past its end.
fn count_parts(mut bytes: &[u8], message: &str, parts: &mut usize) -> Option<()> {
    while !bytes.is_empty() {
        let (tag, wire) = decode_key(&mut bytes).ok()?;
        if wire != WireType::LengthDelimited {
            skip_field(wire, tag, &mut bytes, DecodeContext::default()).ok()?;
            continue;
        }
        let length = prost::decode_length_delimiter(&mut bytes).ok()?;
        let field = bytes.split_off(..length)?;
        *parts += 1;
        let inner = match (message, tag) {
            ("model", 7) => "graph",
            ("graph", 1) => "node",
            ("graph", 5) | ("attribute", 5) => "tensor",
            ("graph", 11 | 12) => "value",
            ("node", 5) => "attribute",
            ("value", 2) => "type",
            ("type", 1) => "tensor type",
            ("tensor type", 2) => "shape",
            _ => continue,
        };
        // Damage within a whole field is for the decoder to name.
        let _ = count_parts(field, inner, parts);
    }
    Some(())
}

impl Attribute {
    pub fn integer(name: &str, i: i64) -> Self {
        const INT: i32 = 2;
        Self { name: name.into(), i, kind: INT, ..Self::default() }
    }
}

impl Tensor {
    pub fn new<T: bytemuck::Pod>(
        name: &str,
        data_type: i32,
        shape: &[usize],
        values: &[T],
    ) -> Self {
        let dims = shape.iter().map(|&length| length as i64).collect();
        let raw_data = bytemuck::cast_slice(values).to_vec();
        Self { dims, data_type, name: name.into(), raw_data, ..Self::default() }
    }
}

impl ValueInfo {
    /// A tensor of shape `[batch, width]`.
    pub fn rows(name: &str, element: i32, width: usize) -> Self {
        let dim = vec![
            Dimension { value: None, parameter: Some("batch".into()) },
            Dimension { value: Some(width as i64), parameter: None },
        ];
        let tensor = Some(TensorType { element, shape: Some(Shape { dim }) });
        Self { name: name.into(), kind: Some(Type { tensor }) }
    }

    /// The type of its elements, or 0 if it does not say.
    pub fn element(&self) -> i32 {
        self.kind.as_ref().and_then(|kind| kind.tensor.as_ref()).map_or(0, |tensor| tensor.element)
    }

    /// With −1 for a length that is not fixed. `None` if it does not say.
    pub fn shape(&self) -> Option<Vec<i64>> {
        let shape = self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?;
        Some(shape.dim.iter().map(|dim| dim.value.filter(|&own| own > 0).unwrap_or(-1)).collect())
    }
}
