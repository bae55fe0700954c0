//go:build integration

package examples_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestIntegrationGeo(t *testing.T) {
	folder, geo := copyOf(t, "deliveries"), copyOf(t, "../plugins/geo")
	run(t, folder, "plugin", "build", geo)
	run(t, folder, "plugin", "add", geo, "--name", "geo", "--domain", "default")
	t.Run("example", func(t *testing.T) {
		run(t, folder, "run", "pipeline.toml")
		requireExpected(t, folder)
	})
	t.Run("accuracy", func(t *testing.T) { checkGeoAccuracy(t, folder) })
	t.Run("errors", func(t *testing.T) {
		for call, want := range map[string]string{
			"distance(a, b, c + 90, d)":                 "a latitude must be from -90 to 90; the arguments are",
			"distance(a, -180.5, c, d)":                 "a longitude must be",
			"distance(a, b, double('NaN'), d)":          "a latitude must be",
			"geohash_encode(a, 181, 5)":                 "a longitude must be",
			"geohash_encode(a, b, 13)":                  "1 to 12 characters",
			"geohash_encode(a, b, 0)":                   "1 to 12 characters",
			"geohash_decode(concat('a', int(a))).lat":   "each one of",
			"geohash_decode(repeat('u', int(a)-1)).lat": "1 to 12 characters",
		} {
			if _, err := geoRows(t, folder, "1,2,3,4,5\n", "geo."+call); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", call, err, want)
			}
		}
	})
	t.Run("nulls", func(t *testing.T) {
		rows, err := geoRows(t, folder, ",2,999,4,5\n1,2,1,,\n1,2,1,2,1\n", "geo.distance(a, b, c, d)",
			"geo.geohash_encode(a, b, n)", "geo.geohash_decode(upper(geo.geohash_encode(a, b, n))).lat")
		if got := fmt.Sprintf("%q", rows); err != nil || got != `[["" "" ""] ["" "" ""] ["0.0" "s" "22.5"]]` {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

// geoRows computes expressions over CSV rows of the doubles a, b, c and d and the int n.
func geoRows(t *testing.T, folder, rows string, expressions ...string) ([][]string, error) {
	t.Helper()
	var columns string
	for i, expression := range expressions {
		columns += fmt.Sprintf(`"%s AS x%d",`, expression, i)
	}
	pipeline := `name = "points"
[nodes]
points = { type = "source", path = "points.csv", types = { a = "double", b = "double", c = "double", d = "double", n = "int" } }
found = { type = "derive", input = "points", columns = [` + columns + `], exclude = ["a", "b", "c", "d", "n"] }
out = { type = "target", input = "found", path = "found.csv" }
`
	for name, text := range map[string]string{"points.toml": pipeline, "points.csv": "a,b,c,d,n\n" + rows} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.CommandContext(t.Context(), weft, "run", filepath.Join(folder, "points.toml")).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	found, err := csv.NewReader(strings.NewReader(read(t, folder, "found.csv"))).ReadAll()
	if err != nil {
		return nil, err
	}
	return found[1:], nil
}

func checkGeoAccuracy(t *testing.T, folder string) {
	pairs := pointPairs()
	var text strings.Builder
	for i, p := range pairs {
		fmt.Fprintf(&text, "%v,%v,%v,%v,%d\n", p[0], p[1], p[2], p[3], 1+i%12)
	}
	const hash = "geo.geohash_encode(a, b, n)"
	rows, err := geoRows(t, folder, text.String(), hash, "geo.distance(a, b, c, d)",
		"geo.geohash_decode("+hash+").lat", "geo.geohash_decode("+hash+").lon")
	if err != nil || len(rows) != len(pairs) {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	worst := 0.0
	for i, p := range pairs {
		var got [3]float64
		for k := range got {
			if got[k], err = strconv.ParseFloat(rows[i][k+1], 64); err != nil {
				t.Fatal(err)
			}
		}
		miss := math.Abs(got[0] - greatCircle(p))
		worst = max(worst, miss)
		want, centre := bisect(p[0], p[1], 1+i%12)
		if !(miss <= 1e-7) || rows[i][0] != want || centre != [2]float64{got[2], got[1]} {
			t.Fatalf("%v: got %v, want %s, %v and the centre %v", p, rows[i], want, greatCircle(p), centre)
		}
	}
	t.Logf("the greatest error of %d distances is %g m", len(pairs), worst)
}

// pointPairs are far apart, close, nearly opposite, and on and just below the edges of cells.
func pointPairs() (pairs [][4]float64) {
	random := rand.New(rand.NewPCG(1, 2))
	within := func(limit float64) float64 { return (2*random.Float64() - 1) * limit }
	near := func(x, limit float64) float64 {
		return max(-limit, min(limit, x+within(math.Pow(10, -12*random.Float64()))))
	}
	edge := func(limit float64) float64 {
		x := float64(random.IntN(9)-4) * limit / 4
		return []float64{x, math.Nextafter(x, -limit)}[random.IntN(2)]
	}
	for range 10001 {
		lat, lon := within(90), within(180)
		pairs = append(pairs, [4]float64{lat, lon, within(90), within(180)}, [4]float64{lat, lon, near(lat, 90), near(lon, 180)},
			[4]float64{lat, lon, near(-lat, 90), near(lon-math.Copysign(180, lon), 180)},
			[4]float64{edge(90), edge(180), edge(90), edge(180)}, [4]float64{near(90, 90), near(180, 180), near(90, 90), near(-180, 180)})
	}
	return pairs
}

// greatCircle is Vincenty's formula for a sphere, which the plugin does not use.
func greatCircle(p [4]float64) float64 {
	sin1, cos1 := math.Sincos(p[0] * math.Pi / 180)
	sin2, cos2 := math.Sincos(p[2] * math.Pi / 180)
	sin, cos := math.Sincos((p[3] - p[1]) * math.Pi / 180)
	return 6371008.8 * math.Atan2(math.Hypot(cos2*sin, cos1*sin2-sin1*cos2*cos), sin1*sin2+cos1*cos2*cos)
}

// bisect returns a geohash, bit by bit, and the longitude and latitude of its centre.
func bisect(lat, lon float64, length int) (hash string, centre [2]float64) {
	point, step, digit := [2]float64{lon, lat}, [2]float64{90, 45}, 0
	for bit := range 5 * length {
		axis := bit % 2
		if digit *= 2; point[axis] >= centre[axis] {
			digit++
			centre[axis] += step[axis]
		} else {
			centre[axis] -= step[axis]
		}
		if step[axis] /= 2; bit%5 == 4 {
			hash, digit = hash+"0123456789bcdefghjkmnpqrstuvwxyz"[digit:digit+1], 0
		}
	}
	return hash, centre
}
