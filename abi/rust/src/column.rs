//! Reading columns.

use crate::Kind;
use std::any::type_name;
use std::ops::Range;

/// One column of a batch. Reading it as a Rust type that its kind does not have panics.
pub struct Column<'a> {
    pub(crate) kind: Kind,
    pub(crate) len: usize,
    /// Empty when no value is NULL.
    pub(crate) validity: &'a [u8],
    pub(crate) offsets: &'a [u32],
    /// Starts at a multiple of 16. Each value of a string column is UTF-8.
    pub(crate) data: &'a [u8],
    pub(crate) children: Vec<Column<'a>>,
}

#[inline]
fn bit(bits: &[u8], i: usize) -> bool {
    bits[i / 8] >> (i % 8) & 1 == 1
}

#[cold]
#[track_caller]
pub(crate) fn mismatch(kind: Kind, what: &str) -> ! {
    panic!("a column of {kind} does not hold {what}")
}

impl<'a> Column<'a> {
    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    #[track_caller]
    pub fn is_null(&self, row: usize) -> bool {
        assert!(row < self.len, "row {row} is past the column's {} rows", self.len);
        self.kind == Kind::Void || !self.validity.is_empty() && !bit(self.validity, row)
    }

    /// One value, or `None` for NULL.
    #[inline]
    #[track_caller]
    pub fn get<T: Read<'a>>(&self, row: usize) -> Option<T> {
        self.require::<T>();
        (!self.is_null(row)).then(|| T::at(self, row, Checked(())))
    }

    /// Every value, with `None` for NULL.
    #[inline]
    #[track_caller]
    pub fn iter<T: Read<'a>>(&self) -> impl ExactSizeIterator<Item = Option<T>> + use<'_, 'a, T> {
        self.require::<T>();
        let validity = self.validity;
        (0..self.len).map(move |row| (validity.is_empty() || bit(validity, row)).then(|| T::at(self, row, Checked(()))))
    }

    /// All the numbers at once. Those under NULLs are arbitrary.
    #[inline]
    #[track_caller]
    pub fn numbers<T: Number>(&self) -> &'a [T] {
        if !T::fits(self.kind) {
            mismatch(self.kind, type_name::<T>());
        }
        // SAFETY: any bits are a Number.
        &unsafe { self.data.align_to::<T>() }.1[..self.len]
    }

    /// Where an array's elements, or a map's entries, lie in the children.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// An array's elements (0), a map's keys (0) and values (1), or a struct's field.
    #[track_caller]
    pub fn child(&self, index: usize) -> &Column<'a> {
        &self.children[index]
    }

    #[inline]
    #[track_caller]
    fn require<T: Read<'a>>(&self) {
        if !T::reads(self.kind) {
            mismatch(self.kind, type_name::<T>());
        }
    }
}

/// Proof that the column's kind was checked, which only this module can give.
pub struct Checked(());

mod sealed {
    pub trait Sealed {}
}

/// What a value can be read as: `bool`, a [`Number`], `&str`, or `&[u8]` for both strings and binary.
pub trait Read<'a>: sealed::Sealed + Sized {
    #[doc(hidden)]
    fn reads(kind: Kind) -> bool;
    #[doc(hidden)]
    fn at(column: &Column<'a>, row: usize, _: Checked) -> Self;
}

/// `i8` to `i64` for the integers, `f32` and `f64`; also `i32` for a date's days since 1970, `i64` for a timestamp's
/// microseconds, and `i128` for a decimal times 10^scale.
pub trait Number: sealed::Sealed + Copy + 'static {
    #[doc(hidden)]
    fn fits(kind: Kind) -> bool;
}

macro_rules! readable {
    ($t:ty, $kinds:pat, |$column:ident, $row:ident| $value:expr) => {
        impl<'a> sealed::Sealed for $t {}

        impl<'a> Read<'a> for $t {
            #[inline]
            fn reads(kind: Kind) -> bool {
                matches!(kind, $kinds)
            }

            #[inline]
            fn at($column: &Column<'a>, $row: usize, _: Checked) -> Self {
                $value
            }
        }
    };
}

macro_rules! numbers {
    ($($t:ty: $kinds:pat),*) => {$(
        readable!($t, $kinds, |column, row| column.numbers::<$t>()[row]);

        impl Number for $t {
            #[inline]
            fn fits(kind: Kind) -> bool {
                matches!(kind, $kinds)
            }
        }
    )*};
}

numbers!(i8: Kind::TinyInt, i16: Kind::SmallInt, i32: Kind::Int | Kind::Date, i128: Kind::Decimal);
numbers!(i64: Kind::BigInt | Kind::Timestamp | Kind::TimestampNtz, f32: Kind::Float, f64: Kind::Double);
readable!(bool, Kind::Boolean, |column, row| bit(column.data, row));
readable!(&'a [u8], Kind::String | Kind::Binary, |column, row| &column.data[column.range(row)]);
// SAFETY: the host, and the test harness in its place, hand over only UTF-8 in string columns.
readable!(&'a str, Kind::String, |column, row| unsafe {
    std::str::from_utf8_unchecked(&column.data[column.range(row)])
});
