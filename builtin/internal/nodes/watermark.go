package nodes

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func watermarkOption() plan.Option {
	return plan.Option{Name: "watermark", Kind: plan.Table, Summary: "Gives each target only the rows that are new since its last run.", Fields: []plan.Option{
		{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "The column that grows: a time, a date, a number or text."},
		{Name: "offset", Kind: plan.Any, Summary: `How far before the mark late rows are looked for: "2 hours", or a number.`},
		{Name: "start_from", Kind: plan.Any, Summary: `"beginning", "now" (the time of the first run), or the least value to read.`},
		{Name: "end_at", Kind: plan.Any, Summary: `"now", or the greatest value to read.`},
	}}
}

// watermarked applies the node's watermark, if it has one.
func watermarked(b plan.Builder, input *plan.Op) (*plan.Op, error) {
	options := b.Options().Get("watermark")
	if !options.IsSet() {
		return input, nil
	}
	name := options.Get("column")
	column, err := columnAt(name.Span, name.String(), input.Schema)
	if err != nil {
		return nil, err
	}
	if t := column.Type; !t.IsNumeric() && !isTime(t) && t.Kind != vec.String {
		return nil, name.Errorf("a watermark needs a time, a date, a number or text, and %q is %s", column.Name, t)
	}
	strict := *b.Env()
	strict.ANSI = true
	var errs diag.List
	spec, start := plan.Watermark{Column: column}, options.Get("start_from")
	if offset := options.Get("offset"); offset.IsSet() {
		spec.Back, err = lessOffset(&strict, offset, column)
		errs.Add(err)
	}
	if start.IsSet() && !strings.EqualFold(start.String(), "beginning") {
		spec.StartFrom, err = boundOf(&strict, start, column)
		spec.PinStart = isNow(start)
		errs.Add(err)
	}
	if end := options.Get("end_at"); end.IsSet() {
		spec.EndAt, err = boundOf(&strict, end, column)
		if errs.Add(err); spec.StartFrom != nil && spec.EndAt != nil && !isNow(start) && !isNow(end) &&
			vec.Comparator(spec.EndAt.Value, spec.StartFrom.Value)(0, 0) < 0 {
			errs.Add(end.Errorf("end_at is before start_from"))
		}
	}
	if last := len(input.Schema) - 1; b.Options().Get("file_column").IsSet() && column.Index != last {
		spec.Identity = format.AllColumns(input.Schema[:last]) // a row is the same in a file of another name
	}
	spec.Ceiling = ceilingOf(b, input, spec)
	op := plan.NewWatermark(input, spec)
	op.Span = options.KeySpan
	return op, errs.Err()
}

func isTime(t vec.Type) bool {
	return t.Kind == vec.Date || t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ
}

func isNow(option plan.Value) bool { return strings.EqualFold(option.String(), "now") }

// scalarText spells a string, a number or a time of TOML's as a cast reads it.
func scalarText(option plan.Value) (string, error) {
	switch value := option.Data.(type) {
	case diag.Text:
		return value.Value, nil
	case int64:
		return strconv.FormatInt(value, 10), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case time.Time: // as written, since one without an offset is in the pipeline's zone
		return option.Span.Source.Text[option.Span.Start:option.Span.End], nil
	}
	return "", option.Errorf("%s must be a string, a number or a time", option.Key)
}

// boundOf returns start_from, end_at or a numeric offset as a literal of the column's type.
func boundOf(env *expr.Env, option plan.Value, column *expr.Expr) (*expr.Expr, error) {
	text, err := scalarText(option)
	if err != nil {
		return nil, err
	}
	written := expr.Lit(vec.String.Type(), text)
	if isNow(option) {
		if !isTime(column.Type) {
			return nil, option.Errorf(`"now" needs a column of times or dates, and %q is %s`, column.Name, column.Type)
		}
		written = expr.Lit(vec.Timestamp.Type(), env.Now.UnixMicro())
	}
	cast, err := env.TryCast(written, column.Type)
	if err != nil {
		return nil, diag.At(option.Span, err)
	}
	value, err := expr.Fold(env.Ctx, cast)
	if err != nil || value.IsNull(0) {
		return nil, option.Errorf("%s must suit the column %q, and %q is not a %s", option.Key, column.Name, text, column.Type)
	}
	literal := expr.LitOf(value)
	literal.Span = option.Span
	return literal, nil
}

// lessOffset returns the expression for plan.Watermark's Back.
func lessOffset(env *expr.Env, option plan.Value, column *expr.Expr) (*expr.Expr, error) {
	value, chain := column.Remap(func(int) int { return 0 }), callChain{env: env, span: option.Span}
	var less *expr.Expr
	switch length, isLength := lengthOf(option.String()); {
	case column.Type.IsNumeric():
		amount, err := boundOf(env, option, column)
		if err != nil {
			return nil, err
		}
		if text, _ := scalarText(option); !plainNumber.MatchString(text) {
			return nil, option.Errorf("the offset must be a number that is not negative")
		}
		less = chain.call("-", value, amount)
	case !isTime(column.Type):
		return nil, option.Errorf("an offset needs a column of times, dates or numbers, and %q is %s", column.Name, column.Type).
			WithHint("give the column its type, with types or schema")
	case !isLength:
		return nil, option.Errorf(`the offset must be a length of time, such as "2 hours"`).
			WithHint("the units are seconds, minutes, hours, days and weeks, up to 200 years in all")
	case column.Type.Kind == vec.Date:
		less = chain.call("date_sub", value, expr.Lit(vec.Int32.Type(), int(math.Ceil(length.Hours()/24))))
	default:
		less = chain.call("-", value, expr.Lit(vec.DayTime.Type(), length.Microseconds()))
	}
	if chain.err != nil {
		return nil, chain.err
	}
	return env.Cast(less, column.Type)
}

var (
	plainNumber = regexp.MustCompile(`^\s*\+?\d+(\.\d+)?\s*$`)
	lengthTerm  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(\d+(?:\.\d+)?)\s*(seconds?|secs?|s|minutes?|mins?|m|hours?|h|days?|d|weeks?|w)\s*`)
	})
)

// lengthOf reads terms such as "1 day 6 hours".
func lengthOf(text string) (time.Duration, bool) {
	const day, longest = 24 * time.Hour, 200 * 366 * 24 * time.Hour
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
	terms := lengthTerm().FindAllStringSubmatch(text, -1)
	var total float64
	for _, term := range terms {
		count, _ := strconv.ParseFloat(term[1], 64) // too large a one is infinite
		total += count * float64(units[strings.ToLower(term[2][:1])])
	}
	return time.Duration(total), len(terms) > 0 && total <= float64(longest) && strings.TrimSpace(lengthTerm().ReplaceAllString(text, "")) == ""
}
