package lists

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// scanLimit is the size up to which comparing with every member beats hashing.
const scanLimit = 12

// Set holds positions in a column whose values differ. NULL is a value like any other.
type Set struct {
	compare func(i, j int) int
	encode  func(dst []byte, row int) []byte
	seed    maphash.Seed
	key     []byte
	members []int32
	slots   []int32 // open addressing: a position plus 1; empty while the members are few
}

// NewSet returns an empty set of positions in c.
func NewSet(c *vec.Column) *Set {
	return &Set{compare: vec.Comparator(c, c), encode: vec.KeyEncoder(c), seed: maphash.MakeSeed()}
}

// NewSignedSet is NewSet in which the float -0 differs from 0, as it does among the elements of Spark's arrays.
func NewSignedSet(c *vec.Column) *Set {
	s := NewSet(c)
	switch c.Type.Kind {
	case vec.Float32:
		s.compare = bySign(s.compare, vec.Values[float32](c), c.Valid())
	case vec.Float64:
		s.compare = bySign(s.compare, vec.Values[float64](c), c.Valid())
	}
	return s
}

func bySign[T float32 | float64](compare func(i, j int) int, values []T, valid vec.Bitmap) func(i, j int) int {
	return func(i, j int) int {
		if values[i] == 0 && values[j] == 0 && valid.Has(i) && valid.Has(j) {
			return cmp.Compare(1/values[i], 1/values[j])
		}
		return compare(i, j)
	}
}

// Reset empties the set, which may then take up to size members.
func (s *Set) Reset(size int) {
	s.members, s.slots = s.members[:0], s.slots[:0]
	if size > scanLimit {
		s.slots = append(s.slots, make([]int32, 2*size)...)
	}
}

// Fill makes the set hold the positions from to to-1.
func (s *Set) Fill(from, to int) {
	s.Reset(to - from)
	for at := from; at < to; at++ {
		s.Add(at)
	}
}

// Find returns the member that equals the value at a position, or -1.
func (s *Set) Find(at int) int {
	member, _ := s.probe(at)
	return member
}

// Add adds a position unless an equal value is there, and reports whether it did.
func (s *Set) Add(at int) bool {
	member, slot := s.probe(at)
	switch {
	case member >= 0:
		return false
	case len(s.slots) == 0:
		s.members = append(s.members, int32(at))
	default:
		s.slots[slot] = int32(at + 1)
	}
	return true
}

func (s *Set) probe(at int) (member, slot int) {
	if len(s.slots) == 0 {
		for _, member := range s.members {
			if s.compare(int(member), at) == 0 {
				return int(member), 0
			}
		}
		return -1, 0
	}
	s.key = s.encode(s.key[:0], at)
	slot = int(maphash.Bytes(s.seed, s.key) % uint64(len(s.slots)))
	for ; s.slots[slot] != 0; slot = (slot + 1) % len(s.slots) {
		if member := int(s.slots[slot]) - 1; s.compare(member, at) == 0 {
			return member, slot
		}
	}
	return -1, slot
}

// Find returns, for each row, the position in the reader's first child of the first element or key that equals the
// row's value. It is -1 if there is none, or the value is NULL.
func Find(list *Reader, values *vec.Column) []int32 {
	found, elements, step := make([]int32, values.Len()), list.Base.Child(0), 1
	if one, ok := values.Constant(); ok {
		values, step = one, 0
	}
	valid := values.Valid()
	if size := elements.Len(); list.constant && size > scanLimit && step == 1 {
		set := NewSet(vec.Concat(elements.Type, elements, values))
		set.Reset(size)
		for at := range size {
			if !elements.IsNull(at) {
				set.Add(at)
			}
		}
		for row := range found {
			found[row] = int32(set.Find(size + row))
		}
		return found
	}
	compare := vec.Comparator(elements, values)
	for row := range found {
		found[row] = -1
		for at, to, _ := list.Span(row); at < to && valid.Has(row*step); at++ {
			if compare(at, row*step) == 0 {
				found[row] = int32(at)
				break
			}
		}
	}
	return found
}

// NewMap is vec.NewList for a map whose keys may be NULL or repeated, which is an error of the named function.
func NewMap(name string, t vec.Type, offsets []int, valid vec.Bitmap, keys, values *vec.Column) (*vec.Column, error) {
	switch keys.Type.Kind {
	case vec.Float32:
		keys = withoutNegativeZero[float32](keys)
	case vec.Float64:
		keys = withoutNegativeZero[float64](keys)
	}
	set, present := NewSet(keys), keys.Valid()
	for row := range len(offsets) - 1 {
		set.Reset(offsets[row+1] - offsets[row])
		for at := offsets[row]; at < offsets[row+1] && valid.Has(row); at++ {
			if !present.Has(at) {
				return nil, fmt.Errorf("%s: a map's key cannot be NULL", name)
			}
			if !set.Add(at) {
				return nil, fmt.Errorf("%s: duplicate map key %s", name, keys.Text(at))
			}
		}
	}
	return vec.NewList(t, offsets, valid, keys.Flat(), values.Flat()), nil
}

func withoutNegativeZero[T float32 | float64](c *vec.Column) *vec.Column {
	values := make([]T, c.Len())
	for i, value := range vec.Values[T](c) {
		if value != 0 {
			values[i] = value
		}
	}
	return vec.New(c.Type, values, c.Valid())
}

// CheckKey refuses a type that the keys of a map cannot have.
func CheckKey(b *expr.Binding, key vec.Type) error {
	if key.Contains(vec.Map) {
		return b.Errorf(-1, "a map's key cannot be or hold a map, as %s does", key)
	}
	return nil
}

// CheckOrder refuses elements or keys that cannot be compared.
func CheckOrder(b *expr.Binding, t vec.Type) error {
	if !coerce.IsOrderable(t) {
		return b.Errorf(0, "values of type %s cannot be compared", t)
	}
	return nil
}

// Rule gives the type that two meet in. Spark uses the legacy rules for elements even in ANSI mode.
type Rule func(a, b vec.Type) (vec.Type, bool)

// Tightest is the Rule that widens no decimal.
func Tightest(a, b vec.Type) (vec.Type, bool) { return coerce.Tightest(false, a, b) }

// Wider is the Rule in which all numbers meet.
func Wider(a, b vec.Type) (vec.Type, bool) { return coerce.CommonWithoutStrings(false, a, b) }

// Meet casts argument i, and the elements or keys of the first argument, which is of the kind, to one type.
func Meet(b *expr.Binding, kind vec.Kind, i int, rule Rule) error {
	list := b.Args[0].Type
	if list.Kind != kind {
		return coerce.Mismatch(b, 0, kind.String())
	}
	common, ok := rule(list.Fields[0].Type, b.Args[i].Type)
	if !ok {
		return coerce.Mismatch(b, i, list.Fields[0].Type.String())
	}
	to := vec.ArrayOf(common)
	if kind == vec.Map {
		to = vec.MapOf(common, list.Element())
	}
	if err := coerce.Cast(b, 0, to); err != nil {
		return err
	}
	return coerce.Cast(b, i, common)
}

// Sought is Meet for a second argument that is compared with the elements or keys.
func Sought(b *expr.Binding, kind vec.Kind, rule Rule) error {
	if err := Meet(b, kind, 1, rule); err != nil {
		return err
	}
	return CheckOrder(b, b.Args[1].Type)
}

// BindContains binds the test of whether an array has an element, or a map a key. A NULL element makes a no unknown.
func BindContains(kind vec.Kind) Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(vec.Bool.Type(), contains), cmp.Or(CheckTyped(b, 1), Sought(b, kind, Wider))
	}
}

// CheckTyped refuses a bare NULL as argument i.
func CheckTyped(b *expr.Binding, i int) error {
	if b.Args[i].Type.Kind == vec.Void {
		return b.Errorf(i, "the NULL needs a type: write CAST(NULL AS type)")
	}
	return nil
}

func contains(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	list, found := Read(args[0]), make([]bool, rows)
	valid, present := list.Valid(rows), list.Base.Child(0).Valid()
	for row, match := range Find(list, args[1]) {
		found[row] = match >= 0
		for at, to, _ := list.Span(row); match < 0 && present != nil && at < to; at++ {
			if !present.Has(at) {
				valid.Clear(row)
				break
			}
		}
	}
	return vec.New(vec.Bool.Type(), found, valid.And(args[1].Valid())), nil
}

// Complete marks the arrays that are not NULL and have no NULL element.
func Complete(array *vec.Column) vec.Bitmap {
	present := array.Child(0).Valid()
	if present == nil {
		return array.Valid()
	}
	valid := array.Valid().Copy(array.Len())
	for at, row := range array.Owners() {
		if !present.Has(at) {
			valid.Clear(int(row))
		}
	}
	return valid
}
