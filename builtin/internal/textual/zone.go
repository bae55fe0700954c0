package textual

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/weft/weft/host/expr"
)

// Offsets are tabled from 1800, before any zone's first change, to 2100, in buckets of about 97 days.
const (
	tableStart = -5364662400
	tableEnd   = 4102444800
	bucketBits = 23
)

// Zone converts between instants and wall-clock times, both in microseconds. It is safe for concurrent use, and costs
// some tens of microseconds to make.
type Zone struct {
	location *time.Location
	fixed    int64    // the offset of a zone without buckets
	periods  []period // in order
	buckets  []uint16 // the period in which each bucket starts
}

type period struct{ end, offset int64 } // in seconds

// NewZone returns the zone of a location. Nil is UTC.
func NewZone(location *time.Location) *Zone {
	if location == nil {
		location = time.UTC
	}
	z := &Zone{location: location}
	for at := int64(tableStart); at < tableEnd; {
		t := time.Unix(at, 0).In(location)
		_, offset := t.Zone()
		_, end := t.ZoneBounds()
		switch {
		case end.IsZero():
			at = math.MaxInt64
		case end.Unix() > at:
			at = end.Unix()
		default: // A period that a rule gives ends a day early in a leap year.
			at += 86400
		}
		z.periods = append(z.periods, period{at, int64(offset)})
	}
	if len(z.periods) == 1 {
		z.fixed = z.periods[0].offset * MicrosPerSecond
		return z
	}
	for at, i := int64(tableStart), 0; at < tableEnd; at += 1 << bucketBits {
		for z.periods[i].end <= at {
			i++
		}
		z.buckets = append(z.buckets, uint16(i))
	}
	return z
}

// Location returns the zone as the time package has it.
func (z *Zone) Location() *time.Location { return z.location }

// IsFixed reports whether the offset never changes.
func (z *Zone) IsFixed() bool { return z.buckets == nil }

// Offset returns the microseconds by which the wall clock is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.buckets == nil {
		return z.fixed
	}
	return z.lookup(instant)
}

func (z *Zone) lookup(instant int64) int64 {
	seconds, _ := FloorDiv(instant, MicrosPerSecond)
	if seconds < tableStart || seconds >= tableEnd {
		_, offset := time.Unix(seconds, 0).In(z.location).Zone()
		return int64(offset) * MicrosPerSecond
	}
	i := z.buckets[(seconds-tableStart)>>bucketBits]
	for z.periods[i].end <= seconds {
		i++
	}
	return z.periods[i].offset * MicrosPerSecond
}

// Local returns the wall-clock time at an instant.
func (z *Zone) Local(instant int64) int64 { return instant + z.Offset(instant) }

// Split returns the date at an instant, and the microseconds that the wall clock shows since midnight.
func (z *Zone) Split(instant int64) (days, clock int64) {
	days, clock = FloorDiv(instant, MicrosPerDay)
	carry, clock := FloorDiv(clock+z.Offset(instant), MicrosPerDay)
	return days + carry, clock
}

// Instant returns when the wall clock shows a time, by Java's rules: a time that comes twice is the earlier, and one
// that is skipped moves on by the length of the gap.
func (z *Zone) Instant(local int64) int64 { return local - z.localOffset(local) }

func (z *Zone) localOffset(local int64) int64 {
	if z.buckets == nil {
		return z.fixed
	}
	before, after := z.lookup(local-MicrosPerDay), z.lookup(local+MicrosPerDay)
	if before != after && z.lookup(local-before) != before && z.lookup(local-after) == after {
		return after
	}
	return before
}

// Join is Instant for a date and a time of day. It reports whether the instant fits.
func (z *Zone) Join(days, clock int64) (int64, bool) {
	return Micros(days, clock-z.localOffset(days*MicrosPerDay+clock))
}

// StartOfDay returns the first instant of a date, and whether it fits.
func (z *Zone) StartOfDay(days int64) (int64, bool) { return z.Join(days, 0) }

// AddMonthsAndDays moves an instant on the wall clock, by months and then by days, and reports whether the result fits.
// Each step keeps the offset if the time comes twice.
func (z *Zone) AddMonthsAndDays(instant, months, days int64) (int64, bool) {
	ok := true
	if months != 0 {
		day, clock := z.Split(instant)
		instant, ok = z.joinPreferring(AddMonths(day, months), clock, z.Offset(instant))
	}
	if days != 0 && ok {
		day, clock := z.Split(instant)
		instant, ok = z.joinPreferring(day+days, clock, z.Offset(instant))
	}
	return instant, ok
}

func (z *Zone) joinPreferring(days, clock, offset int64) (int64, bool) {
	if instant, ok := Micros(days, clock-offset); ok && z.Offset(instant) == offset {
		return instant, true
	}
	return z.Join(days, clock)
}

// shortZones are the abbreviations that Java takes for zones.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's name
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

// ParseZone reads a zone's id: a region such as Europe/Paris, an abbreviation such as PST, or what ParseOffset reads.
func ParseZone(id string) (*Zone, error) {
	name := id
	if long, ok := shortZones[id]; ok {
		name = long
	}
	if offset, ok := ParseOffset(name); ok {
		return NewZone(time.FixedZone(strings.Clone(id), int(offset/MicrosPerSecond))), nil
	}
	if location, ok := expr.LoadZone(name); ok {
		return NewZone(location), nil
	}
	return nil, fmt.Errorf("unknown time zone %.60q: write a region such as Europe/Paris or an offset such as +01:00", id)
}

// ParseOffset reads Z, UTC, GMT, UT, or an offset such as +1, -0830, +08:30 or GMT+08:30:15, as microseconds.
func ParseOffset(s string) (int64, bool) {
	if s == "Z" {
		return 0, true
	}
	for _, prefix := range [...]string{"UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(s, prefix); ok {
			if s = rest; s == "" {
				return 0, true
			}
			break
		}
	}
	digits, negative := cutSign(s)
	hours, minutes, seconds, ok := offsetFields(digits)
	total := (hours*60+minutes)*60 + seconds
	if !ok || digits == s || minutes > 59 || seconds > 59 || total > 18*3600 {
		return 0, false
	}
	if negative {
		total = -total
	}
	return int64(total) * MicrosPerSecond, true
}

func offsetFields(s string) (hours, minutes, seconds int, ok bool) {
	in := scanner{rest: s}
	if (len(s) == 4 || len(s) == 6) && allDigits(s) {
		packed := in.number(4, 6)
		if len(s) == 4 {
			packed *= 100
		}
		return packed / 10000, packed / 100 % 100, packed % 100, true
	}
	if hours = in.number(1, 2); in.accept(':') {
		if len(in.rest) <= 2 {
			minutes = in.number(1, 2)
		} else if minutes = in.number(2, 2); in.accept(':') {
			seconds = in.number(2, 2)
		}
	}
	return hours, minutes, seconds, in.done()
}

// Zones remembers the zones that it has parsed. Its zero value is ready, for one goroutine.
type Zones struct{ known map[string]*Zone }

// Parse is ParseZone.
func (z *Zones) Parse(id string) (*Zone, error) {
	if zone, ok := z.known[id]; ok {
		return zone, nil
	}
	zone, err := ParseZone(id)
	if err != nil {
		return nil, err
	}
	if z.known == nil {
		z.known = map[string]*Zone{}
	}
	z.known[strings.Clone(id)] = zone
	return zone, nil
}
