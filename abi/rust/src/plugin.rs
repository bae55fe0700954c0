//! What a plugin offers.

use crate::wire::Message;
use crate::{Builder, Column, Error, Field, Plan, Result, Value};

/// A module's classes and functions.
#[derive(Default)]
pub struct Plugin {
    description: String,
    pub(crate) classes: Vec<Class>,
    pub(crate) functions: Vec<Function>,
}

impl Plugin {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn about(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn class(mut self, class: Class) -> Self {
        self.classes.push(class);
        self
    }

    pub fn function(mut self, function: Function) -> Self {
        self.functions.push(function);
        self
    }

    pub(crate) fn find_class(&self, name: &str) -> Result<&Class> {
        let class = self.classes.iter().find(|class| class.name.eq_ignore_ascii_case(name));
        class.ok_or_else(|| Error::new(format!("the plugin has no class {name:?}")))
    }

    pub(crate) fn encode(&self) -> Message {
        let message = Message::default().each(1, &self.classes, Class::encode);
        message.each(2, &self.functions, Function::encode).bytes(3, &self.description)
    }
}

/// A transformation that `custom` nodes run.
pub struct Class {
    name: String,
    description: String,
    pub(crate) properties: Vec<Property>,
    pub(crate) inputs: (usize, usize),
    needs_output: bool,
    pub(crate) plan: fn(&mut Plan) -> Result,
}

impl Class {
    /// `plan` sees schemas and properties but no data. It runs when a pipeline is checked, and again in each worker.
    pub fn new(name: &str, plan: fn(&mut Plan) -> Result) -> Self {
        let (description, properties) = Default::default();
        Self { name: name.into(), description, properties, inputs: (1, 1), needs_output: false, plan }
    }

    pub fn about(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn property(mut self, property: Property) -> Self {
        self.properties.push(property);
        self
    }

    /// How many inputs a node may have, instead of exactly one.
    pub fn inputs(self, least: usize, most: usize) -> Self {
        Self { inputs: (least, most), ..self }
    }

    /// Makes the node's `output` key required: see [`Plan::declared`].
    pub fn needs_output(self) -> Self {
        Self { needs_output: true, ..self }
    }

    fn encode(&self) -> Message {
        let message = Message::default().bytes(1, &self.name).bytes(2, &self.description);
        let message = message.each(3, &self.properties, Property::encode);
        message.number(4, self.inputs.0).number(5, self.inputs.1).flag(6, self.needs_output)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PropertyType {
    String = 1,
    Integer,
    Float,
    Boolean,
    Column,
    Strings,
    Columns,
}

/// A setting of a class. It is required, unless it is made optional or has a default.
pub struct Property {
    pub(crate) name: String,
    description: String,
    pub(crate) typ: PropertyType,
    pub(crate) required: bool,
    secret: bool,
    pub(crate) default: Option<Value>,
}

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident: $typ:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(name: &str) -> Self {
            let (description, typ) = (String::new(), PropertyType::$typ);
            Self { name: name.into(), description, typ, required: true, secret: false, default: None }
        }
    )*};
}

impl Property {
    constructors! {
        string: String,
        integer: Integer,
        float: Float,
        boolean: Boolean,
        /// The name of a column of the primary input.
        column: Column,
        strings: Strings,
        columns: Columns,
    }

    /// A string that weft keeps out of logs, errors and the catalog.
    pub fn secret(name: &str) -> Self {
        Self { secret: true, ..Self::string(name) }
    }

    pub fn about(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Lets a node leave it out. Read it as an `Option`.
    pub fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    #[track_caller]
    pub fn default(self, value: impl Into<Value>) -> Self {
        let Some(value) = self.accept(value.into()) else {
            panic!("the default of {:?} has the wrong type", self.name)
        };
        Self { default: Some(value), ..self.optional() }
    }

    pub(crate) fn accept(&self, value: Value) -> Option<Value> {
        use PropertyType as Is;
        let fits = match (self.typ, &value) {
            (Is::Float, Value::Int(number)) => return Some(Value::Float(*number as f64)),
            (Is::Strings | Is::Columns, Value::Array(all)) => all.iter().all(|one| matches!(one, Value::String(_))),
            (Is::String | Is::Column, Value::String(_)) | (Is::Boolean, Value::Bool(_)) => true,
            (Is::Integer, Value::Int(_)) | (Is::Float, Value::Float(_)) => true,
            _ => false,
        };
        fits.then_some(value)
    }

    fn encode(&self) -> Message {
        let message = Message::default().bytes(1, &self.name).bytes(2, &self.description).number(3, self.typ as usize);
        let default = |value| encode_value(Message::default().bytes(1, &self.name), value);
        message.flag(4, self.required).flag(5, self.secret).each(6, &self.default, default)
    }
}

fn encode_value(message: Message, value: &Value) -> Message {
    match value {
        Value::String(text) => message.bytes(2, text),
        Value::Int(number) => message.bytes(3, number.to_le_bytes()),
        Value::Float(number) => message.bytes(4, number.to_le_bytes()),
        Value::Bool(flag) => message.flag(5, *flag),
        Value::Array(texts) => texts.iter().fold(message, encode_value),
        _ => message,
    }
}

type Call = dyn FnMut(usize, &[Column], &mut Builder) -> Result;

/// A scalar function, which any expression can call as `extension.function(...)`.
pub struct Function {
    pub(crate) name: String,
    description: String,
    pub(crate) arguments: Vec<Field>,
    volatile: bool,
    result: Field,
    call: Box<Call>,
    out: Builder,
}

impl Function {
    /// Each argument is `"name type"`. `call` gets the number of rows and the arguments, and adds a value for each row.
    #[track_caller]
    pub fn new(
        name: &str,
        arguments: &[&str],
        result: &str,
        call: impl FnMut(usize, &[Column], &mut Builder) -> Result + 'static,
    ) -> Self {
        let arguments = arguments.iter().map(|argument| argument.parse()).collect::<Result<_>>();
        let (arguments, typ) = match (arguments, result.parse()) {
            (Ok(arguments), Ok(typ)) => (arguments, typ),
            (Err(error), _) | (_, Err(error)) => panic!("function {name}: {error}"),
        };
        let (out, call) = (Builder::new(&typ), Box::new(call));
        let result = Field { name: name.into(), typ };
        Self { name: name.into(), description: String::new(), arguments, volatile: false, result, call, out }
    }

    pub fn about(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Says that equal arguments may give different results.
    pub fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    pub(crate) fn evaluate(&mut self, rows: usize, arguments: &[Column]) -> Result<Column<'_>> {
        self.out.clear();
        (self.call)(rows, arguments, &mut self.out)?;
        self.out.finish(rows).map_err(|error| Error::new(format!("the result of {} {error}", self.name)))?;
        Ok(self.out.view())
    }

    fn encode(&self) -> Message {
        let message = Message::default().bytes(1, &self.name).bytes(2, &self.description);
        message.each(3, &self.arguments, Field::encode).bytes(4, self.result.encode()).flag(5, self.volatile)
    }
}
