package zones

import (
	"testing"
	"time"
)

func TestOffsetsAreSparks(t *testing.T) {
	for _, c := range []struct {
		name          string
		year, seconds int
	}{{"Europe/Amsterdam", 1930, 3600}, {"Europe/Oslo", 1960, 3600}, {"America/New_York", 9999, -4 * 3600}, {"UTC", 1, 0}} {
		zone, ok := Load(c.name)
		if !ok || zone.String() != c.name {
			t.Fatalf("%s loads as %v", c.name, zone)
		}
		if _, got := time.Date(c.year, 7, 1, 0, 0, 0, 0, zone).Zone(); got != c.seconds {
			t.Errorf("%s in %d is %d seconds ahead, want %d", c.name, c.year, got, c.seconds)
		}
	}
}

func TestNamesOfTheMachineAreUnknown(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "posixrules", "right/UTC", "Europe", "Europe//Paris", "europe/paris"} {
		if _, ok := Load(name); ok {
			t.Errorf("%q loads", name)
		}
	}
}
