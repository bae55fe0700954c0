//! What the host tells a class before it plans.

use crate::plugin::PropertyType;
use crate::wire::Reader;
use crate::{Class, Field, Value};

/// Where and when a class runs. What a plan declares must not depend on the run's id or time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    pub pipeline: String,
    pub domain: String,
    pub node: String,
    pub run_id: String,
    /// Microseconds since 1970, in UTC.
    pub run_time: i64,
    pub time_zone: String,
}

pub(crate) struct Request {
    /// Every property of the class, with NULL for those that have no value.
    pub properties: Vec<(String, Value)>,
    pub inputs: Vec<(String, Vec<Field>)>,
    pub declared: Vec<Field>,
    pub context: Context,
}

impl Request {
    pub fn decode(class: &Class, request: Reader) -> Self {
        let properties = class.properties.iter().map(|property| {
            let given = request.all(2).find(|value| value.get(1).text().eq_ignore_ascii_case(&property.name));
            (property.name.clone(), given.map_or(Value::Null, |value| decode_value(property.typ, value)))
        });
        let inputs = request.all(3).map(|input| (input.get(1).text(), input.all(2).map(Field::decode).collect()));
        let context = request.get(5);
        let [pipeline, domain, node, run_id, time_zone] = [1, 2, 3, 4, 6].map(|tag| context.get(tag).text());
        let run_time = i64::from_le_bytes(context.get(5).fixed());
        Self {
            properties: properties.collect(),
            inputs: inputs.collect(),
            declared: request.all(4).map(Field::decode).collect(),
            context: Context { pipeline, domain, node, run_id, run_time, time_zone },
        }
    }
}

fn decode_value(typ: PropertyType, value: Reader) -> Value {
    match typ {
        PropertyType::String | PropertyType::Column => value.get(2).text().into(),
        PropertyType::Integer => i64::from_le_bytes(value.get(3).fixed()).into(),
        PropertyType::Float => f64::from_le_bytes(value.get(4).fixed()).into(),
        PropertyType::Boolean => (value.get(5).number() != 0).into(),
        PropertyType::Strings | PropertyType::Columns => Value::Array(value.all(2).map(|t| t.text().into()).collect()),
    }
}

/// What a property can be read as: `String`, `i64`, `f64`, `bool`, `Vec<String>`, or an `Option` of one.
pub trait FromProperty: Sized {
    fn from_property(value: &Value) -> Option<Self>;
}

macro_rules! from_property {
    ($($t:ty: $pattern:pat => $result:expr,)*) => {$(
        impl FromProperty for $t {
            fn from_property(value: &Value) -> Option<Self> {
                let $pattern = value else { return None };
                $result
            }
        }
    )*};
}

from_property! {
    String: Value::String(text) => Some(text.clone()),
    i64: Value::Int(number) => Some(*number),
    f64: Value::Float(number) => Some(*number),
    bool: Value::Bool(flag) => Some(*flag),
    Vec<String>: Value::Array(texts) => texts.iter().map(String::from_property).collect(),
}

impl<T: FromProperty> FromProperty for Option<T> {
    fn from_property(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_property(value).map(Some),
        }
    }
}
