//! Column types, written as in a pipeline: `bigint`, `decimal(10,2)`, `array<struct<id:int,tag:string>>`.

use crate::wire::{Message, Reader};
use crate::{Error, Result};
use std::fmt::{self, Display};
use std::str::FromStr;

/// A type without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A kind from a later version of weft. Such a column can only pass through.
    Unknown,
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    Decimal,
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    Array,
    Map,
    Struct,
}

/// Each kind, at its number in the ABI.
const KINDS: [(Kind, &str); 18] = [
    (Kind::Unknown, "unknown"),
    (Kind::Void, "void"),
    (Kind::Boolean, "boolean"),
    (Kind::TinyInt, "tinyint"),
    (Kind::SmallInt, "smallint"),
    (Kind::Int, "int"),
    (Kind::BigInt, "bigint"),
    (Kind::Float, "float"),
    (Kind::Double, "double"),
    (Kind::Decimal, "decimal"),
    (Kind::String, "string"),
    (Kind::Binary, "binary"),
    (Kind::Date, "date"),
    (Kind::Timestamp, "timestamp"),
    (Kind::TimestampNtz, "timestamp_ntz"),
    (Kind::Array, "array"),
    (Kind::Map, "map"),
    (Kind::Struct, "struct"),
];

impl Kind {
    pub(crate) fn from_number(number: u32) -> Self {
        KINDS.get(number as usize).map_or(Kind::Unknown, |entry| entry.0)
    }

    /// The size of one value, or 0 where values are not numbers.
    pub(crate) fn width(self) -> usize {
        match self {
            Kind::TinyInt => 1,
            Kind::SmallInt => 2,
            Kind::Int | Kind::Float | Kind::Date => 4,
            Kind::BigInt | Kind::Double | Kind::Timestamp | Kind::TimestampNtz => 8,
            Kind::Decimal => 16,
            _ => 0,
        }
    }

    #[inline]
    pub(crate) fn has_bytes(self) -> bool {
        matches!(self, Kind::String | Kind::Binary)
    }

    #[inline]
    pub(crate) fn has_offsets(self) -> bool {
        self.has_bytes() || matches!(self, Kind::Array | Kind::Map)
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(KINDS[*self as usize].1)
    }
}

/// A column's type. Make one with `parse`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Type {
    pub kind: Kind,
    pub precision: u32,
    pub scale: u32,
    /// An array's elements, a map's keys and values, or a struct's fields.
    pub children: Vec<Field>,
}

/// A name and a type. It parses from `"name type"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub typ: Type,
}

impl Field {
    pub(crate) fn encode(&self) -> Message {
        let Type { kind, precision, scale, children } = &self.typ;
        let message = Message::default().bytes(1, &self.name).number(2, *kind as usize);
        message.number(3, *precision as usize).number(4, *scale as usize).each(5, children, Field::encode)
    }

    pub(crate) fn decode(field: Reader) -> Self {
        let kind = Kind::from_number(field.get(2).number());
        let children = field.all(5).map(Field::decode).collect();
        let typ = Type { kind, precision: field.get(3).number(), scale: field.get(4).number(), children };
        Self { name: field.get(1).text(), typ }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let child = |Field { name, typ }: &Field| match self.kind {
            Kind::Struct if name.chars().all(is_name) && !name.is_empty() => format!("{name}:{typ}"),
            Kind::Struct => format!("`{}`:{typ}", name.replace('`', "``")),
            _ => typ.to_string(),
        };
        match self.kind {
            Kind::Decimal => write!(f, "decimal({},{})", self.precision, self.scale),
            Kind::Array | Kind::Map | Kind::Struct => {
                write!(f, "{}<{}>", self.kind, self.children.iter().map(child).collect::<Vec<_>>().join(","))
            }
            kind => kind.fmt(f),
        }
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::typ).ok_or_else(|| Error::new(format!("{text:?} is not a type")))
    }
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::field).ok_or_else(|| Error::new(format!("{text:?} is not a name and a type")))
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, parse: fn(&mut Self) -> Option<T>) -> Option<T> {
        let mut parser = Parser(text);
        parse(&mut parser).filter(|_| parser.0.trim().is_empty())
    }

    fn take(&mut self, symbol: char) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(symbol)?;
        Some(())
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let word;
        (word, self.0) = text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len()));
        (!word.is_empty()).then_some(word)
    }

    fn name(&mut self) -> Option<String> {
        if self.take('`').is_none() {
            return self.word().map(String::from);
        }
        let mut name = String::new();
        loop {
            let (part, rest) = self.0.split_once('`')?;
            name.push_str(part);
            self.0 = rest.strip_prefix('`').unwrap_or(rest);
            if !rest.starts_with('`') {
                return Some(name);
            }
            name.push('`');
        }
    }

    fn field(&mut self) -> Option<Field> {
        let name = self.name()?;
        self.take(':');
        Some(Field { name, typ: self.typ()? })
    }

    fn typ(&mut self) -> Option<Type> {
        let word = self.word()?;
        let kind = KINDS[1..].iter().find(|entry| entry.1.eq_ignore_ascii_case(word))?.0;
        let mut typ = Type { kind, precision: 0, scale: 0, children: Vec::new() };
        match kind {
            Kind::Decimal => (typ.precision, typ.scale) = self.digits()?,
            Kind::Array => typ.children = self.children(false).filter(|children| children.len() == 1)?,
            Kind::Map => typ.children = self.children(false).filter(|children| children.len() == 2)?,
            Kind::Struct => typ.children = self.children(true)?,
            _ => {}
        }
        Some(typ)
    }

    fn digits(&mut self) -> Option<(u32, u32)> {
        self.take('(')?;
        let precision = self.word()?.parse().ok()?;
        let scale = if self.take(',').is_some() { self.word()?.parse().ok()? } else { 0 };
        self.take(')')?;
        ((1..=38).contains(&precision) && scale <= precision).then_some((precision, scale))
    }

    fn children(&mut self, named: bool) -> Option<Vec<Field>> {
        self.take('<')?;
        let mut children = Vec::new();
        while self.take('>').is_none() {
            if !children.is_empty() {
                self.take(',')?;
            }
            children.push(if named { self.field()? } else { Field { name: String::new(), typ: self.typ()? } });
        }
        Some(children)
    }
}
