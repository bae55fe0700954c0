package datepattern

import (
	"fmt"
	"strings"
)

// letters gives each pattern letter's field, and how often it may be repeated.
var letters = map[byte]struct {
	field field
	most  int
}{
	'G': {era, 4}, 'y': {year, 6}, 'Q': {quarter, 4}, 'q': {quarter, 4}, 'M': {month, 4}, 'L': {month, 4},
	'D': {dayOfYear, 3}, 'd': {day, 2}, 'E': {weekday, 4}, 'F': {weekOfMonth, 1}, 'g': {julianDay, anyWidth},
	'a': {halfDay, 1}, 'H': {hour, 2}, 'k': {hourFrom1, 2}, 'K': {halfHour, 2}, 'h': {halfHourFrom1, 2},
	'm': {minute, 2}, 's': {second, 2}, 'S': {nano, 9},
	'V': {offset, 2}, 'z': {offset, 4}, 'O': {offset, 4}, 'X': {offset, 5}, 'x': {offset, 5}, 'Z': {offset, 5},
}

// fieldNames gives the short and the full names of a field's values.
var fieldNames = map[field][2]string{
	era:     {"BC,AD", "Before Christ,Anno Domini"},
	quarter: {"Q1,Q2,Q3,Q4", "1st quarter,2nd quarter,3rd quarter,4th quarter"},
	month: {
		"Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec",
		"January,February,March,April,May,June,July,August,September,October,November,December",
	},
	weekday: {"Mon,Tue,Wed,Thu,Fri,Sat,Sun", "Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday"},
	halfDay: {"AM,PM"},
}

func letterItem(letter byte, count int, parsing bool) (item, error) {
	spec, known := letters[letter]
	switch f := spec.field; {
	case strings.IndexByte("YWwuec", letter) >= 0:
		return item{}, fmt.Errorf("the week-based letter %c is not supported: write y for the year, or use extract", letter)
	case !known:
		return item{}, fmt.Errorf("%c is not a supported pattern letter: write '%[1]c' for the letter itself", letter)
	case parsing && (f == weekday || f == weekOfMonth || f == quarter):
		return item{}, fmt.Errorf("the letter %c can format but not parse", letter)
	case count > spec.most:
		return item{}, fmt.Errorf("too many letters %c in a row: the most is %d", letter, spec.most)
	case f == offset:
		return zoneItem(letter, count)
	case f == era || f == halfDay:
		return item{kind: name, field: f, names: strings.Split(fieldNames[f][count/4], ",")}, nil
	case f == weekday || (count > 2 && (f == month || f == quarter)):
		return item{kind: name, field: f, names: strings.Split(fieldNames[f][count/4], ","), first: 1}, nil
	}
	return numberItem(spec.field, count, parsing), nil
}

func numberItem(f field, count int, parsing bool) item {
	it := item{kind: number, field: f, fewest: count, most: count}
	switch {
	case f == nano:
		if it.kind = fraction; parsing {
			it.fewest = 1
		}
	case f == year && count == 2:
		it.kind = shortYear
	case f == year && count >= 4:
		it.most, it.signs = anyWidth, plusIfLong
	case f == year || f == julianDay || count == 1:
		it.most, it.signs = anyWidth, minusOnly
	case f == dayOfYear:
		it.most = 3
	}
	return it
}

// zoneItem returns an item for a zone or an offset. For an ISO offset, most is the form as a count of X, and text stands
// for zero.
func zoneItem(letter byte, count int) (item, error) {
	it := item{kind: isoOffset, field: offset, most: count, text: "Z"}
	switch {
	case letter == 'V' && count == 1:
		return it, fmt.Errorf("%c must be doubled", letter)
	case letter == 'O' && count != 1 && count != 4:
		return it, fmt.Errorf("%c must stand once or four times", letter)
	case letter == 'V':
		it.kind = zoneID
	case letter == 'z':
		it.kind = zoneName
	case letter == 'O' || (letter == 'Z' && count == 4):
		it.kind = gmtOffset
	case letter == 'Z' && count < 4:
		it.most, it.text = 2, "+0000"
	case letter == 'x':
		it.text = [...]string{"+00", "+0000", "+00:00", "+0000", "+00:00"}[count-1]
	}
	return it, nil
}
