package formats

import (
	"fmt"
	"time"
)

// appendClock is %t, which writes a field of a time. Java's calendar differs from Spark's own before 1900.
func appendClock(out []byte, field byte, at time.Time) ([]byte, error) {
	if at.Year() < 1900 || at.Year() > 9999 {
		return nil, fmt.Errorf("format_string: %%t takes milliseconds in the years 1900 to 9999, not %d", at.UnixMilli())
	}
	if layout, ok := clockLayouts[field]; ok {
		return at.AppendFormat(out, layout), nil
	}
	var value int64
	width := 1
	switch field {
	case 'k':
		value = int64(at.Hour())
	case 'L':
		value, width = int64(at.Nanosecond()/1e6), 3
	case 'N':
		value, width = int64(at.Nanosecond()), 9
	case 'C':
		value = int64(at.Year() / 100)
	case 's':
		value = at.UnixMilli() / 1000
	case 'Q':
		value = at.UnixMilli()
	}
	return fmt.Appendf(out, "%0*d", width, value), nil
}

var clockLayouts = map[byte]string{
	'H': "15", 'I': "03", 'l': "3", 'M': "04", 'S': "05", 'p': "pm", 'z': "-0700", 'Z': "MST",
	'B': "January", 'b': "Jan", 'h': "Jan", 'A': "Monday", 'a': "Mon",
	'Y': "2006", 'y': "06", 'j': "002", 'm': "01", 'd': "02", 'e': "2",
	'R': "15:04", 'T': "15:04:05", 'r': "03:04:05 PM", 'D': "01/02/06", 'F': "2006-01-02", 'c': "Mon Jan 02 15:04:05 MST 2006",
}
