package datetimes

import (
	"fmt"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func makeFunctions() []expr.Function {
	const (
		fields    = "(year, month, day, hour, minute, second"
		intervals = "[, months[, weeks[, days[, hours[, minutes[, seconds]]]]]]"
	)
	functions := []expr.Function{
		define("make_date(year, month, day)", "A date from its fields.", taking(buildMakeDate, vec.Int32)),
		define("make_interval([years"+intervals+"])", "A calendar interval from its fields.", bindMakeInterval),
		define("try_make_interval(years"+intervals+")", "As make_interval, but NULL on overflow.", bindMakeInterval),
		define("make_dt_interval([days[, hours[, minutes[, seconds]]]])", "A day-time interval from its fields.", bindMakeDayTime),
		define("make_ym_interval([years[, months]])", "A year-month interval from its fields.", bindMakeYearMonth),
	}
	for prefix, invalid := range []string{".", ", or NULL if they are not valid."} {
		name := [...]string{"make_timestamp", "try_make_timestamp"}[prefix]
		plain := define(name+fields+"[, zone])", "A timestamp from its fields"+invalid, makeTimestamp(vec.Timestamp))
		plain.MinArgs, plain.Signatures = 1, append(plain.Signatures, name+"(date)")
		functions = append(functions, plain,
			define(name+"_ltz"+fields+"[, zone])", "A timestamp from its fields"+invalid, makeTimestamp(vec.Timestamp)),
			define(name+"_ntz"+fields+")", "A timestamp_ntz from its fields"+invalid, makeTimestamp(vec.TimestampNTZ)))
	}
	return functions
}

// validDate is textual.ValidDate within Java's range of years.
func validDate(year, month, day int64) bool {
	return max(year, -year) <= 999_999_999 && textual.ValidDate(int(year), int(month), int(day))
}

func buildMakeDate(b *expr.Binding) *expr.Expr {
	strict, t := isStrict(b), vec.Date.Type()
	return b.Call(t, kernel.Try3(t, func(year, month, day int32) (int32, error) {
		if !validDate(int64(year), int64(month), int64(day)) {
			return 0, refusal(strict, func() error { return fmt.Errorf("make_date: there is no date %d-%02d-%02d", year, month, day) })
		}
		return checkedDate(textual.Days(int(year), int(month), int(day)))
	}))
}

// castFields casts the first count arguments to int, the next to seconds with six digits after the point, and any
// further one to string.
func castFields(b *expr.Binding, count, precision int) error {
	for i := range b.Args {
		t := vec.Int32.Type()
		if i == count {
			t = vec.DecimalOf(precision, 6)
		} else if i > count {
			t = vec.String.Type()
		}
		if err := coerce.To(b, i, t); err != nil {
			return err
		}
	}
	return nil
}

// fieldRow holds a row's numeric arguments, with 0 for those left out and the seconds in microseconds.
type fieldRow [7]int64

func fieldReader(args []*vec.Column) func(row int) fieldRow {
	var columns [][]int64
	for _, arg := range args {
		if arg.Type.Kind != vec.String {
			columns = append(columns, kernel.Values[int64](arg))
		}
	}
	return func(row int) (fields fieldRow) {
		for i, column := range columns {
			fields[i] = column[row]
		}
		return fields
	}
}

// fromFields binds a function of count ints and then seconds.
func fromFields[R kernel.Value](b *expr.Binding, result vec.Kind, count int, f func(fieldRow) (R, error)) (*expr.Expr, error) {
	if err := castFields(b, count, 18); err != nil {
		return nil, err
	}
	return b.Call(result.Type(), kernel.Rows(result.Type(), func(args []*vec.Column) func(int) (R, error) {
		read := fieldReader(args)
		return func(row int) (R, error) { return f(read(row)) }
	})), nil
}

func makeTimestamp(kind vec.Kind) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if len(b.Args) == 1 {
			if err := coerce.Arg(b, 0, vec.Date); err != nil {
				return nil, err
			}
			return b.Env.Cast(b.Args[0], kind.Type())
		}
		if len(b.Args) < 6 {
			return nil, b.Errorf(-1, "give a date alone, or a year, month, day, hour, minute and second")
		}
		if err := castFields(b, 5, 16); err != nil {
			return nil, err
		}
		strict, zones := isStrict(b), optionOr(b, 6, textual.ParseZone, zoneFor(b, kind))
		return b.Call(kind.Type(), kernel.Rows(kind.Type(), func(args []*vec.Column) func(int) (int64, error) {
			fields, zoneAt := fieldReader(args), zones.reader(args)
			return func(row int) (int64, error) {
				zone, err := zoneAt(row)
				if err != nil {
					return 0, err
				}
				return timestampOf(fields(row), zone, strict)
			}
		})), nil
	}
}

func timestampOf(f fieldRow, zone *textual.Zone, strict bool) (int64, error) {
	year, month, day, hour, minute, micros := f[0], f[1], f[2], f[3], f[4], f[5]
	// Exactly 60 seconds is the start of the next minute.
	if !validDate(year, month, day) || uint64(hour) > 23 || uint64(minute) > 59 || uint64(micros) > textual.MicrosPerMinute {
		return 0, refusal(strict, func() error {
			return fmt.Errorf("there is no timestamp %d-%02d-%02d %02d:%02d:%02v", year, month, day, hour, minute, float64(micros)/1e6)
		})
	}
	return checkedTimestamp(zone.Join(textual.Days(int(year), int(month), int(day)), (hour*60+minute)*textual.MicrosPerMinute+micros))
}

// microsOf adds up a day-time interval, and reports whether every step fits.
func microsOf(days, hours, minutes, micros int64) (int64, bool) {
	micros, daysFit := mulAdd(days, textual.MicrosPerDay, micros)
	micros, hoursFit := mulAdd(hours, textual.MicrosPerHour, micros)
	micros, minutesFit := mulAdd(minutes, textual.MicrosPerMinute, micros)
	return micros, daysFit && hoursFit && minutesFit
}

func bindMakeInterval(b *expr.Binding) (*expr.Expr, error) {
	overflow := refusal(isStrict(b), func() error { return errIntervalRange })
	return fromFields(b, vec.Calendar, 6, func(f fieldRow) (vec.Interval, error) {
		months, days := f[0]*12+f[1], f[2]*7+f[3]
		micros, fits := microsOf(0, f[4], f[5], f[6])
		if !fits || !fitsInt(f[0]*12) || !fitsInt(months) || !fitsInt(f[2]*7) || !fitsInt(days) {
			return vec.Interval{}, overflow
		}
		return vec.Interval{Months: int32(months), Days: int32(days), Micros: micros}, nil
	})
}

func bindMakeDayTime(b *expr.Binding) (*expr.Expr, error) {
	return fromFields(b, vec.DayTime, 3, func(f fieldRow) (int64, error) {
		if micros, fits := microsOf(f[0], f[1], f[2], f[3]); fits {
			return micros, nil
		}
		return 0, errIntervalRange
	})
}

func bindMakeYearMonth(b *expr.Binding) (*expr.Expr, error) {
	return fromFields(b, vec.YearMonth, 2, func(f fieldRow) (int32, error) {
		if months := f[0]*12 + f[1]; fitsInt(months) {
			return int32(months), nil
		}
		return 0, errIntervalRange
	})
}
