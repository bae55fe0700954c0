package decimal

import "github.com/weft/weft/host/vec"

// TypeFor returns the decimal type that stands for t when it meets a decimal: t itself if it is one.
func TypeFor(t vec.Type) vec.Type {
	switch t.Kind {
	case vec.Decimal:
		return t
	case vec.Int8:
		return vec.DecimalOf(3, 0)
	case vec.Int16:
		return vec.DecimalOf(5, 0)
	case vec.Int32:
		return vec.DecimalOf(10, 0)
	case vec.Int64:
		return vec.DecimalOf(20, 0)
	case vec.Float32:
		return vec.DecimalOf(14, 7)
	case vec.Float64:
		return vec.DecimalOf(30, 15)
	}
	return vec.DecimalOf(vec.MaxPrecision, 18)
}

// Bounded cuts a precision and a scale to the greatest that a decimal has.
func Bounded(precision, scale int) vec.Type {
	return vec.DecimalOf(min(precision, vec.MaxPrecision), min(scale, vec.MaxPrecision))
}

// Adjusted gives up digits after the point, down to six, to keep those before it.
func Adjusted(precision, scale int) vec.Type {
	if precision <= vec.MaxPrecision {
		return vec.DecimalOf(precision, scale)
	}
	return vec.DecimalOf(vec.MaxPrecision, max(vec.MaxPrecision-(precision-scale), min(scale, 6)))
}

func whole(t vec.Type) int { return t.Precision - t.Scale }

// WiderType returns the type that holds both, giving up digits after the point if it must.
func WiderType(a, b vec.Type) vec.Type {
	digits := max(whole(a), whole(b))
	scale := min(max(a.Scale, b.Scale), vec.MaxPrecision-digits)
	return vec.DecimalOf(digits+scale, scale)
}

// AddType returns the type of a sum or a difference.
func AddType(a, b vec.Type) vec.Type {
	scale := max(a.Scale, b.Scale)
	return Adjusted(max(whole(a), whole(b))+scale+1, scale)
}

// MulType returns the type of a product.
func MulType(a, b vec.Type) vec.Type { return Adjusted(a.Precision+b.Precision+1, a.Scale+b.Scale) }

// DivType returns the type of a quotient.
func DivType(a, b vec.Type) vec.Type {
	scale := max(6, a.Scale+b.Precision+1)
	return Adjusted(whole(a)+b.Scale+scale, scale)
}

// RemType returns the type of a remainder.
func RemType(a, b vec.Type) vec.Type {
	scale := max(a.Scale, b.Scale)
	return Adjusted(min(whole(a), whole(b))+scale, scale)
}
