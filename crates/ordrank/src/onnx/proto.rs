//! The messages of `onnx.proto` that an exported model needs, with the standard's field numbers.

use prost::Message;

/// `TensorProto.DataType`.
#[derive(Clone, Copy)]
pub(crate) enum Type {
    Float = 1,
    Byte = 2,
    Integer = 7,
    Text = 8,
    Double = 11,
}

#[derive(Message)]
pub(crate) struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(string, tag = 3)]
    pub producer_version: String,
    #[prost(message, tag = 7)]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(crate) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub(crate) struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, required, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<Constant>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(message, tag = 5)]
    t: Option<Constant>,
    #[prost(message, tag = 6)]
    g: Option<Graph>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = 9)]
    strings: Vec<String>,
    #[prost(string, optional, tag = 4)]
    s: Option<String>,
    /// `AttributeProto.AttributeType`.
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    fn new(name: &str, kind: i32) -> Self {
        Self { name: name.to_owned(), kind, ..Self::default() }
    }

    pub fn integer(name: &str, value: i64) -> Self {
        Self { i: Some(value), ..Self::new(name, 2) }
    }

    pub fn text(name: &str, value: &str) -> Self {
        Self { s: Some(value.to_owned()), ..Self::new(name, 3) }
    }

    pub fn tensor(name: &str, value: Constant) -> Self {
        Self { t: Some(value), ..Self::new(name, 4) }
    }

    pub fn graph(name: &str, value: Graph) -> Self {
        Self { g: Some(value), ..Self::new(name, 5) }
    }

    pub fn integers(name: &str, values: impl IntoIterator<Item = i64>) -> Self {
        Self { ints: values.into_iter().collect(), ..Self::new(name, 7) }
    }

    pub fn texts(name: &str, values: impl IntoIterator<Item = String>) -> Self {
        Self { strings: values.into_iter().collect(), ..Self::new(name, 8) }
    }
}

/// `TensorProto`.
#[derive(Message)]
pub(crate) struct Constant {
    #[prost(int64, repeated, tag = 1)]
    dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    data_type: i32,
    #[prost(string, repeated, tag = 6)]
    string_data: Vec<String>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    raw_data: Vec<u8>,
}

impl Constant {
    /// A vector, from the little-endian bytes of each item.
    pub fn vector<const SIZE: usize>(kind: Type, items: impl IntoIterator<Item = [u8; SIZE]>) -> Self {
        let raw_data: Vec<u8> = items.into_iter().flatten().collect();
        Self { dims: vec![(raw_data.len() / SIZE) as i64], data_type: kind as i32, raw_data, ..Self::default() }
    }

    pub fn doubles(values: impl IntoIterator<Item = f64>) -> Self {
        Self::vector(Type::Double, values.into_iter().map(f64::to_le_bytes))
    }

    pub fn texts(values: &[String]) -> Self {
        let dims = vec![values.len() as i64];
        Self { dims, data_type: Type::Text as i32, string_data: values.to_vec(), ..Self::default() }
    }

    pub fn shaped(self, shape: &[usize]) -> Self {
        Self { dims: shape.iter().map(|&size| size as i64).collect(), ..self }
    }
}

#[derive(Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: ValueType,
    #[prost(string, tag = 3)]
    doc_string: String,
}

impl ValueInfo {
    pub fn new(name: &str, kind: Type, dim: Vec<Dimension>, doc: &str) -> Self {
        let tensor_type = TensorType { elem_type: kind as i32, shape: Shape { dim } };
        Self { name: name.to_owned(), kind: ValueType { tensor_type }, doc_string: doc.to_owned() }
    }
}

#[derive(Message)]
struct ValueType {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

/// A size, a name for a size, or neither.
#[derive(Message)]
pub(crate) struct Dimension {
    #[prost(int64, optional, tag = 1)]
    pub dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    pub dim_param: Option<String>,
}
