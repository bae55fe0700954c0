package examples_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestFlights checks a whole pipeline on US flight and airport records, as the Vega project prepared them, against the
// same sums in plain Go. The files are not ours to ship: WEFT_PUBLIC_DATA names the folder that has them under real/.
func TestFlights(t *testing.T) {
	if os.Getenv("WEFT_PUBLIC_DATA") == "" {
		t.Skip("WEFT_PUBLIC_DATA is not set")
	}
	data, folder := filepath.Join(os.Getenv("WEFT_PUBLIC_DATA"), "real"), copyOf(t, "testdata")
	run(t, folder, "plugin", "add", pii, "--domain", "default")
	run(t, folder, "run", "flights.toml", "--set", "data="+data)
	if got, want := read(t, folder, "totals.csv"), flightTotals(t, data); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func flightTotals(t *testing.T, data string) string {
	airports, err := csv.NewReader(strings.NewReader(read(t, data, "airports.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	contacts := map[string]string{}
	for _, airport := range airports[1:] {
		iata, city, state := airport[0], airport[2], airport[3]
		contacts[iata] = strings.ToLower(city)[:1] + "***@" + state
	}
	var flights []struct {
		Origin          string
		Delay, Distance int
	}
	if err := json.Unmarshal([]byte(read(t, data, "flights-10k.json")), &flights); err != nil {
		t.Fatal(err)
	}
	type total struct{ flights, burden, worst int }
	totals := map[string]total{}
	for _, flight := range flights {
		if contact, ok := contacts[flight.Origin]; ok && flight.Delay > 10 && flight.Distance >= 300 {
			sum := totals[contact]
			totals[contact] = total{sum.flights + 1, sum.burden + flight.Delay*flight.Distance, max(sum.worst, flight.Delay)}
		}
	}
	text := "contact,flights,burden,worst\n"
	for _, contact := range slices.Sorted(maps.Keys(totals)) {
		sum := totals[contact]
		text += fmt.Sprintf("%s,%d,%d,%d\n", contact, sum.flights, sum.burden, sum.worst)
	}
	return text
}
