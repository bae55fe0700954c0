package datepattern

import (
	_ "embed"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/builtin/internal/textual"
)

var utc = textual.NewZone(time.UTC)

// zoneRows holds the English names of zones from Unicode's CLDR. testdata/ZoneNames.java makes it.
//
//go:embed zones.tsv
var zoneRows string

// maxZoneName is more than the length of any zone's id or name.
const maxZoneName = 64

// zoneIndex finds a zone by a lower-case text. A zone is loaded on first use, and is nil if it is not known.
type zoneIndex map[string]func() *textual.Zone

type zoneTable struct {
	names            map[string][]string // by id: short, short in summer, long, long in summer
	ids, short, long zoneIndex
}

var zones = sync.OnceValue(func() *zoneTable {
	t := &zoneTable{map[string][]string{}, zoneIndex{}, zoneIndex{}, zoneIndex{}}
	for line := range strings.Lines(zoneRows) {
		switch cells := strings.Split(strings.TrimSpace(line), "\t"); cells[0] {
		case "zones":
			for id := range strings.FieldsSeq(cells[1]) {
				t.names[id] = cells[2:]
				t.ids.add(id, id)
			}
		case "short":
			t.short.add(cells[1], cells[2])
		case "long":
			t.long.add(cells[1], cells[2])
		}
	}
	return t
})

func (index zoneIndex) add(text, id string) {
	index[strings.ToLower(text)] = sync.OnceValue(func() *textual.Zone {
		zone, _ := textual.ParseZone(id)
		return zone
	})
}

// longest returns the zone with the longest text that starts s, and that length.
func (index zoneIndex) longest(s string) (*textual.Zone, int) {
	var buffer [maxZoneName]byte
	lower := buffer[:copy(buffer[:], s)]
	for i, c := range lower {
		if isLetter(c) {
			lower[i] |= 0x20
		}
	}
	for n := len(lower); n > 0; n-- {
		if load, ok := index[string(lower[:n])]; ok {
			return load(), n
		}
	}
	return nil, 0
}

func appendZone(dst []byte, it *item, instant int64, zone *textual.Zone) []byte {
	seconds := zone.Offset(instant) / textual.MicrosPerSecond
	switch it.kind {
	case isoOffset:
		return appendOffset(dst, seconds, it.most, it.text)
	case gmtOffset:
		return appendGMT(dst, seconds, it.count == 4)
	case zoneName:
		if names, ok := zones().names[zone.Location().String()]; ok {
			index := it.count / 4 * 2
			if isSummer(instant, zone) {
				index++
			}
			return append(dst, names[index]...)
		}
	}
	return AppendZoneID(dst, zone)
}

func isSummer(instant int64, zone *textual.Zone) bool {
	t := time.UnixMicro(instant).In(zone.Location())
	if id := zone.Location().String(); (id == "Europe/Dublin" || id == "Eire") && t.Year() > 1971 {
		return zone.Offset(instant) > 0 // Some zone files call the Irish winter the exception.
	}
	return t.IsDST()
}

// AppendZoneID writes a zone's id, with any offset in its full form.
func AppendZoneID(dst []byte, zone *textual.Zone) []byte {
	id := zone.Location().String()
	micros, isOffset := textual.ParseOffset(id)
	sign := strings.IndexAny(id, "+-")
	switch {
	case !isOffset || sign < 0:
		return append(dst, id...)
	case sign == 0:
		return appendOffset(dst, micros/textual.MicrosPerSecond, 5, "Z")
	}
	return appendOffset(append(dst, id[:sign]...), micros/textual.MicrosPerSecond, 5, "")
}

func appendSign(dst []byte, seconds int64) ([]byte, int64) {
	if seconds < 0 {
		return append(dst, '-'), -seconds
	}
	return append(dst, '+'), seconds
}

// appendOffset writes an offset as the given count of X does.
func appendOffset(dst []byte, seconds int64, form int, zero string) []byte {
	if form < 4 {
		seconds -= seconds % 60
	}
	if seconds == 0 {
		return append(dst, zero...)
	}
	dst, seconds = appendSign(dst, seconds)
	dst = appendPair(dst, seconds/3600)
	if form > 1 || seconds%3600 != 0 {
		dst = appendPair(append(dst, separator(form)...), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(append(dst, separator(form)...), seconds%60)
	}
	return dst
}

func separator(form int) string {
	if form == 3 || form == 5 {
		return ":"
	}
	return ""
}

func appendGMT(dst []byte, seconds int64, full bool) []byte {
	if dst = append(dst, "GMT"...); full || seconds == 0 {
		return appendOffset(dst, seconds, 5, "")
	}
	dst, seconds = appendSign(dst, seconds)
	dst = appendPadded(dst, seconds/3600, 1)
	if seconds%3600 != 0 {
		dst = appendPair(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(append(dst, ':'), seconds%60)
	}
	return dst
}

func (p *parsed) zoneOrOffset(it *item, s string) (string, bool) {
	switch it.kind {
	case isoOffset:
		if rest, ok := cutFold(s, it.text); ok {
			return rest, p.set(offset, 0)
		}
		seconds, rest, ok := cutOffset(s, 2, separator(it.most), it.most > 1, it.most > 3)
		return rest, ok && p.set(offset, seconds)
	case gmtOffset:
		rest, ok := cutFold(s, "GMT")
		if !ok || rest == "" || (rest[0] != '+' && rest[0] != '-') {
			return rest, ok && p.set(offset, 0)
		}
		seconds, rest, ok := cutOffset(rest, 1+it.count/4, ":", it.count == 4, true)
		return rest, ok && p.set(offset, seconds)
	}
	return p.namedZone(it, s)
}

func (p *parsed) namedZone(it *item, s string) (string, bool) {
	bare := s
	for _, prefix := range [...]string{"UTC", "GMT", "UT"} {
		if rest, ok := cutFold(s, prefix); ok {
			bare = rest
			break
		}
	}
	if seconds, rest, ok := cutOffset(bare, 2, ":", true, true); ok {
		p.zone = nil
		return rest, p.set(offset, seconds)
	}
	zone, n := zones().ids.longest(s)
	if it.kind == zoneName {
		names := zones().short
		if it.count == 4 {
			names = zones().long
		}
		if named, length := names.longest(s); length >= n {
			zone, n = named, length
		}
	}
	if p.zone = zone; n > 0 {
		return s[n:], zone != nil
	}
	if p.zone = utc; len(bare) < len(s) {
		return bare, true
	}
	return cutFold(s, "Z")
}

// cutOffset reads a sign and hours, then minutes and seconds as far as they are needed, allowed and there.
func cutOffset(s string, hourDigits int, separator string, needMinutes, allowSeconds bool) (seconds int64, rest string, ok bool) {
	if s == "" || (s[0] != '+' && s[0] != '-') {
		return 0, s, false
	}
	n := countDigits(s[1:], 2)
	if n < hourDigits {
		return 0, s, false
	}
	for i := range n {
		seconds = seconds*10 + int64(s[1+i]-'0')*3600
	}
	minutes, rest, hasMinutes := cutSixtieths(s[1+n:], separator)
	if seconds += minutes * 60; hasMinutes && allowSeconds {
		var more int64
		more, rest, _ = cutSixtieths(rest, separator)
		seconds += more
	}
	if s[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, hasMinutes || !needMinutes
}

func cutSixtieths(s, separator string) (value int64, rest string, ok bool) {
	rest, ok = strings.CutPrefix(s, separator)
	if !ok || countDigits(rest, 2) < 2 || rest[0] > '5' {
		return 0, s, false
	}
	return int64(rest[0]-'0')*10 + int64(rest[1]-'0'), rest[2:], true
}
