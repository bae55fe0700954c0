package schedule

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestCronAcrossChangesOfClocks(t *testing.T) {
	for _, c := range []struct{ zone, cron, after, want string }{
		{"Europe/Oslo", "30 2 * * *", "2026-03-28T12:00:00Z", "03-29 03:00+02, 03-30 02:30+02"},
		{"Europe/Oslo", "*/20 2,3 * * *", "2026-03-28T12:00:00Z", "03-29 03:00+02, 03-29 03:20+02"},
		{"Europe/Oslo", "30 2 * * *", "2026-10-24T12:00:00Z", "10-25 02:30+02, 10-26 02:30+01"},
		{"Europe/Oslo", "30 2 * * *", "2026-10-25T01:10:00Z", "10-26 02:30+01"},
		{"Europe/Oslo", "0 2,3 * * *", "2026-10-24T12:00:00Z", "10-25 02:00+02, 10-25 03:00+01"},
		{"Europe/Oslo", "@hourly", "2026-10-24T23:30:00Z", "10-25 02:00+02, 10-25 02:00+01, 10-25 03:00+01"},
		{"Europe/Oslo", "30 * * * *", "2026-03-29T00:00:00Z", "03-29 01:30+01, 03-29 03:30+02"},
		{"America/Santiago", "@daily", "2026-09-05T12:00:00Z", "09-06 01:00-03, 09-07 00:00-03"},
		{"Australia/Lord_Howe", "15 2 * * *", "2026-10-03T00:00:00Z", "10-04 02:30+11, 10-05 02:15+11"},
		{"America/New_York", "0 9 1 1 *", "2040-12-30T00:00:00Z", "01-01 09:00-05"},
		{"UTC", "0 0 29 2 *", "2096-03-01T00:00:00Z", "02-29 00:00+00"},
	} {
		zone, zoneErr := time.LoadLocation(c.zone)
		at, _ := time.Parse(time.RFC3339, c.after)
		timetable, err := Cron(c.cron)
		if err != nil || zoneErr != nil {
			t.Fatal(err, zoneErr)
		}
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			at = timetable.Next(at, zone)
			got = append(got, at.In(zone).Format("01-02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
