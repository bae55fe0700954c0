//! Values of any type: handy for tests, keys and nested data, but slower than typed access.

use crate::{Builder, Column, Kind, Push};

/// One value, which owns its content.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum Value {
    Null,
    Bool(bool),
    /// Any integer, a date's days or a timestamp's microseconds.
    Int(i64),
    Float(f64),
    /// The number times 10^scale.
    Decimal(i128),
    String(String),
    Binary(Vec<u8>),
    Array(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Struct(Vec<Value>),
}

impl Column<'_> {
    /// A copy of one value, whatever the column's type.
    #[track_caller]
    pub fn value(&self, row: usize) -> Value {
        let child = |index: usize, row| self.children[index].value(row);
        match self.kind {
            _ if self.is_null(row) => Value::Null,
            Kind::Unknown | Kind::Void => Value::Null,
            Kind::Boolean => self.get::<bool>(row).into(),
            Kind::TinyInt => self.get::<i8>(row).into(),
            Kind::SmallInt => self.get::<i16>(row).into(),
            Kind::Int | Kind::Date => self.get::<i32>(row).into(),
            Kind::BigInt | Kind::Timestamp | Kind::TimestampNtz => self.get::<i64>(row).into(),
            Kind::Float => self.get::<f32>(row).into(),
            Kind::Double => self.get::<f64>(row).into(),
            Kind::Decimal => self.get::<i128>(row).into(),
            Kind::String => self.get::<&str>(row).into(),
            Kind::Binary => self.get::<&[u8]>(row).into(),
            Kind::Array => Value::Array(self.range(row).map(|i| child(0, i)).collect()),
            Kind::Map => Value::Map(self.range(row).map(|i| (child(0, i), child(1, i))).collect()),
            Kind::Struct => Value::Struct(self.children.iter().map(|field| field.value(row)).collect()),
        }
    }
}

#[track_caller]
fn narrow<T: TryFrom<i64>>(number: i64, kind: Kind) -> T {
    T::try_from(number).unwrap_or_else(|_| panic!("{number} is out of range for {kind}"))
}

impl Push for &Value {
    fn push_to(self, out: &mut Builder) {
        match (self, out.kind) {
            (Value::Null, _) => out.push_null(),
            (Value::Bool(value), _) => out.push(*value),
            (Value::Int(value), Kind::TinyInt) => out.push(narrow::<i8>(*value, out.kind)),
            (Value::Int(value), Kind::SmallInt) => out.push(narrow::<i16>(*value, out.kind)),
            (Value::Int(value), Kind::Int | Kind::Date) => out.push(narrow::<i32>(*value, out.kind)),
            (Value::Int(value), _) => out.push(*value),
            (Value::Float(value), Kind::Float) => out.push(*value as f32),
            (Value::Float(value), _) => out.push(*value),
            (Value::Decimal(value), _) => out.push(*value),
            (Value::String(value), _) => out.push(value),
            (Value::Binary(value), _) => out.push(&value[..]),
            (Value::Array(elements), kind) => {
                out.require(kind == Kind::Array, "arrays");
                out.child(0).extend(elements);
                out.end();
            }
            (Value::Map(entries), kind) => {
                out.require(kind == Kind::Map, "maps");
                out.child(0).extend(entries.iter().map(|entry| &entry.0));
                out.child(1).extend(entries.iter().map(|entry| &entry.1));
                out.end();
            }
            (Value::Struct(fields), kind) => {
                out.require(kind == Kind::Struct && fields.len() == out.children.len(), "structs of this many fields");
                out.children.iter_mut().zip(fields).for_each(|(child, field)| child.push(field));
                out.end();
            }
        }
    }
}

impl Push for Value {
    fn push_to(self, out: &mut Builder) {
        out.push(&self);
    }
}

macro_rules! from {
    ($($variant:ident: $($t:ty),*;)*) => {$($(
        impl From<$t> for Value {
            fn from(value: $t) -> Self {
                Value::$variant(value.into())
            }
        }
    )*)*};
}

from! { Bool: bool; Int: i8, i16, i32, i64; Float: f32, f64; Decimal: i128; String: &str, String; Binary: &[u8]; }

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, T::into)
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(elements: [T; N]) -> Self {
        Value::Array(elements.map(T::into).into())
    }
}
