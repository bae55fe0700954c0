package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/expr"
)

// ParseZone reads a zone as Spark does: a region, an offset that may follow UTC, GMT or UT, or a short name of Java's.
func ParseZone(name string) (*time.Location, error) {
	if name == "Z" || name == "UT" || name == "UTC" {
		return time.UTC, nil
	}
	if region := shortZone(name); region != "" {
		name = region
	}
	if seconds, ok := zoneOffset(name); ok {
		return time.FixedZone(name, seconds), nil
	}
	if zone, ok := expr.LoadZone(name); ok {
		return zone, nil
	}
	return nil, fmt.Errorf(`unknown time zone %q: write a region such as "Europe/Oslo", or an offset such as "+05:30"`, name)
}

func zoneOffset(name string) (seconds int, ok bool) {
	at := strings.IndexAny(name, "+-")
	if at < 0 || (at > 0 && name[:at] != "UTC" && name[:at] != "GMT" && name[:at] != "UT") {
		return 0, false
	}
	digits := name[at+1:]
	parts := strings.Split(digits, ":")
	if len(parts) == 1 && (len(digits) == 4 || len(digits) == 6) {
		parts = nil
		for i := 0; i < len(digits); i += 2 {
			parts = append(parts, digits[i:i+2])
		}
	}
	if len(parts) > 3 {
		return 0, false
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) > 2 || n > 59 {
			return 0, false
		}
		seconds += int(n) * [...]int{3600, 60, 1}[i]
	}
	ok = seconds <= 18*3600
	if name[at] == '-' {
		seconds = -seconds
	}
	return seconds, ok
}

func shortZone(name string) string {
	if len(name) != 3 {
		return ""
	}
	return map[string]string{
		"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
		"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
		"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
		"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "EST": "-05:00", "HST": "-10:00", //nolint:misspell // Java's name
		"IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia",
		"MST": "-07:00", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
		"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles",
		"SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	}[name]
}

// ParseDuration reads a positive length of time, such as "2 hours", "1 day 30 minutes" or "1h30m".
func ParseDuration(text string) (time.Duration, error) {
	term := regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-z]+)[ ,]*`)
	total := 0.0
	for rest := strings.ToLower(strings.TrimSpace(text)); rest != ""; {
		match := term.FindStringSubmatch(rest)
		if match == nil || durationUnit(match[2]) == 0 {
			total = 0
			break
		}
		count, _ := strconv.ParseFloat(match[1], 64) // too large a number gives infinity, which is refused below
		total, rest = total+count*float64(durationUnit(match[2])), rest[len(match[0]):]
	}
	if total < 1 || total >= math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a length of time such as "90 seconds", "2 hours" or "1h30m"`, text)
	}
	return time.Duration(total), nil
}

func durationUnit(word string) time.Duration {
	switch word {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}
