//! Writing columns.

use crate::column::mismatch;
use crate::{Column, Error, Kind, Number, Result, Type};
use std::any::type_name;
use std::fmt;

/// Bytes at a multiple of 16. They stay initialised between batches, so lending room costs no clearing.
#[derive(Default)]
pub(crate) struct Buffer {
    blocks: Vec<Block>,
    len: usize,
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Block([u8; 16]);

impl Buffer {
    /// The `size` bytes after those in use.
    #[inline]
    pub fn room(&mut self, size: usize) -> &mut [u8] {
        if size > self.blocks.len() * 16 - self.len {
            self.grow(size);
        }
        // SAFETY: the blocks are plain initialised bytes, and there are at least len + size of them.
        unsafe { std::slice::from_raw_parts_mut(self.blocks.as_mut_ptr().cast::<u8>().add(self.len), size) }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.blocks.resize(self.len.saturating_add(size) / 16 + 256, Block([0; 16]));
    }

    #[inline]
    fn take(&mut self, size: usize) -> &mut [u8] {
        self.room(size);
        self.len += size;
        let end = self.len;
        &mut self.used_mut()[end - size..]
    }

    #[inline]
    fn used_mut(&mut self) -> &mut [u8] {
        // SAFETY: len is within the blocks.
        unsafe { std::slice::from_raw_parts_mut(self.blocks.as_mut_ptr().cast(), self.len) }
    }

    fn used(&self) -> &[u8] {
        // SAFETY: len is within the blocks.
        unsafe { std::slice::from_raw_parts(self.blocks.as_ptr().cast(), self.len) }
    }
}

/// One output column. Giving it a Rust type that its kind does not have panics.
pub struct Builder {
    pub(crate) kind: Kind,
    len: usize,
    /// Reaches only as far as the last NULL, so that other values cost nothing here.
    validity: Vec<u8>,
    offsets: Vec<u32>,
    data: Buffer,
    pub(crate) children: Vec<Builder>,
}

impl Builder {
    pub(crate) fn new(typ: &Type) -> Self {
        let children = typ.children.iter().map(|child| Builder::new(&child.typ)).collect();
        Self { kind: typ.kind, len: 0, validity: Vec::new(), offsets: vec![0], data: Buffer::default(), children }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a value. `None` adds a NULL.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, value: impl Push) {
        value.push_to(self);
    }

    pub fn push_null(&mut self) {
        match self.kind {
            Kind::Boolean => self.push(false),
            Kind::Struct => {
                self.children.iter_mut().for_each(Builder::push_null);
                self.end();
            }
            kind if kind.has_offsets() => self.end(),
            kind => {
                self.data.take(kind.width()).fill(0);
                self.len += 1;
            }
        }
        self.set_null(self.len - 1);
    }

    /// Adds a string or binary value of at most `most` bytes, with no allocation or copy. `fill` writes it at the
    /// start of the room that it is lent, and returns its length. weft checks that a string is UTF-8.
    #[inline]
    #[track_caller]
    pub fn push_with(&mut self, most: usize, fill: impl FnOnce(&mut [u8]) -> usize) {
        self.require(self.kind.has_bytes(), "bytes");
        let size = fill(self.data.room(most));
        assert!(size <= most, "a value is longer than the room that was asked for");
        self.data.len += size;
        self.end_at(self.data.len);
    }

    /// Adds a piece to the string or binary value that the next [`end`](Self::end) finishes, as `write!` does.
    #[inline]
    #[track_caller]
    pub fn append(&mut self, piece: impl AsRef<[u8]>) {
        self.require(self.kind.has_bytes(), "bytes");
        let piece = piece.as_ref();
        self.data.take(piece.len()).copy_from_slice(piece);
    }

    /// Finishes a value: a string from its pieces, or an array, map or struct from what its children were given.
    #[inline]
    #[track_caller]
    pub fn end(&mut self) {
        match self.kind {
            Kind::String | Kind::Binary => self.end_at(self.data.len),
            Kind::Array | Kind::Map => self.end_at(self.children[0].len),
            Kind::Struct => self.len += 1,
            kind => mismatch(kind, "values that are made of parts"),
        }
    }

    /// An array's elements (0), a map's keys (0) and values (1), or a struct's field.
    #[track_caller]
    pub fn child(&mut self, index: usize) -> &mut Builder {
        &mut self.children[index]
    }

    /// Adds `count` zeros, and returns them to be filled in.
    #[track_caller]
    pub fn numbers<T: Number>(&mut self, count: usize) -> &mut [T] {
        self.require(T::fits(self.kind), type_name::<T>());
        let bytes = self.data.take(count.saturating_mul(size_of::<T>()));
        bytes.fill(0);
        self.len += count;
        // SAFETY: any bits are a Number.
        unsafe { bytes.align_to_mut() }.1
    }

    /// Makes a value that has been added NULL.
    #[track_caller]
    pub fn set_null(&mut self, row: usize) {
        assert!(row < self.len, "row {row} is past the {} that were written", self.len);
        if self.validity.len() <= row / 8 {
            self.validity.resize(row / 8 + 1, 0xff);
        }
        self.validity[row / 8] &= !(1 << (row % 8));
    }

    /// Makes NULL each row that is NULL in `column`. Call it once the rows have been added.
    #[track_caller]
    pub fn copy_nulls(&mut self, column: &Column) {
        if !column.validity.is_empty() || column.kind == Kind::Void {
            (0..column.len).filter(|&row| column.is_null(row)).for_each(|row| self.set_null(row));
        }
    }

    #[inline]
    fn end_at(&mut self, offset: usize) {
        self.offsets.push(offset as u32);
        self.len += 1;
    }

    #[inline]
    #[track_caller]
    pub(crate) fn require(&self, holds: bool, what: &str) {
        if !holds {
            mismatch(self.kind, what);
        }
    }

    /// Checks that the column is whole at `rows` values, and readies it for `view`.
    pub(crate) fn finish(&mut self, rows: usize) -> Result {
        if self.len != rows {
            return Err(Error::new(format!("was given {} values instead of {rows}", self.len)));
        }
        let end = self.offsets[self.offsets.len() - 1] as usize;
        if self.kind.has_bytes() && end != self.data.len {
            return Err(Error::new("has a value that lacks its end()"));
        }
        if !self.validity.is_empty() {
            self.validity.resize(rows.div_ceil(8), 0xff);
        }
        let rows = if self.kind == Kind::Struct { rows } else { end };
        let finished = self.children.iter_mut().try_for_each(|child| child.finish(rows));
        finished.map_err(|error| Error::new(format!("has a child that {error}")))
    }

    /// The values, whose strings must be checked before they are read as `&str`.
    pub(crate) fn view(&self) -> Column<'_> {
        let offsets = if self.kind.has_offsets() { &self.offsets[..] } else { &[] };
        let children = self.children.iter().map(Builder::view).collect();
        Column { kind: self.kind, len: self.len, validity: &self.validity, offsets, data: self.data.used(), children }
    }

    pub(crate) fn clear(&mut self) {
        (self.len, self.data.len) = (0, 0);
        self.validity.clear();
        self.offsets.truncate(1);
        self.children.iter_mut().for_each(Builder::clear);
    }
}

impl fmt::Write for Builder {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.append(piece);
        Ok(())
    }
}

impl<T: Push> Extend<T> for Builder {
    #[inline]
    #[track_caller]
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        for value in values {
            self.push(value);
        }
    }
}

/// What can be added to a column: all that can be [read](crate::Read), `String`, `Vec<u8>`, a
/// [`Value`](crate::Value), and an `Option` of any of them.
pub trait Push {
    #[track_caller]
    fn push_to(self, builder: &mut Builder);
}

impl<T: Push> Push for Option<T> {
    #[inline]
    fn push_to(self, builder: &mut Builder) {
        match self {
            Some(value) => value.push_to(builder),
            None => builder.push_null(),
        }
    }
}

impl Push for bool {
    #[inline]
    fn push_to(self, builder: &mut Builder) {
        builder.require(builder.kind == Kind::Boolean, "bool");
        if builder.len % 8 == 0 {
            builder.data.take(1)[0] = 0;
        }
        builder.data.used_mut()[builder.len / 8] |= u8::from(self) << (builder.len % 8);
        builder.len += 1;
    }
}

macro_rules! push_numbers {
    ($($t:ty),*) => {$(
        impl Push for $t {
            #[inline]
            fn push_to(self, builder: &mut Builder) {
                builder.require(<$t>::fits(builder.kind), stringify!($t));
                builder.data.take(size_of::<$t>()).copy_from_slice(&self.to_ne_bytes());
                builder.len += 1;
            }
        }
    )*};
}

macro_rules! push_bytes {
    ($($t:ty),*) => {$(
        impl Push for $t {
            #[inline]
            fn push_to(self, builder: &mut Builder) {
                builder.append(self);
                builder.end_at(builder.data.len);
            }
        }
    )*};
}

push_numbers!(i8, i16, i32, i64, i128, f32, f64);
push_bytes!(&str, String, &String, &[u8], Vec<u8>);
