package textual

import "math/bits"

// Lengths of time in microseconds.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
)

const (
	daysPerEra = 146097 // 400 years
	epochDay   = 719468 // 1970-01-01, counted from 0000-03-01
)

// FloorDiv returns a / b rounded down, and what is left, which is not negative. The divisor must be positive.
func FloorDiv(a, b int64) (quotient, rest int64) {
	quotient, rest = a/b, a%b
	if rest < 0 {
		return quotient - 1, rest + b
	}
	return quotient, rest
}

// Days returns the days from 1970-01-01 to a date of the proleptic Gregorian calendar. Months count from 1.
func Days(year, month, day int) int64 {
	// Years start in March here, so that a leap day comes last.
	if month -= 3; month < 0 {
		year, month = year-1, month+12
	}
	era, y := FloorDiv(int64(year), 400)
	return era*daysPerEra + y*365 + y/4 - y/100 + int64((153*month+2)/5+day-1) - epochDay
}

// Civil is the reverse of Days.
func Civil(days int64) (year, month, day int) {
	era, rest := FloorDiv(days+epochDay, daysPerEra)
	d := uint32(rest)
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= 365*y + y/4 - y/100
	m := (5*d + 2) / 153
	year, month, day = int(era)*400+int(y), int(m)+3, int(d-(153*m+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// IsLeap reports whether a year has a 29th of February.
func IsLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case IsLeap(year):
		return 29
	}
	return 28
}

// ValidDate reports whether the year has such a month and day.
func ValidDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= DaysInMonth(year, month)
}

// AddMonths moves a date by months, to the month's last day if it is too short.
func AddMonths(days, months int64) int64 {
	year, month, day := Civil(days)
	y, m := FloorDiv(int64(year)*12+int64(month-1)+months, 12)
	return Days(int(y), int(m)+1, min(day, DaysInMonth(int(y), int(m)+1)))
}

// Micros returns the microseconds from 1970-01-01 00:00 to a time that is counted from a day's start, and whether they fit.
func Micros(days, clock int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(days), MicrosPerDay)
	lo, carry := bits.Add64(lo, uint64(clock), 0)
	return int64(lo), int64(hi+carry)-(days>>63)&MicrosPerDay+clock>>63 == int64(lo)>>63
}
