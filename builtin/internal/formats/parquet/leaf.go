package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// form says how a leaf's physical values stand for values of its type.
type form uint8

const (
	formPlain form = iota
	formUnsigned
	formInstant // in units
	formClock   // a time of day, in units
	formInt96
	formUUID
	formFloat16
	formInterval
)

// leaf is a stored column.
type leaf struct {
	column   int
	physical meta.Type
	width    int // of a physical value; 0 for a byte array
	stored   vec.Type
	form     form
	unit     time.Duration
	// refusal, if set, says why the column cannot be read. Other columns still can.
	refusal error
}

const (
	int96Bytes    = 12
	uuidBytes     = 16
	intervalBytes = 12
)

func newLeaf(e *element) *leaf {
	l := &leaf{column: e.column, physical: e.Type.V}
	if l.setPhysical(int(e.TypeLength.V)); l.refusal != nil {
		return l
	}
	logical := e.LogicalType.Value
	if logical == nil && e.ConvertedType.Valid {
		logical = logicalOf(e)
	}
	fits := true
	if logical != nil {
		fits = l.annotate(logical)
	} else if e.converted(deprecated.Interval) && l.isFixed(intervalBytes) {
		l.stored, l.form = vec.Calendar.Type(), formInterval
	}
	if !fits {
		l.refuse("its type %s, stored as %s, is not valid", logical, l.physical)
	}
	return l
}

func (l *leaf) refuse(message string, args ...any) {
	l.stored, l.refusal = vec.Binary.Type(), fmt.Errorf(message, args...)
}

func (l *leaf) isFixed(width int) bool {
	return l.physical == meta.FixedLenByteArray && l.width == width
}

func (l *leaf) isByteArray() bool {
	return l.physical == meta.ByteArray || l.physical == meta.FixedLenByteArray
}

func (l *leaf) setPhysical(length int) {
	kind := vec.Binary
	switch l.physical {
	case meta.Boolean:
		kind, l.width = vec.Bool, 1
	case meta.Int32:
		kind, l.width = vec.Int32, 4
	case meta.Int64:
		kind, l.width = vec.Int64, 8
	case meta.Int96:
		kind, l.width, l.form = vec.Timestamp, int96Bytes, formInt96
	case meta.Float:
		kind, l.width = vec.Float32, 4
	case meta.Double:
		kind, l.width = vec.Float64, 8
	case meta.ByteArray:
	case meta.FixedLenByteArray:
		const widest = 1<<15 - 1
		if l.width = length; length < 1 || length > widest {
			l.refuse("its fixed length of %d is not between 1 and %d", length, widest)
		}
	default:
		l.refuse("its physical type %d is unknown", l.physical)
	}
	l.stored = kind.Type()
}

// logicalOf translates the annotations that older writers use.
func logicalOf(e *element) meta.LogicalTypeValue {
	millis, micros := meta.TimeUnit{Value: &meta.MilliSeconds{}}, meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch t := e.ConvertedType.V; t {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &meta.StringType{}
	case deprecated.Decimal:
		return &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &meta.DateType{}
	case deprecated.TimeMillis:
		return &meta.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &meta.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &meta.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &meta.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &meta.IntType{BitWidth: 8 << (t - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &meta.IntType{BitWidth: 8 << (t - deprecated.Int8), IsSigned: true}
	}
	return nil
}

// annotate applies a logical type, and reports whether it fits the physical one. Unknown ones stay physical.
func (l *leaf) annotate(logical meta.LogicalTypeValue) bool {
	switch t := logical.(type) {
	case *meta.StringType, *meta.EnumType, *meta.JsonType:
		l.stored = vec.String.Type()
		return l.isByteArray()
	case *meta.UUIDType:
		l.stored, l.form = vec.String.Type(), formUUID
		return l.isFixed(uuidBytes)
	case *meta.Float16Type:
		l.stored, l.form = vec.Float32.Type(), formFloat16
		return l.isFixed(2)
	case *meta.NullType:
		l.stored = vec.Void.Type()
	case *meta.DateType:
		l.stored = vec.Date.Type()
		return l.physical == meta.Int32
	case *meta.TimeType:
		l.stored, l.form = vec.String.Type(), formClock
		return l.setUnit(t.Unit) && (l.physical == meta.Int32 || l.physical == meta.Int64)
	case *meta.TimestampType:
		if l.stored = vec.TimestampNTZ.Type(); t.IsAdjustedToUTC {
			l.stored = vec.Timestamp.Type()
		}
		if l.physical == meta.Int96 {
			return true
		}
		l.form = formInstant
		return l.setUnit(t.Unit) && l.physical == meta.Int64
	case *meta.IntType:
		return l.setInteger(t)
	case *meta.DecimalType:
		return l.setDecimal(int(t.Precision), int(t.Scale))
	}
	return true
}

func (l *leaf) setUnit(unit meta.TimeUnit) bool {
	if unit.Value != nil {
		l.unit = unit.Value.Duration()
	}
	return unit.Value != nil
}

func (l *leaf) setInteger(t *meta.IntType) bool {
	sizes := map[int8]vec.Kind{8: vec.Int8, 16: vec.Int16, 32: vec.Int32, 64: vec.Int64}
	kind, known := sizes[t.BitWidth]
	switch {
	case t.IsSigned:
		l.stored = kind.Type()
	case kind == vec.Int64:
		l.stored, l.form = vec.DecimalOf(20, 0), formUnsigned
	default:
		l.stored, l.form = (kind + 1).Type(), formUnsigned
	}
	if kind == vec.Int64 {
		return l.physical == meta.Int64
	}
	return known && l.physical == meta.Int32
}

func (l *leaf) setDecimal(precision, scale int) bool {
	if precision > vec.MaxPrecision {
		l.refuse("decimal(%d,%d) has more than the %d digits that weft holds", precision, scale, vec.MaxPrecision)
		return true
	}
	l.stored = vec.DecimalOf(precision, scale)
	return precision > 0 && scale >= 0 && scale <= precision &&
		(l.isByteArray() || l.physical == meta.Int32 || l.physical == meta.Int64)
}
