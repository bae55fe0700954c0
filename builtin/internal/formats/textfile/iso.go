package textfile

import (
	"encoding/binary"

	"github.com/weft/weft/builtin/internal/textual"
)

// isoMonths gives each month's length in a common year, and the days from the first of March to its start.
var isoMonths = [...]struct{ length, start uint32 }{
	1: {31, 306}, {28, 337}, {31, 0}, {30, 31}, {31, 61}, {30, 92}, {31, 122}, {31, 153}, {30, 184}, {31, 214}, {30, 245}, {31, 275},
}

// digitPairs compares eight bytes with a form that has '0' for each digit. Limits has 0x76 for those, and 0x7f for the
// other bytes. Each byte of the result is the number that it makes with the next.
func digitPairs(word, form, limits uint64) (pairs uint64, ok bool) {
	word ^= form
	return word*10 + word>>8, (word+limits|word)&0x8080808080808080 == 0
}

// isoDate reads yyyy-mm-dd from the first ten bytes. It leaves the 29th of February to moment.
func isoDate(text []byte) (days int32, ok bool) {
	pairs, ok := digitPairs(binary.LittleEndian.Uint64(text), 0x2d30302d30303030, 0x7f76767f76767676)
	day, isDay := pair(text[8:])
	month := uint32(pairs >> 40 & 0xff)
	if !ok || !isDay || month > 12 || uint32(day-1) >= isoMonths[month].length {
		return 0, false
	}
	// Years start in March, and an era early so that none is negative.
	year := uint32(pairs&0xff)*100 + uint32(pairs>>16&0xff) + 400 - (month-3)>>31
	const epoch = 719468 + 146097
	return int32(year*365+year/4-year/100+year/400+isoMonths[month].start) + int32(day-1-epoch), true
}

// isoTime reads what follows a date as programs write it: a T or a space, hh:mm:ss, perhaps up to six more digits, and
// perhaps an offset. It leaves all else to moment.
func isoTime(text []byte) (clock, offset int64, zoned, ok bool) {
	if len(text) < 9 || (text[0] != 'T' && text[0] != ' ') {
		return 0, 0, false, false
	}
	pairs, ok := digitPairs(binary.LittleEndian.Uint64(text[1:]), 0x30303a30303a3030, 0x76767f76767f7676)
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)
	clock, ok = ((hour*60+minute)*60+second)*microsPerSecond, ok && hour < 24 && minute < 60 && second < 60
	if text = text[9:]; len(text) > 1 && text[0] == '.' && isDigit(text[1]) {
		at, micros := 1, int64(0)
		for ; at < len(text) && at <= 6 && isDigit(text[at]); at++ {
			micros = micros*10 + int64(text[at]-'0')
		}
		clock, text = clock+micros*fives[7-at]<<(7-at), text[at:]
	}
	if len(text) == 0 || view(text) == "Z" {
		return clock, 0, len(text) > 0, ok
	}
	offset, zoned = textual.ParseOffset(view(text))
	return clock, offset, true, ok && zoned
}

// addISO notes a date or a time in the commonest form, and reports whether text is one.
func (g *Guess) addISO(text []byte) bool {
	if len(text) < 10 {
		return false
	}
	_, ok := isoDate(text)
	seen := sawDate
	if ok && len(text) > 10 {
		_, _, _, ok = isoTime(text[10:])
		seen |= sawTime
	}
	if ok {
		g.seen |= seen
	}
	return ok
}
