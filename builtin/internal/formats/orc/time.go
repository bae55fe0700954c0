package orc

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const (
	secondsPerDay  = 86400
	gregorianStart = -141427                // 1582-10-15, in days
	year1900       = -25567 * secondsPerDay // in seconds
	year2015       = 1420070400             // from which seconds are stored
)

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// prolepticDay returns the day that has the year, month and day of one in the hybrid calendar.
func prolepticDay(day int64) int64 {
	const julianMarchOfYear0, daysIn4Years = -719470, 1461
	if day >= gregorianStart || day < math.MinInt32 {
		return day
	}
	// In a year that starts in March, the leap day is last, and all other days have fixed numbers.
	since := day - julianMarchOfYear0
	year := floorDiv(4*since+3, daysIn4Years)
	inYear := since - floorDiv(year*daysIn4Years, 4)
	return time.Date(int(year), time.March, 1+int(inYear), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

// clock tells what a writer's clock showed. It remembers the offset of the last period asked for.
type clock struct {
	zone             *time.Location
	java             bool
	from, to, offset int64
}

func (c *clock) offsetAt(second int64) int64 {
	if second >= c.from && second < c.to {
		return c.offset
	}
	if c.java && second < year1900 {
		// Java's old zones know no history before 1900, and use today's standard time.
		_, january := time.Date(2025, time.January, 1, 0, 0, 0, 0, c.zone).Zone()
		_, july := time.Date(2025, time.July, 1, 0, 0, 0, 0, c.zone).Zone()
		c.from, c.to, c.offset = math.MinInt64, year1900, int64(min(january, july))
		return c.offset
	}
	moment := time.Unix(second, 0).In(c.zone)
	_, offset := moment.Zone()
	c.from, c.to, c.offset = math.MinInt64, math.MaxInt64, int64(offset)
	start, end := moment.ZoneBounds()
	if !start.IsZero() {
		c.from = start.Unix()
	}
	if !end.IsZero() {
		c.to = end.Unix()
	}
	if c.java {
		c.from = max(c.from, year1900)
	}
	return c.offset
}

func (c *columnReader) timestampReader() func(int) *vec.Column {
	writer := clock{zone: time.UTC, java: c.stripe.writer == writerJava}
	if name := c.stripe.zone; c.kind == kindTimestamp && name != "" && name != "UTC" {
		var known bool
		if writer.zone, known = expr.LoadZone(name); !known {
			c.in.fail(fmt.Errorf("it was written in the unknown time zone %.60q", name))
			return nil
		}
	}
	epoch := time.Date(2015, time.January, 1, 0, 0, 0, 0, writer.zone).Unix()
	data, secondary := c.integers(streamData, true), c.integers(streamSecondary, false)
	return func(count int) *vec.Column {
		seconds, fractions := data.read(count), secondary.read(count)
		if c.in.err != nil {
			return nil
		}
		out, lossy := make([]int64, count), false
		for i, stored := range seconds {
			nanos, ok := decodeNanos(fractions[i])
			second := min(max(stored, -1<<50), 1<<50) + epoch
			if second < 0 && nanos >= 1e6 {
				second-- // writers round such a time toward zero
			}
			if !c.instant || second < year1900 {
				second = c.fromClock(second+writer.offsetAt(second), writer.zone)
			}
			micros, _ := decimal.Plus(decimal.Mul64(second, 1e6), vec.Widen(floorDiv(nanos, 1000)))
			var fits bool
			if out[i], fits = micros.Int64(); !fits || !ok {
				c.in.fail(errors.New("a timestamp is out of range"))
				return nil
			}
			lossy = lossy || nanos%1000 != 0
		}
		if lossy {
			c.stripe.warnOnce(c.node, "nanoseconds are rounded down to microseconds")
		}
		return vec.New(c.t, out, nil)
	}
}

// fromClock returns the second that a writer's clock time stands for. Spark turns an instant before 1900 into the one
// with the same clock time in Java's old calendar and zones, which this undoes.
func (c *columnReader) fromClock(second int64, zone *time.Location) int64 {
	if c.stripe.hybrid && second < gregorianStart*secondsPerDay {
		day := floorDiv(second, secondsPerDay)
		second += (prolepticDay(day) - day) * secondsPerDay
	}
	if c.instant {
		_, offset := time.Unix(second, 0).In(zone).Zone()
		_, offset = time.Unix(second-int64(offset), 0).In(zone).Zone()
		return second - int64(offset)
	}
	return second
}

// decodeNanos restores the trailing zeros that the low three bits count.
func decodeNanos(stored int64) (nanos int64, ok bool) {
	nanos = min(max(stored>>3, -1e9), 1e9)
	if zeros := int(stored & 7); zeros != 0 {
		nanos *= decimal.Pow10Int64(zeros + 1)
	}
	return nanos, nanos > -1e9 && nanos < 1e9
}

// encodeTimestamp returns what the two streams hold. Readers take a second off a negative time with a fraction, so
// the second before 1970 can only be told by a negative fraction.
func encodeTimestamp(micros int64) (seconds, fraction int64) {
	seconds = floorDiv(micros, 1e6)
	fraction = micros - seconds*1e6
	if seconds < 0 && fraction >= 1000 {
		if seconds++; seconds == 0 {
			fraction = micros
		}
	}
	if fraction == 0 {
		return seconds - year2015, 0
	}
	zeros := int64(3)
	for fraction%10 == 0 {
		fraction, zeros = fraction/10, zeros+1
	}
	return seconds - year2015, fraction<<3 | (zeros - 1)
}
