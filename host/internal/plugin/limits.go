package plugin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Limits bound each instance of an extension.
type Limits struct {
	// Memory is the most that an instance may hold.
	Memory Size `toml:"memory"`
	// Time and Output bound each call: how long it takes, and the size of the batches that it gives.
	Time   time.Duration `toml:"time"`
	Output Size          `toml:"output"`
}

// The limits of an extension that is added without any.
const (
	DefaultMemory = 512 * mebibyte
	DefaultTime   = 30 * time.Second
	DefaultOutput = 256 * mebibyte
)

func (l Limits) check() error {
	if l.Memory <= 0 || l.Time <= 0 || l.Output <= 0 {
		return errors.New("the limits on memory, time and output must be above 0")
	}
	if l.Time < time.Millisecond {
		return fmt.Errorf(`the time limit %s is too short: write it with a unit, such as "30s"`, l.Time)
	}
	return nil
}

// Size is a number of bytes, written as "512MiB".
type Size int64

const mebibyte Size = 1 << 20

var sizeUnits = []struct {
	name  string
	bytes Size
}{{"GiB", 1 << 30}, {"MiB", mebibyte}, {"KiB", 1 << 10}, {"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3}, {"B", 1}}

func (s Size) String() string {
	for _, unit := range sizeUnits {
		if s != 0 && s%unit.bytes == 0 {
			return strconv.FormatInt(int64(s/unit.bytes), 10) + unit.name
		}
	}
	return "0B"
}

// MarshalText writes the size in the largest unit that keeps it exact.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a number and a unit.
func (s *Size) UnmarshalText(text []byte) error {
	const most = 1 << 50
	for _, unit := range sizeUnits {
		digits, found := strings.CutSuffix(strings.ToLower(string(text)), strings.ToLower(unit.name))
		number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if bytes := number * float64(unit.bytes); found && err == nil && bytes >= 1 && bytes <= most {
			*s = Size(bytes)
			return nil
		}
	}
	return fmt.Errorf(`%q is not a size, such as "512MiB"`, text)
}
