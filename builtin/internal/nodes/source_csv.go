package nodes

import (
	"errors"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

// csvOption declares the csv table: the keys that sources and targets share, then more.
func csvOption(summary string, more ...plan.Option) plan.Option {
	return plan.Option{Name: "csv", Summary: summary, Kind: plan.Table, Fields: append([]plan.Option{
		{Name: "delimiter", Summary: "What stands between fields."},
		{Name: "quote", Summary: `The character around a field that holds a delimiter; "" for none.`},
		{Name: "escape", Summary: "The character before a quote within quotes. By default the quote is doubled."},
		{Name: "header", Summary: "Whether the first row names the columns.", Kind: plan.Flag},
		{Name: "encoding", Summary: "The character encoding, such as utf-16 or windows-1252."},
		{Name: "null", Summary: "The text that stands for NULL."},
		{Name: "decimal", Summary: "The decimal mark.", Choices: []string{".", ","}},
		{Name: "date_format", Summary: "The pattern of dates, such as dd.MM.yyyy."},
		{Name: "timestamp_format", Summary: "The pattern of timestamps, such as dd/MM/yyyy HH:mm."},
	}, more...)}
}

func csvOptionsOf(table plan.Value, fileFormat format.Format) (format.CSV, error) {
	if table.IsSet() && fileFormat.Name != "csv" {
		return format.CSV{}, diag.Errorf(table.KeySpan, "csv options do not apply to the format %s", fileFormat.Name)
	}
	for _, key := range []string{"delimiter", "record_separator", "encoding", "date_format", "timestamp_format"} {
		if value := table.Get(key); value.IsSet() && value.String() == "" {
			return format.CSV{}, value.Errorf("%s is empty", key)
		}
	}
	return format.CSV{
		Delimiter:       table.Get("delimiter").String(),
		Encoding:        table.Get("encoding").String(),
		Decimal:         table.Get("decimal").String(),
		DateFormat:      table.Get("date_format").String(),
		TimestampFormat: table.Get("timestamp_format").String(),
		RecordSeparator: table.Get("record_separator").String(),
		Quote:           ifSet(table.Get("quote"), plan.Value.String),
		Escape:          ifSet(table.Get("escape"), plan.Value.String),
		Null:            ifSet(table.Get("null"), plan.Value.String),
		Header:          ifSet(table.Get("header"), plan.Value.Bool),
		SkipRows:        ifSet(table.Get("skip_rows"), func(v plan.Value) int { return int(v.Int()) }),
	}, nil
}

func ifSet[T any](value plan.Value, get func(plan.Value) T) *T {
	if !value.IsSet() {
		return nil
	}
	held := get(value)
	return &held
}

// placeFormatError puts a format's error at the option that it is about, or else at the path.
func placeFormatError(options, path plan.Value, err error) error {
	var about *format.OptionError
	if errors.As(err, &about) {
		for _, value := range []plan.Value{options.Get("csv").Get(about.Key), options.Get(about.Key)} {
			if value.IsSet() {
				return diag.At(value.Span, about.Err)
			}
		}
	}
	return diag.At(path.Span, err)
}
