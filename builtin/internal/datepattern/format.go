package datepattern

import (
	"slices"
	"strconv"

	"github.com/weft/weft/builtin/internal/textual"
)

// julianEpoch is 1970-01-01 as a modified Julian day.
const julianEpoch = 40587

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// Formatter writes dates and times by a pattern.
type Formatter struct {
	items []item
	// A pattern of literals and the usual fixed-width numbers is written by filling the slots of a template.
	template []byte
	slots    []slot
}

// slot is a place for two digits of a template.
type slot struct {
	at   int
	pair uint8 // an index into the array in fill
}

// century is the pair of a year's first two digits.
const century = uint8(nano)

// NewFormatter compiles a pattern for formatting.
func NewFormatter(pattern string) (*Formatter, error) {
	items, err := compile(pattern, false)
	if err != nil {
		return nil, err
	}
	f := &Formatter{items: items}
	f.template, f.slots = templateOf(items)
	return f, nil
}

func templateOf(items []item) (template []byte, slots []slot) {
	pair := func(index uint8) {
		slots, template = append(slots, slot{len(template), index}), append(template, "00"...)
	}
	for _, it := range items {
		switch {
		case it.kind == literal || it.kind == section:
			template = append(template, it.text...)
		case it.kind == number && it.field == year && it.count == 4:
			pair(century)
			pair(uint8(year))
		case it.field <= second && it.count == 2:
			pair(uint8(it.field))
		default:
			return nil, nil
		}
	}
	return template, slots
}

// HasZone reports whether the pattern shows a zone or an offset, which a date or a wall-clock time does not have.
func (f *Formatter) HasZone() bool {
	return slices.ContainsFunc(f.items, func(it item) bool { return it.field == offset })
}

// ShowsOnlyDate reports whether all instants of a day are written alike.
func (f *Formatter) ShowsOnlyDate() bool {
	return !slices.ContainsFunc(f.items, func(it item) bool { return it.field >= hour && it.field <= nano || it.field >= halfDay })
}

// Append writes an instant as the wall clock of a zone shows it.
func (f *Formatter) Append(dst []byte, instant int64, zone *textual.Zone) []byte {
	days, clock := zone.Split(instant)
	return f.append(dst, days, clock, instant, zone)
}

// AppendLocal writes a wall-clock time. Letters for a zone show UTC.
func (f *Formatter) AppendLocal(dst []byte, local int64) []byte { return f.Append(dst, local, utc) }

// AppendDate writes the start of a day. Letters for a zone show UTC.
func (f *Formatter) AppendDate(dst []byte, days int32) []byte {
	return f.append(dst, int64(days), 0, 0, utc)
}

func (f *Formatter) append(dst []byte, days, clock, instant int64, zone *textual.Zone) []byte {
	y, m, d := textual.Civil(days)
	seconds := uint32(clock / textual.MicrosPerSecond)
	if f.slots != nil && uint(y) <= 9999 {
		return f.fill(dst, uint32(y), uint32(m), uint32(d), seconds)
	}
	at := moment{days: days, basic: [...]int64{
		int64(y), int64(m), int64(d), int64(seconds / 3600), int64(seconds / 60 % 60), int64(seconds % 60),
		clock % textual.MicrosPerSecond * 1000,
	}}
	for i := range f.items {
		switch it := &f.items[i]; it.kind {
		case literal, section:
			dst = append(dst, it.text...)
		case number:
			dst = appendNumber(dst, at.get(it.field), it)
		case shortYear:
			value := at.get(it.field)
			dst = appendPair(dst, max(value, -value)%100)
		case fraction:
			dst = appendPadded(dst, at.basic[nano]/powersOfTen[9-it.count], it.count)
		case name:
			dst = append(dst, it.names[at.get(it.field)-it.first]...)
		default:
			dst = appendZone(dst, it, instant, zone)
		}
	}
	return dst
}

func (f *Formatter) fill(dst []byte, y, m, d, seconds uint32) []byte {
	pairs := [8]uint32{y % 100, m, d, seconds / 3600, seconds / 60 % 60, seconds % 60, y / 100}
	dst = append(dst, f.template...)
	out := dst[len(dst)-len(f.template):]
	for _, s := range f.slots {
		value := pairs[s.pair&7]
		out[s.at+1], out[s.at] = '0'+byte(value%10), '0'+byte(value/10)
	}
	return dst
}

// moment is a wall-clock time, taken apart.
type moment struct {
	days  int64
	basic [nano + 1]int64
}

func (m *moment) get(f field) int64 {
	if f <= nano {
		return m.basic[f]
	}
	switch y, h := m.basic[year], m.basic[hour]; f {
	case yearOfEra:
		return max(y, 1-y)
	case era:
		return min(max(y, 0), 1)
	case dayOfYear:
		return m.days - textual.Days(int(y), 1, 0)
	case quarter:
		return (m.basic[month] + 2) / 3
	case weekday:
		_, fromMonday := textual.FloorDiv(m.days+3, 7)
		return fromMonday + 1
	case weekOfMonth:
		return (m.basic[day] + 6) / 7
	case julianDay:
		return m.days + julianEpoch
	case halfDay:
		return h / 12
	case hourFrom1:
		return (h+23)%24 + 1
	case halfHour:
		return h % 12
	default:
		return (h+11)%12 + 1
	}
}

func appendNumber(dst []byte, value int64, it *item) []byte {
	switch {
	case value < 0:
		dst, value = append(dst, '-'), -value
	case it.fewest == 2 && value < 100:
		return appendPair(dst, value)
	case it.signs == plusIfLong && value >= powersOfTen[it.fewest]:
		dst = append(dst, '+')
	}
	return appendPadded(dst, value, it.fewest)
}

func appendPair(dst []byte, value int64) []byte {
	return append(dst, '0'+byte(value/10), '0'+byte(value%10))
}

func appendPadded(dst []byte, value int64, width int) []byte {
	for rest := value / 10; width > 1; width, rest = width-1, rest/10 {
		if rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, value, 10)
}
