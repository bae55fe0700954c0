package plan

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
)

// OnFail says what becomes of a row that breaks a rule.
type OnFail uint8

// What may become of it.
const (
	FailRun OnFail = iota
	KeepRow
	DropRow
	SetRowAside
)

func (f OnFail) String() string { return [...]string{"fail", "warn", "drop", "quarantine"}[f] }

// Rule is something that every row should meet. It has Condition or Unique.
type Rule struct {
	Name string
	Span diag.Span
	// Condition is broken where it is false or NULL.
	Condition *expr.Expr
	// Unique is broken by a row whose values in these columns are those of an earlier row. NULL equals NULL.
	Unique []int
	// Same, with Unique, says whether two keys are equal. It sees the columns of one, then those of the other.
	Same []*expr.Expr
	// Warning, if set, is said of a broken rule in place of its count.
	Warning string
}

// Check tests each rule on every row of its input, even if only some are read, and passes rows on in order.
type Check struct {
	operator
	// Rules holds at most one with Unique.
	Rules  []Rule
	OnFail OnFail
	// Warn is told of each broken rule once the input has ended.
	Warn func(span diag.Span, message string)
}

// NewCheck tests the input.
func NewCheck(input *Op, spec Check) *Op {
	return &Op{Spec: &spec, Inputs: []*Op{input}, Schema: input.Schema}
}
