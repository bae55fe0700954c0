//! How a class declares its work.

use crate::request::Request;
use crate::wire::{word, Message};
use crate::{Batch, Class, Context, Error, Field, FromProperty, Group, Output, Result, Transform, Type, Value};
use std::fmt::Display;
use std::ops::{Deref, DerefMut};

/// A column that a plan reads. `batch[it]` is its values.
#[derive(Clone, Copy, Debug)]
pub struct In {
    pub(crate) input: usize,
    /// Among the columns that are read.
    pub(crate) position: usize,
    column: usize,
}

/// A column that a plan writes. `out[it]` is its builder.
#[derive(Clone, Copy, Debug)]
pub struct Out(pub(crate) usize);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Columns = 1,
    Rows,
    Indexed,
}

#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub column: usize,
    pub descending: bool,
    pub nulls_last: bool,
}

/// One input of a node.
pub struct Input {
    index: usize,
    name: String,
    schema: Vec<Field>,
    pub(crate) reads: Vec<usize>,
    pub(crate) keys: Vec<usize>,
    pub(crate) orders: Vec<Order>,
}

impl Input {
    /// The name of the node that it comes from.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn schema(&self) -> &[Field] {
        &self.schema
    }

    /// Finds a column, in any letter case.
    pub fn field(&self, name: &str) -> Result<&Field> {
        Ok(&self.schema[self.find(name)?])
    }

    /// Reads a column that must have the type `typ`. Columns that are not read never enter the plugin.
    pub fn read(&mut self, name: &str, typ: impl Display) -> Result<In> {
        let (have, want) = (&self.field(name)?.typ, typ.to_string().parse::<Type>()?);
        if *have != want {
            return Err(Error::new(format!("column {name:?} of {} is {have}, but must be {want}", self.name)));
        }
        self.read_any(name)
    }

    /// Reads a column of any type.
    pub fn read_any(&mut self, name: &str) -> Result<In> {
        let column = self.find(name)?;
        let position = self.reads.iter().position(|&read| read == column).unwrap_or_else(|| {
            self.reads.push(column);
            self.reads.len() - 1
        });
        Ok(In { input: self.index, position, column })
    }

    /// Adds a column to the key. The rows of each key then come together, as a [`Group`].
    pub fn key_by(&mut self, name: &str) -> Result {
        self.keys.push(self.find(name)?);
        Ok(())
    }

    /// Sorts the rows of each key, or all those of a global plan, by one more column: ascending, with NULLs first.
    pub fn order_by(&mut self, name: &str) -> Result {
        self.order_by_with(name, false, false)
    }

    pub fn order_by_with(&mut self, name: &str, descending: bool, nulls_last: bool) -> Result {
        self.orders.push(Order { column: self.find(name)?, descending, nulls_last });
        Ok(())
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let names = || self.schema.iter().map(|field| field.name.as_str());
        let exact = names().position(|have| have == name);
        exact.or_else(|| names().position(|have| have.to_lowercase() == name.to_lowercase())).ok_or_else(|| {
            Error::new(format!(
                "{} has no column {name:?}; it has {}",
                self.name,
                names().collect::<Vec<_>>().join(", ")
            ))
        })
    }

    fn encode(&self) -> Message {
        let order = |o: &Order| Message::default().number(1, o.column).flag(2, o.descending).flag(3, o.nulls_last);
        let message = Message::default().each(1, &self.reads, |&column| word(column));
        message.each(2, &self.keys, |&column| word(column)).each(3, &self.orders, order)
    }
}

/// A class's plan. The methods of [`Input`] apply to the primary input. By default a class writes one value to each
/// output for each row, other columns pass through, and any batch may go to any worker.
pub struct Plan {
    properties: Vec<(String, Value)>,
    declared: Vec<Field>,
    context: Context,
    pub(crate) inputs: Vec<Input>,
    pub(crate) outputs: Vec<(Field, Vec<In>)>,
    pub(crate) shape: Shape,
    global: bool,
    pub(crate) whole_groups: bool,
    pub(crate) transform: Option<Box<dyn Transform>>,
}

impl Plan {
    pub(crate) fn make(class: &Class, Request { properties, inputs, declared, context }: Request) -> Result<Self> {
        let input =
            |(index, (name, schema))| Input { index, name, schema, reads: vec![], keys: vec![], orders: vec![] };
        let mut plan = Plan {
            properties,
            declared,
            context,
            inputs: inputs.into_iter().enumerate().map(input).collect(),
            outputs: Vec::new(),
            shape: Shape::Columns,
            global: false,
            whole_groups: false,
            transform: None,
        };
        (class.plan)(&mut plan)?;
        match plan.transform {
            None => Err(Error::new("the plan must call on_batch, on_group or run")),
            _ if plan.global && plan.is_keyed() => Err(Error::new("a plan cannot both be global and have keys")),
            _ => Ok(plan),
        }
    }

    /// The value of a property, given or default.
    pub fn property<T: FromProperty>(&self, name: &str) -> Result<T> {
        let Some((_, value)) = self.properties.iter().find(|property| property.0 == name) else {
            return Err(Error::new(format!("the class does not declare the property {name:?}")));
        };
        let mistake = || Error::new(format!("the property {name:?} cannot be read as {}", std::any::type_name::<T>()));
        T::from_property(value).ok_or_else(mistake)
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The schema in the node's `output` key, if it has one.
    pub fn declared(&self) -> &[Field] {
        &self.declared
    }

    /// The node's inputs, the primary first. One without keys is a side input: see [`Transform::side`].
    pub fn inputs(&mut self) -> &mut [Input] {
        &mut self.inputs
    }

    /// Declares an output, which replaces the primary input's column of that name or else is appended.
    pub fn write(&mut self, name: &str, typ: impl Display) -> Result<Out> {
        self.write_from(name, typ, &[])
    }

    /// As `write`, but lineage says that the output derives from `sources` alone, not from all that is read.
    pub fn write_from(&mut self, name: &str, typ: impl Display, sources: &[In]) -> Result<Out> {
        self.outputs.push((Field { name: name.into(), typ: typ.to_string().parse()? }, sources.into()));
        Ok(Out(self.outputs.len() - 1))
    }

    /// Lets the class write any number of rows. The node then has only the columns that it writes.
    pub fn new_rows(&mut self) {
        self.shape = Shape::Rows;
    }

    /// Lets the class drop, repeat and reorder rows with [`Output::pick`]. Other columns pass through.
    pub fn pick_rows(&mut self) {
        self.shape = Shape::Indexed;
    }

    /// Sends all rows to one worker, in order.
    pub fn global(&mut self) {
        self.global = true;
    }

    /// Keeps each group in one part. The largest must then fit in the plugin's memory.
    pub fn whole_groups(&mut self) {
        self.whole_groups = true;
    }

    /// Ends the plan with what runs for each batch. What the closure owns is the worker's state.
    pub fn on_batch(&mut self, handle: impl FnMut(&Batch, &mut Output) -> Result + 'static) -> Result {
        self.run(OnBatch(handle))
    }

    /// Ends a plan that has keys with what runs for each group.
    pub fn on_group(&mut self, handle: impl FnMut(&Batch, &Group, &mut Output) -> Result + 'static) -> Result {
        if !self.is_keyed() {
            return Err(Error::new("on_group needs a key_by before it"));
        }
        self.run(OnGroup(handle))
    }

    /// Ends the plan with a [`Transform`], which can also take side inputs and flush.
    pub fn run(&mut self, transform: impl Transform + 'static) -> Result {
        match self.transform.replace(Box::new(transform)) {
            None => Ok(()),
            Some(_) => Err(Error::new("a plan calls only one of on_batch, on_group and run, once")),
        }
    }

    pub(crate) fn is_keyed(&self) -> bool {
        !self.keys.is_empty()
    }

    pub(crate) fn encode(&self) -> Message {
        let source = |source: &In| Message::default().number(1, source.input).number(2, source.column);
        let output =
            |(field, from): &(Field, Vec<In>)| Message::default().bytes(1, field.encode()).each(2, from, source);
        let state = if self.global { 2 } else { self.is_keyed().into() };
        let message = Message::default().number(1, self.shape as usize).number(2, state);
        message.each(3, &self.inputs, Input::encode).each(4, &self.outputs, output).flag(5, self.whole_groups)
    }
}

impl Deref for Plan {
    type Target = Input;

    fn deref(&self) -> &Input {
        &self.inputs[0]
    }
}

impl DerefMut for Plan {
    fn deref_mut(&mut self) -> &mut Input {
        &mut self.inputs[0]
    }
}

struct OnBatch<F>(F);

impl<F: FnMut(&Batch, &mut Output) -> Result> Transform for OnBatch<F> {
    fn batch(&mut self, batch: &Batch, out: &mut Output) -> Result {
        self.0(batch, out)
    }
}

struct OnGroup<F>(F);

impl<F: FnMut(&Batch, &Group, &mut Output) -> Result> Transform for OnGroup<F> {
    fn group(&mut self, batch: &Batch, group: &Group, out: &mut Output) -> Result {
        self.0(batch, group, out)
    }
}
