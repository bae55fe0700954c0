package vec

import "unsafe"

// Fixed is the Go types that hold fixed-width values. Kind says which holds which.
type Fixed interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | Int128 | Interval
}

// fixedValues is a *fixed[T] of any T.
type fixedValues interface {
	take(rows []int32) fixedValues
	slice(from, to int) fixedValues
	repeat(count int) fixedValues
	appendRange(source fixedValues, from, to int)
	appendZeros(count int)
	appendValue(value any) bool
	reserve(count int)
	at(row int) any
	raw() []byte
	width() int
}

type fixed[T Fixed] []T

// newFixed returns no values of type t, or nil if t is not of fixed width.
func newFixed(t Type) fixedValues {
	switch t.Kind {
	case Bool:
		return new(fixed[bool])
	case Int8:
		return new(fixed[int8])
	case Int16:
		return new(fixed[int16])
	case Int32, Date, YearMonth:
		return new(fixed[int32])
	case Int64, Timestamp, TimestampNTZ, DayTime, Decimal:
		if t.IsWide() {
			return new(fixed[Int128])
		}
		return new(fixed[int64])
	case Float32:
		return new(fixed[float32])
	case Float64:
		return new(fixed[float64])
	case Calendar:
		return new(fixed[Interval])
	}
	return nil
}

func (f *fixed[T]) take(rows []int32) fixedValues {
	out := fixed[T](Unset[T](len(rows)))
	Gather(out, *f, rows)
	return &out
}

func (f *fixed[T]) slice(from, to int) fixedValues {
	out := (*f)[from:to:to]
	return &out
}

func (f *fixed[T]) repeat(count int) fixedValues {
	out := fixed[T](Unset[T](count))
	for done := copy(out, (*f)[:1]); done < count; {
		done += copy(out[done:], out[:done])
	}
	return &out
}

func (f *fixed[T]) appendRange(source fixedValues, from, to int) {
	*f = append(*f, (*source.(*fixed[T]))[from:to]...)
}

func (f *fixed[T]) appendZeros(count int) { *f = append(*f, make([]T, count)...) }

func (f *fixed[T]) appendValue(value any) bool {
	v, ok := value.(T)
	if ok {
		*f = append(*f, v)
	}
	return ok
}

func (f *fixed[T]) reserve(count int) { *f = Grow(*f, count) }

func (f *fixed[T]) at(row int) any { return (*f)[row] }

func (f *fixed[T]) raw() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*f))), len(*f)*f.width())
}

func (f *fixed[T]) width() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Width returns the bytes that one value takes, or 0 if t is not of fixed width.
func (t Type) Width() int {
	if values := newFixed(t); values != nil {
		return values.width()
	}
	return 0
}

// NewRaw returns a column of a fixed-width type, and the zeroed memory of its values for the caller to fill at once.
func NewRaw(t Type, rows int, valid Bitmap) (*Column, []byte) {
	values := newFixed(t)
	values.appendZeros(rows)
	return &Column{Type: t, rows: rows, valid: valid, values: values}, values.raw()
}

// Raw returns the memory of a fixed-width column's values, in the machine's byte order.
func (c *Column) Raw() []byte { return c.Flat().values.raw() }
