//! Runs a plugin in a plain `cargo test`, in small batches and with large groups split.

use crate::batch::Part;
use crate::instance::Instance;
use crate::plan::{Order, Shape};
use crate::plugin::PropertyType;
use crate::request::Request;
use crate::{Batch, Builder, Class, Column, Context, Error, Field, Input, Kind, Plan, Plugin, Result, Value};
use std::cmp::Ordering;
use std::sync::mpsc::{channel, Receiver};

pub use crate::Value::Null;

pub type Row = Vec<Value>;

/// Makes rows of values: `rows![[1, "ada"], [2, Null]]`.
#[macro_export]
macro_rules! rows {
    ($([$($value:expr),* $(,)?]),* $(,)?) => {
        Vec::<$crate::testing::Row>::from([$(vec![$($crate::Value::from($value)),*]),*])
    };
}

/// Calls a scalar function with each row of arguments.
pub fn call(mut plugin: Plugin, function: &str, rows: Vec<Row>) -> Result<Vec<Value>> {
    let found = plugin.functions.iter_mut().find(|have| have.name == function);
    let function = found.ok_or_else(|| Error::new(format!("the plugin has no function {function:?}")))?;
    let arguments = build(&function.arguments, 0..function.arguments.len(), &rows)?;
    values(&function.evaluate(rows.len(), &arguments.iter().map(Builder::view).collect::<Vec<_>>())?)
}

/// A `custom` node.
#[derive(Clone, Default)]
pub struct Node {
    class: String,
    properties: Vec<(String, Value)>,
    inputs: Vec<(Vec<Field>, Vec<Row>)>,
    declared: Vec<Field>,
    context: Context,
    batch_rows: usize,
}

fn fields(schema: &[&str]) -> Vec<Field> {
    schema.iter().map(|field| field.parse().unwrap_or_else(|error| panic!("{error}"))).collect()
}

impl Node {
    pub fn new(class: &str) -> Self {
        Self { class: class.into(), batch_rows: 2, ..Self::default() }
    }

    pub fn property(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.properties.retain(|property| property.0 != name);
        self.properties.push((name.into(), value.into()));
        self
    }

    /// Adds an input, whose columns are each `"name type"`. The first is the primary one.
    pub fn input(mut self, schema: &[&str], rows: Vec<Row>) -> Self {
        assert!(rows.iter().all(|row| row.len() == schema.len()), "each row needs a value for each column");
        self.inputs.push((fields(schema), rows));
        self
    }

    /// Sets the node's `output` key.
    pub fn output(self, schema: &[&str]) -> Self {
        Self { declared: fields(schema), ..self }
    }

    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Sets the most rows in a batch, instead of 2.
    pub fn batch_rows(self, rows: usize) -> Self {
        Self { batch_rows: rows.max(1), ..self }
    }

    /// Returns the node's rows. Keys come in ascending order here, but in no promised order in weft.
    pub fn run(&self, plugin: Plugin) -> Result<Vec<Row>> {
        let class = plugin.find_class(&self.class)?;
        let mut plan = Plan::make(class, self.request(class)?)?;
        let (sender, sent) = channel();
        let sink = move |rows, columns: &[Column], picks: &[i32]| {
            Ok(sender.send((rows, columns.iter().map(values).collect::<Result<_>>()?, picks.to_vec()))?)
        };
        let instance = Instance::open(&mut plan, Box::new(sink));
        let mut run = Run { plan: &plan, instance, sent, rows: Vec::new() };
        let tables: Vec<_> =
            plan.inputs.iter().zip(&self.inputs).map(|(input, given)| sorted(input, &given.1)).collect();
        let (main, sides): (Vec<_>, Vec<_>) =
            (0..tables.len()).partition(|&i| i == 0 || !plan.inputs[i].keys.is_empty());
        for input in sides {
            for rows in tables[input].chunks(self.batch_rows) {
                run.feed(&[(input, rows)], false, false)?;
            }
        }
        if plan.is_keyed() {
            run.groups(&tables, &main, if plan.whole_groups { usize::MAX } else { self.batch_rows })?;
        } else {
            tables[0].chunks(self.batch_rows).try_for_each(|rows| run.feed(&[(0, rows)], false, false))?;
        }
        run.instance.flush()?;
        run.collect(&[]);
        Ok(run.rows)
    }

    fn request(&self, class: &Class) -> Result<Request> {
        if !(class.inputs.0.max(1)..=class.inputs.1.max(class.inputs.0)).contains(&self.inputs.len()) {
            return Err(Error::new(format!("the class does not take {} inputs", self.inputs.len())));
        }
        if let Some((name, _)) = self.properties.iter().find(|given| class.properties.iter().all(|p| p.name != given.0))
        {
            return Err(Error::property(name, format!("the class has no property {name:?}")));
        }
        let mut properties = Vec::new();
        for property @ crate::Property { name, .. } in &class.properties {
            let mut value = match self.properties.iter().find(|given| given.0 == *name) {
                Some(given) => property.accept(given.1.clone()),
                None => property.default.clone().or((!property.required).then_some(Null)),
            }
            .ok_or_else(|| Error::property(name, format!("the property {name:?} is missing or has the wrong type")))?;
            if matches!(property.typ, PropertyType::Column | PropertyType::Columns) {
                self.respell(&mut value);
            }
            properties.push((name.clone(), value));
        }
        let inputs = self.inputs.iter().enumerate().map(|(i, input)| (format!("input {i}"), input.0.clone())).collect();
        Ok(Request { properties, inputs, declared: self.declared.clone(), context: self.context.clone() })
    }

    /// Spells columns as the primary input does.
    fn respell(&self, value: &mut Value) {
        match value {
            Value::Array(names) => names.iter_mut().for_each(|name| self.respell(name)),
            Value::String(name) => {
                if let Some(field) = self.inputs[0].0.iter().find(|field| field.name.eq_ignore_ascii_case(name)) {
                    name.clone_from(&field.name);
                }
            }
            _ => {}
        }
    }
}

struct Run<'a> {
    plan: &'a Plan,
    instance: Instance,
    /// The number of rows, the columns and the picks of each batch.
    sent: Receiver<(usize, Vec<Vec<Value>>, Vec<i32>)>,
    rows: Vec<Row>,
}

impl Run<'_> {
    fn groups(&mut self, tables: &[Vec<Row>], keyed: &[usize], batch_rows: usize) -> Result {
        let inputs = &self.plan.inputs;
        let key = |input: usize, row: &Row| Value::Struct(inputs[input].keys.iter().map(|&k| row[k].clone()).collect());
        let mut rest: Vec<(usize, &[Row])> = keyed.iter().map(|&input| (input, &tables[input][..])).collect();
        while let Some(least) = rest.iter().filter_map(|(i, rows)| Some(key(*i, rows.first()?))).min_by(compare) {
            let mut group = Vec::new();
            for (input, rows) in &mut rest {
                let count = rows.iter().take_while(|row| compare(&key(*input, row), &least).is_eq()).count();
                group.push((*input, &rows[..count]));
                *rows = &rows[count..];
            }
            let (mut primary, mut continued) = (group[0].1, false);
            while !continued || !primary.is_empty() {
                (group[0].1, primary) = primary.split_at(batch_rows.min(primary.len()));
                self.feed(&group, continued, !primary.is_empty())?;
                group.iter_mut().for_each(|part| part.1 = &[]);
                continued = true;
            }
        }
        Ok(())
    }

    fn feed(&mut self, shares: &[(usize, &[Row])], continued: bool, unfinished: bool) -> Result {
        let mut built = Vec::new();
        for &(index, rows) in shares {
            let input = &self.plan.inputs[index];
            let groups = if input.keys.is_empty() { vec![] } else { vec![0, rows.len() as u32] };
            built.push((build(input.schema(), input.reads.iter().copied(), rows)?, groups));
        }
        let parts = shares.iter().zip(&built).map(|(&(input, rows), (builders, groups))| Part {
            input,
            rows: rows.len(),
            columns: builders.iter().map(Builder::view).collect(),
            groups,
        });
        let batch = Batch { parts: parts.collect(), continued, unfinished };
        if shares[0].0 != 0 {
            return self.instance.side(&batch);
        }
        self.instance.process(&batch)?;
        self.collect(shares[0].1);
        Ok(())
    }

    /// Joins what the class has sent to the columns that pass through.
    fn collect(&mut self, primary: &[Row]) {
        let plan = self.plan;
        for (rows, columns, picks) in self.sent.try_iter() {
            for i in 0..rows {
                let mut row = match plan.shape {
                    Shape::Rows => Vec::new(),
                    Shape::Columns => primary[i].clone(),
                    Shape::Indexed if picks[i] < 0 => vec![Null; plan.schema().len()],
                    Shape::Indexed => primary[picks[i] as usize].clone(),
                };
                for ((field, _), column) in plan.outputs.iter().zip(&columns) {
                    match plan.find(&field.name) {
                        Ok(place) if plan.shape != Shape::Rows => row[place] = column[i].clone(),
                        _ => row.push(column[i].clone()),
                    }
                }
                self.rows.push(row);
            }
        }
    }
}

/// Orders as weft does: NaN equals itself, and is above all other numbers.
fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan())),
        (Value::Array(a), Value::Array(b)) | (Value::Struct(a), Value::Struct(b)) => {
            a.iter().zip(b).map(|(a, b)| compare(a, b)).find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
        }
        _ => a.partial_cmp(b).unwrap_or(Ordering::Equal),
    }
}

fn sorted(input: &Input, rows: &[Row]) -> Vec<Row> {
    let keys = input.keys.iter().map(|&column| Order { column, descending: false, nulls_last: false });
    let mut rows = rows.to_vec();
    for Order { column, descending, nulls_last } in keys.chain(input.orders.iter().copied()).rev() {
        rows.sort_by(|a, b| {
            let (a, b) = (&a[column], &b[column]);
            let reversed = if *a == Null || *b == Null { nulls_last } else { descending };
            if reversed {
                compare(b, a)
            } else {
                compare(a, b)
            }
        });
    }
    rows
}

fn build(schema: &[Field], columns: impl Iterator<Item = usize>, rows: &[Row]) -> Result<Vec<Builder>> {
    let build = |column: usize| {
        let mut builder = Builder::new(&schema[column].typ);
        builder.extend(rows.iter().map(|row| &row[column]));
        builder.finish(rows.len())?;
        check(&builder.view())?;
        Ok(builder)
    };
    columns.map(build).collect()
}

fn values(column: &Column) -> Result<Vec<Value>> {
    check(column)?;
    Ok((0..column.len).map(|row| column.value(row)).collect())
}

/// Makes weft's checks of strings and of maps' keys.
fn check(column: &Column) -> Result {
    column.children.iter().try_for_each(check)?;
    for row in 0..column.len {
        if column.kind == Kind::String && std::str::from_utf8(&column.data[column.range(row)]).is_err() {
            return Err(Error::new("a string is not UTF-8"));
        }
        if column.kind == Kind::Map {
            let keys: Vec<_> = column.range(row).map(|i| column.child(0).value(i)).collect();
            if keys.iter().enumerate().any(|(i, key)| *key == Null || keys[..i].contains(key)) {
                return Err(Error::new("a map's key is NULL or repeated"));
            }
        }
    }
    Ok(())
}
