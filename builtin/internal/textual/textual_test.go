package textual_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

func zone(t testing.TB, id string) *textual.Zone {
	z, err := textual.ParseZone(id)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, micros, days := rapid.Float64().Draw(t, "f"), rapid.Int64().Draw(t, "micros"), rapid.Int32().Draw(t, "days")
		same := func(text []byte, equal, ok bool) {
			if !equal || !ok {
				t.Fatalf("%s does not read back", text)
			}
		}
		text := textual.AppendFloat(nil, f, 64)
		gotFloat, ok := textual.ParseFloat(string(text), 64)
		same(text, math.Float64bits(gotFloat) == math.Float64bits(f), ok)
		text = textual.AppendDate(nil, days)
		gotDays, ok := textual.ParseDate(string(text))
		same(text, gotDays == days, ok)
		text = textual.AppendLocal(nil, micros)
		got, ok := new(textual.Timestamps).ParseLocal(string(text))
		same(text, got == micros, ok)
		text = textual.AppendInterval(nil, micros, vec.DayTime.Type())
		got, ok = textual.ParseInterval(string(text), vec.DayTime.Type())
		same(text, got == micros, ok)
		interval := vec.Interval{Months: days, Days: -days / 2, Micros: micros}
		text = textual.AppendCalendar(nil, interval)
		gotInterval, ok := textual.ParseCalendar(string(text))
		same(text, gotInterval == interval, ok)
		wide, scale := vec.Int128{Lo: uint64(micros), Hi: int64(days)}, rapid.IntRange(0, 38).Draw(t, "scale")
		text = textual.AppendScientific(nil, wide, scale)
		gotWide, ok := textual.ParseDecimal(string(text), vec.DecimalOf(38, scale))
		same(text, gotWide == wide, ok)
	})
}

func TestZonesAgreeWithTheTimePackage(t *testing.T) {
	for _, id := range []string{"UTC", "+5:30", "PST", "Europe/Dublin", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia"} {
		z := zone(t, id)
		for seconds := int64(-6e9); seconds < 5e9; seconds += 1234567 {
			want := time.Unix(seconds, 0).In(z.Location()).Format(time.DateTime)
			if got := string(textual.AppendTimestamp(nil, seconds*1e6, z)); got != want {
				t.Fatalf("%s at %d: got %s, want %s", id, seconds, got, want)
			}
		}
	}
}

func TestGapsAndOverlaps(t *testing.T) {
	parser := textual.Timestamps{Zone: zone(t, "America/New_York")}
	for text, want := range map[string]string{
		"2024-03-10 02:30:00":              "2024-03-10 07:30:00",
		"2024-03-10 03:00:00":              "2024-03-10 07:00:00",
		"2024-11-03 01:30:00":              "2024-11-03 05:30:00",
		"2024-11-03 02:00:00":              "2024-11-03 07:00:00",
		"2024-10-27 02:30:00 Europe/Paris": "2024-10-27 00:30:00",
	} {
		instant, ok := parser.Parse(text)
		if got := string(textual.AppendLocal(nil, instant)); !ok || got != want {
			t.Errorf("%s is %s in UTC, want %s", text, got, want)
		}
	}
}

func TestUnknownZonesAreRefused(t *testing.T) {
	for _, id := range []string{"", "Local", "Mars/Olympus", "+19:00", "0100", "UTC+", "+01:60"} {
		if _, err := textual.ParseZone(id); err == nil {
			t.Errorf("%q was taken for a zone", id)
		}
	}
}

func TestParsersDoNotAllocate(t *testing.T) {
	parser := textual.Timestamps{Zone: zone(t, "Europe/Paris")}
	if count := testing.AllocsPerRun(10, func() {
		if _, ok := textual.ParseInt("-12"); !ok {
			t.Error("-12 was refused")
		}
		textual.ParseFloat("1.5e10", 64)
		textual.ParseDecimal("1234.567", vec.DecimalOf(30, 2))
		parser.Parse("2024-01-02T03:04:05.678+01:00")
	}); count != 0 {
		t.Errorf("%g allocations", count)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "2024-1-2 3:4:5.6+1:0", "T1:2", "INTERVAL -'1 2:3:4.5' DAY TO SECOND", "1 week -2.5 seconds"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		textual.ParseFloat(text, 64)
		textual.ParseCalendar(text)
		textual.ParseInterval(text, vec.DayTime.Type())
		textual.ParseDate(text)
		(&textual.Timestamps{Zone: textual.NewZone(nil)}).Parse(text)
		exact, isDecimal := textual.ParseDecimal(text, vec.DecimalOf(38, 0))
		if whole, ok := textual.ParseInt(text); ok && (!isDecimal || exact != vec.Widen(whole)) {
			t.Errorf("%q is the integer %d but the decimal %s", text, whole, exact.Big())
		}
	})
}
