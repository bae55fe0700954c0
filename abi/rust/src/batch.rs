//! What a running class reads and writes.

use crate::plan::Shape;
use crate::{Builder, Column, Error, In, Out, Plan, Result};
use std::ops::{Index, IndexMut, Range};

/// The running part of a class. Its fields are one worker's state.
#[allow(unused_variables)]
pub trait Transform {
    /// Takes a batch of a side input. Each worker gets all of them before any other rows.
    fn side(&mut self, input: usize, batch: &Batch) -> Result {
        Err(Error::new(format!("input {input} has no keys, so the class must implement Transform::side")))
    }

    /// Takes a batch of the primary input.
    fn batch(&mut self, batch: &Batch, out: &mut Output) -> Result {
        Ok(())
    }

    /// Takes each group of a batch, after `batch`, if the plan has keys.
    fn group(&mut self, batch: &Batch, group: &Group, out: &mut Output) -> Result {
        Ok(())
    }

    /// Runs after the last batch. After `new_rows` or `pick_rows` it may write rows.
    fn flush(&mut self, out: &mut Output) -> Result {
        Ok(())
    }
}

/// One input's share of a batch.
pub(crate) struct Part<'a> {
    pub input: usize,
    pub rows: usize,
    pub columns: Vec<Column<'a>>,
    pub groups: &'a [u32],
}

/// Some rows of an input and, with keys, the same keys' rows of the other keyed inputs. Index it with an [`In`].
pub struct Batch<'a> {
    pub(crate) parts: Vec<Part<'a>>,
    pub(crate) continued: bool,
    pub(crate) unfinished: bool,
}

impl<'a> Batch<'a> {
    pub fn rows(&self) -> usize {
        self.parts[0].rows
    }

    #[inline]
    #[track_caller]
    fn part(&self, input: usize) -> &Part<'a> {
        let Some(part) = self.parts.iter().find(|part| part.input == input) else {
            panic!("this batch has no rows of input {input}")
        };
        part
    }
}

impl<'a> Index<In> for Batch<'a> {
    type Output = Column<'a>;

    #[inline]
    fn index(&self, column: In) -> &Column<'a> {
        &self.part(column.input).columns[column.position]
    }
}

/// The rows of one key in a batch. A large group comes in several parts, unless the plan asks for whole groups.
pub struct Group<'a> {
    pub(crate) batch: &'a Batch<'a>,
    pub(crate) index: usize,
}

impl Group<'_> {
    /// Its rows in the primary input.
    pub fn rows(&self) -> Range<usize> {
        self.rows_of(0)
    }

    /// Its rows in a keyed input. They all come no later than the first row of the primary input.
    #[track_caller]
    pub fn rows_of(&self, input: usize) -> Range<usize> {
        let groups = self.batch.part(input).groups;
        groups[self.index] as usize..groups[self.index + 1] as usize
    }

    /// Whether this is the key's first part: the time to reset what is kept for a key.
    pub fn is_first(&self) -> bool {
        self.index > 0 || !self.batch.continued
    }

    pub fn is_last(&self) -> bool {
        self.index + 2 < self.batch.parts[0].groups.len() || !self.batch.unfinished
    }
}

/// Takes the number of rows, the columns, and the source rows of an indexed plan.
pub(crate) type Sink = Box<dyn FnMut(usize, &[Column], &[i32]) -> Result>;

/// The columns that a class writes. Index it with an [`Out`].
pub struct Output {
    shape: Shape,
    names: Vec<String>,
    builders: Vec<Builder>,
    picks: Vec<i32>,
    /// Of the current primary batch.
    pub(crate) input_rows: usize,
    sink: Sink,
}

impl Output {
    pub(crate) fn new(plan: &Plan, sink: Sink) -> Self {
        let (names, builders) = plan.outputs.iter().map(|(f, _)| (f.name.clone(), Builder::new(&f.typ))).unzip();
        Self { shape: plan.shape, names, builders, picks: Vec::new(), input_rows: 0, sink }
    }

    /// Adds a row whose other columns come from a row of the current primary batch, or are NULL for `None`.
    #[inline]
    #[track_caller]
    pub fn pick(&mut self, row: impl Into<Option<usize>>) {
        let row = row.into();
        assert!(self.shape == Shape::Indexed, "pick needs pick_rows in the plan");
        assert!(row.is_none_or(|row| row < self.input_rows), "the picked row is not in the current batch");
        self.picks.push(row.map_or(-1, |row| row as i32));
    }

    /// Sends the rows written so far, after `new_rows` or `pick_rows`. That happens anyway after each batch; doing
    /// it sooner bounds the memory of a class that multiplies rows.
    pub fn emit(&mut self) -> Result {
        if self.shape == Shape::Columns {
            return Err(Error::new("emit needs new_rows or pick_rows in the plan"));
        }
        self.send()
    }

    pub(crate) fn send(&mut self) -> Result {
        let rows = match self.shape {
            Shape::Columns => self.input_rows,
            Shape::Rows => self.builders.first().map_or(0, Builder::len),
            Shape::Indexed => self.picks.len(),
        };
        for (builder, name) in self.builders.iter_mut().zip(&self.names) {
            builder.finish(rows).map_err(|error| Error::new(format!("the output {name:?} {error}")))?;
        }
        if rows > 0 {
            (self.sink)(rows, &self.builders.iter().map(Builder::view).collect::<Vec<_>>(), &self.picks)?;
        }
        self.builders.iter_mut().for_each(Builder::clear);
        self.picks.clear();
        Ok(())
    }
}

impl Index<Out> for Output {
    type Output = Builder;

    #[inline]
    fn index(&self, column: Out) -> &Builder {
        &self.builders[column.0]
    }
}

impl IndexMut<Out> for Output {
    #[inline]
    fn index_mut(&mut self, column: Out) -> &mut Builder {
        &mut self.builders[column.0]
    }
}
