package textual

import "strings"

// scanner reads fields of digits, and remembers whether one was malformed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) accept(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) digits() string {
	digits := s.rest[:leadingDigits(s.rest)]
	s.rest = s.rest[len(digits):]
	return digits
}

func (s *scanner) number(fewest, most int) (value int) {
	n := 0
	for ; n < len(s.rest) && isDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	s.rest, s.failed = s.rest[n:], s.failed || n < fewest || n > most
	return value
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

// date reads a year, a year and month, or a whole date. Only the last may be followed by more.
func (s *scanner) date(yearDigits int) int64 {
	var negative, whole bool
	s.rest, negative = cutSign(s.rest)
	year, month, day := s.number(4, yearDigits), 1, 1
	if negative {
		year = -year
	}
	if s.accept('-') {
		if month = s.number(1, 2); s.accept('-') {
			day, whole = s.number(1, 2), true
		}
	}
	s.failed = s.failed || !ValidDate(year, month, day) || (!whole && s.rest != "")
	return Days(year, month, day)
}

// clock reads hours, then perhaps minutes, seconds and a fraction. Only seconds may be followed by more.
func (s *scanner) clock() (micros int64) {
	hour, minute, second, whole := s.number(1, 2), 0, 0, false
	if s.accept(':') {
		if minute = s.number(1, 2); s.accept(':') {
			if second, whole = s.number(1, 2), true; s.accept('.') {
				micros = fractionMicros(s.digits())
			}
		}
	}
	s.failed = s.failed || hour > 23 || minute > 59 || second > 59 || (!whole && s.rest != "")
	return int64((hour*60+minute)*60+second)*MicrosPerSecond + micros
}

// ParseDate reads yyyy, yyyy-m or yyyy-m-d. After a whole date, a space or a T and all that follows are ignored.
func ParseDate(s string) (int32, bool) {
	in := scanner{rest: trim(s)}
	days := in.date(7)
	return int32(days), !in.failed && days == int64(int32(days)) && (in.rest == "" || in.accept(' ') || in.accept('T'))
}

// Timestamps parses timestamps, and remembers the zones that they name. One goroutine uses it.
type Timestamps struct {
	// Zone is that of a text that names none.
	Zone *Zone
	// Now is an instant. A text that is only a time of day takes its date from it.
	Now   int64
	zones Zones
}

type stamp struct {
	days, clock int64
	timeOnly    bool
	zone        string
}

func parseStamp(s string) (out stamp, ok bool) {
	in := scanner{rest: trim(s)}
	out.timeOnly = in.accept('T') || (len(in.rest) > 2 && (in.rest[1] == ':' || in.rest[2] == ':'))
	if !out.timeOnly {
		if out.days = in.date(6); in.rest == "" {
			return out, !in.failed
		}
		if !in.accept(' ') && !in.accept('T') {
			return out, false
		}
	}
	out.clock = in.clock()
	out.zone = strings.TrimLeft(in.rest, " \t")
	return out, !in.failed
}

// Parse reads a date as ParseDate does, then perhaps a space or a T, h[:m[:s[.fraction][zone]]], and returns the instant.
func (p *Timestamps) Parse(s string) (int64, bool) {
	parts, ok := parseStamp(s)
	if !ok {
		return 0, false
	}
	zone := p.Zone
	if parts.zone != "" {
		if offset, ok := ParseOffset(parts.zone); ok && !parts.timeOnly {
			return Micros(parts.days, parts.clock-offset)
		}
		var err error
		if zone, err = p.zones.Parse(parts.zone); err != nil {
			return 0, false
		}
	}
	if parts.timeOnly {
		parts.days, _ = zone.Split(p.Now)
	}
	return zone.Join(parts.days, parts.clock)
}

// ParseLocal is Parse for a wall-clock time. A zone in the text must be known, and is ignored.
func (p *Timestamps) ParseLocal(s string) (int64, bool) {
	parts, ok := parseStamp(s)
	if !ok || parts.timeOnly {
		return 0, false
	}
	if _, isOffset := ParseOffset(parts.zone); parts.zone != "" && !isOffset {
		if _, err := p.zones.Parse(parts.zone); err != nil {
			return 0, false
		}
	}
	return Micros(parts.days, parts.clock)
}

func appendField(dst []byte, before byte, value int64) []byte {
	return append(dst, before, '0'+byte(value/10), '0'+byte(value%10))
}

// AppendDate writes yyyy-mm-dd, with a sign before a year that is negative or has more digits.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := Civil(int64(days))
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	return appendField(appendField(appendPadded(dst, int64(year), 4), '-', int64(month)), '-', int64(day))
}

// AppendLocal writes a wall-clock time as yyyy-mm-dd hh:mm:ss, and its fraction without trailing zeros.
func AppendLocal(dst []byte, local int64) []byte {
	days, clock := FloorDiv(local, MicrosPerDay)
	return appendStamp(dst, days, clock)
}

// AppendTimestamp is AppendLocal for an instant in a zone.
func AppendTimestamp(dst []byte, instant int64, zone *Zone) []byte {
	days, clock := zone.Split(instant)
	return appendStamp(dst, days, clock)
}

func appendStamp(dst []byte, days, clock int64) []byte {
	dst = appendField(AppendDate(dst, int32(days)), ' ', clock/MicrosPerHour)
	dst = appendField(appendField(dst, ':', clock/MicrosPerMinute%60), ':', clock/MicrosPerSecond%60)
	return appendFraction(dst, clock%MicrosPerSecond)
}
