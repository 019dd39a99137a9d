//! The messages of `onnx.proto` that a plain graph needs, with their field numbers.

use prost::Message;

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT32: i32 = 6;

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
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, tag = 3)]
    integer: i64,
    #[prost(int32, tag = 20)]
    kind: i32,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    data_type: i32,
    #[prost(string, tag = 8)]
    name: String,
    #[prost(bytes, tag = 9)]
    raw_data: Vec<u8>,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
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

impl Attribute {
    pub fn integer(name: &str, integer: i64) -> Self {
        const INT: i32 = 2;
        Self { name: name.into(), integer, kind: INT }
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
        Self { dims, data_type, name: name.into(), raw_data: bytemuck::cast_slice(values).to_vec() }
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
}
