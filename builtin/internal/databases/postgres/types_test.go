//go:build integration

package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// testTypes reads each value, and loads it back into a column of its own type.
func testTypes(f fixture) {
	f.exec("create type mood as enum ('calm', 'é')", "create domain cost as numeric(6,2) check (value > 0)",
		"create domain pair as int[]", "create type place as (x int, y text)")
	for _, c := range []struct{ native, value, weft, want string }{
		{"numeric(38,30)", "0.271828182845904523536028747135", "decimal(38,30)", ""},
		{"numeric(38,0)", "-" + strings.Repeat("9", 38), "decimal(38,0)", ""},
		{"numeric(5,0)", "-8", "decimal(5,0)", ""},
		{"numeric(3,-2)", "12300", "decimal(5,0)", ""},
		{"numeric(2,5)", "0.00012", "decimal(5,5)", ""},
		{"numeric", "0.000400", "string", ""},
		{"numeric", "5e40", "string", "5" + strings.Repeat("0", 40)},
		{"numeric", "NaN", "string", ""},
		{"numeric", "-Infinity", "string", ""},
		{"numeric(45,2)", "-10000.50", "string", ""},
		{"money", "-92233720368547758.08", "decimal(19,2)", ""},
		{"real", "NaN", "float", ""},
		{"oid", "4294967295", "bigint", ""},
		{"timestamptz", "2024-03-01 10:00:00.25+02", "timestamp", "2024-03-01 08:00:00.25Z"},
		{"timestamptz(0)", "1970-01-01 00:00:00Z", "timestamp", ""},
		{"timestamp(3)", "2024-03-01 12:00:00.125", "timestamp_ntz", ""},
		{"time", "24:00:00", "string", ""},
		{"time", "01:02:03.000004", "string", ""},
		{"timetz", "01:02:03+05:30", "string", ""},
		{"interval", "-14 mons +3 days -04:00:00.5", "string", "-1 years -2 months 3 days -4 hours -0.5 seconds"},
		{"interval", "-1 mons +3 days", "string", "-1 months 3 days"},
		{"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "string", ""},
		{"json", `{"b": 1e400,  "b": "\t"}`, "string", ""},
		{"jsonb", `{"a": 70000000000000000001}`, "string", ""},
		{"char(3)", "a", "string", "a  "},
		{"mood", "é", "string", ""},
		{"cost", "6.50", "decimal(6,2)", ""},
		{"cost[]", "{6.50,NULL}", "array<decimal(6,2)>", "[6.50, NULL]"},
		{"mood[]", "{calm}", "array<string>", "[calm]"},
		{"int[]", "{}", "array<int>", "[]"},
		{"pair", "{1,2}", "array<int>", "[1, 2]"},
		{"pair[]", `{"{1}","{2,3}"}`, "string", ""},
		{"inet[]", "{192.0.2.0/24,NULL}", "array<string>", "[192.0.2.0/24, NULL]"},
		{"place", `(1,"a b")`, "string", ""},
		{"daterange", "[2024-01-02,2024-03-04)", "string", ""},
		{"bit(3)", "101", "string", ""},
	} {
		literal := must(f.db.Literal(vec.Of(vec.String.Type(), c.value)))
		f.exec("drop table if exists one", "create table one (v "+c.native+")", "insert into one values ("+literal+"), (null)")
		query := database.Query{SQL: "select v from one", Columns: must(f.db.Describe(f.Context(), database.Name{Table: "one"})).Columns}
		tx := f.open()
		got := must(readFrom(f.Context(), tx, query))
		if c.want == "" {
			c.want = c.value
		}
		if v := got.Columns[0]; v.Type.String() != c.weft || !v.IsNull(1) || v.Value(0) != c.want && strings.NewReplacer("'", "", `"`, "").Replace(v.Text(0)) != c.want {
			f.Errorf("%s %s is read as %s %s", c.native, c.value, v.Type, v.Text(0))
		}
		if err := f.load(tx, "one", database.SchemaOf(query.Columns), got); err != nil {
			f.Errorf("%s: %v", c.native, err)
		} else if rows := vectest.Rows(must(readFrom(f.Context(), tx, query))); !slices.Equal(rows, vectest.Rows(got, got)) {
			f.Errorf("%s is loaded as %q", c.native, rows)
		}
		tx.Rollback()
	}
}

func testUnfit(f fixture) {
	for value, want := range map[string]string{
		"'NaN'::numeric(8,2)": "NaN does not fit decimal(8,2)", "'infinity'::timestamptz": "infinity does not fit timestamp",
		"'-infinity'::date": "-infinity does not fit date", "'294276-01-01'::timestamp": "a time after",
		"'{{1},{2}}'::int[]": "an array of 2 dimensions", "'[0:1]={1,2}'::int[]": "an array whose first index is 0",
	} {
		_, err := f.read("select " + value + " as odd")
		f.wantError(err, `column "odd": `+want)
	}
}

// testRandomValues loads through both formats of COPY: a column of time makes it text.
func testRandomValues(f fixture) {
	schema := must(vec.ParseSchema("a boolean, b smallint, c int, d bigint, e float, f double, g decimal(9,3), h decimal(38,0), " +
		"i decimal(38,37), j binary, k date, l timestamp, m timestamp_ntz, n array<decimal(20,6)>, o array<binary>, clock string"))
	var definitions []string
	for _, field := range schema[:len(schema)-1] {
		definitions = append(definitions, field.Name+" "+must(f.db.ColumnType(field.Type, false)))
	}
	batch := vectest.Batch(rand.New(rand.NewPCG(1, 2)), schema, 300)
	batch.Columns[len(schema)-1] = vec.Nulls(vec.String.Type(), batch.Rows)
	query := database.Query{SQL: "select * from random"}
	for _, field := range schema {
		query.Columns = append(query.Columns, database.Column{Field: field})
	}
	for _, clock := range []string{"text", "time"} {
		tx := f.open(fmt.Sprintf("create table random (%s, clock %s)", strings.Join(definitions, ", "), clock))
		check(f.load(tx, "random", schema, batch))
		got, want := vectest.Rows(must(readFrom(f.Context(), tx, query))), vectest.Rows(batch)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			f.Errorf("with a column of %s, other rows came back", clock)
		}
		tx.Rollback()
	}
}

func testChangedValues(f fixture) {
	text := func(s string) *vec.Column { return vec.Of(vec.String.Type(), s) }
	for _, c := range []struct {
		native string
		value  *vec.Column
		want   string
	}{
		{"numeric(5,1)", vec.Of(vec.DecimalOf(5, 2), 1275), "would round 12.75"},
		{"numeric(5,-1)", vec.Of(vec.Int32.Type(), 15), "would round 15"},
		{"numeric(5,1)", text("1e-2"), "would round"},
		{"timestamp(0)", vec.Of(vec.TimestampNTZ.Type(), 1), "would round"},
		{"varchar(2)", text("ab "), "too long"},
		{"date", vec.Of(vec.Timestamp.Type(), 1), "cast it first"},
		{"real", vec.Of(vec.Float64.Type(), 0.1), "cast it first"},
		{"smallint", vec.Of(vec.Int32.Type(), 70000), "out of range"},
		{"uuid", text("nope"), "not a UUID"},
		{"text", text("a\x00"), "0x00"},
		{"timestamp", vec.Of(vec.TimestampNTZ.Type(), int64(-1<<63)), "outside PostgreSQL's range"},
	} {
		tx := f.open("create table narrow (v " + c.native + ")")
		f.wantError(f.load(tx, "narrow", vec.Schema{{Name: "v", Type: c.value.Type}}, vec.Batch{Columns: []*vec.Column{c.value}, Rows: 1}), c.want)
		tx.Rollback()
	}
}
