package datetimes

import "github.com/weft/weft/builtin/internal/textual"

// Counting from the 1st of March of a year long ago makes every date positive and puts leap days last.
const (
	pastEras  = 14700
	pastYears = 400 * pastEras
	pastDays  = 719468 + 146097*pastEras
	january   = 306 // days after the 1st of March
)

// fromMarch returns the year that began on the last 1st of March, and the days since, by Neri and Schneider's method.
// Unlike textual.Civil, it is small enough to be inlined in a loop over a column.
func fromMarch(days int32) (year int32, day uint32) {
	n := 4*uint64(int64(days)+pastDays) + 3
	scaled := 2939745 * (n%146097 | 3)
	return int32(n/146097*100+scaled>>32) - pastYears, uint32(scaled) / (4 * 2939745)
}

// monthAndDay takes the days since the 1st of March.
func monthAndDay(day uint32) (month, dayOfMonth int32) {
	n := 2141*day + 197913
	return int32(n>>16 - 12*inNextYear(day)), int32(n&0xffff/2141 + 1)
}

// inNextYear is 1 for a day in January or February, and otherwise 0.
func inNextYear(day uint32) uint32 { return (january - 1 - day) >> 31 }

func yearOf(days int32) int32 {
	year, day := fromMarch(days)
	return year + int32(inNextYear(day))
}

func monthOf(days int32) int32 {
	_, day := fromMarch(days)
	month, _ := monthAndDay(day)
	return month
}

func dayOfMonth(days int32) int32 {
	_, day := fromMarch(days)
	_, d := monthAndDay(day)
	return d
}

func quarterOf(days int32) int32 { return (monthOf(days) + 2) / 3 }

func dayOfYear(days int32) int32 { return days - startOfYear(days) + 1 }

// weekday counts from 0 on Monday.
func weekday(days int32) int32 { return int32(uint64(int64(days)+3+7<<31) % 7) }

// thursdayOf returns the day that decides which year an ISO week belongs to.
func thursdayOf(days int32) int32 { return days - weekday(days) + 3 }

func weekOfYear(days int32) int32 { return (dayOfYear(thursdayOf(days)) + 6) / 7 }

func startOfWeek(days int32) int32 { return days - weekday(days) }

func startOfMonth(days int32) int32 { return days - dayOfMonth(days) + 1 }

func startOfQuarter(days int32) int32 {
	return int32(textual.Days(int(yearOf(days)), int(quarterOf(days))*3-2, 1))
}

func startOfYear(days int32) int32 { return int32(textual.Days(int(yearOf(days)), 1, 1)) }

func lastDay(days int32) int32 {
	year, month, day := textual.Civil(int64(days))
	return days + int32(textual.DaysInMonth(year, month)-day)
}
