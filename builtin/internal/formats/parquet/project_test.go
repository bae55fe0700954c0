package parquet

import (
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// rowsOf makes a batch from the values of each column.
func rowsOf(schema vec.Schema, columns ...[]any) []vec.Batch {
	batch := vec.Batch{Rows: len(columns[0])}
	for i, values := range columns {
		batch.Columns = append(batch.Columns, vec.Of(schema[i].Type, values...))
	}
	return []vec.Batch{batch}
}

func TestProjectByIDAtAnyDepth(t *testing.T) {
	stored := schemaFrom("a int, items array<struct<x:float,y:string>>, s struct<gone:int>")
	item := func(fields ...Mapping) []Mapping { return []Mapping{{ID: 4, Fields: fields}} }
	ids := []Mapping{{ID: 1}, {ID: 2, Fields: item(Mapping{ID: 5}, Mapping{ID: 6})}, {ID: 3, Fields: []Mapping{{ID: 7}}}}
	rows := rowsOf(stored, []any{1, nil}, []any{[]any{}, []any{[]any{2, "q"}, nil}}, []any{[]any{9}, nil})
	file := open(must(write(stored, WriteOptions{Mappings: ids}, rows)))

	wanted := schemaFrom("things array<struct<y:double,x:int>>, renamed decimal(30,2), a int, s struct<gone:string>")
	d := file.Project(Projection{Schema: wanted, Mappings: []Mapping{
		{ID: 2, Fields: item(Mapping{ID: 5}, Mapping{ID: 10})}, {ID: 1}, {ID: 8}, {ID: 3, Fields: []Mapping{{ID: 9}}},
	}})
	sameRows(t, must(read(d, format.Request{})), rowsOf(wanted,
		[]any{[]any{}, []any{[]any{2, nil}, nil}}, []any{100, nil}, []any{nil, nil}, []any{[]any{nil}, nil}))
}

func TestProjectByPhysicalName(t *testing.T) {
	schema := schemaFrom("a int, b string")
	file := open(must(write(schema, WriteOptions{Mappings: []Mapping{{Name: "col-1"}}}, rowsOf(schema, []any{1}, []any{"x"}))))
	wanted := schemaFrom("renamed bigint, a int, B string")
	d := file.Project(Projection{Schema: wanted, Mappings: []Mapping{{ID: 1, Name: "col-1"}}})
	sameRows(t, must(read(d, format.Request{})), rowsOf(wanted, []any{1}, []any{nil}, []any{"x"}))

	d = file.Project(Projection{Schema: schemaFrom("b array<int>, c int")})
	_, err := read(d, format.Request{})
	wantError(t, err, "t.parquet: column b: it is stored as string, which cannot be read as array<int>")
	must(read(d, format.Request{Columns: []int{1}}))
}

func TestRowNumbersCountSkippedGroups(t *testing.T) {
	schema := schemaFrom("a int")
	file := open(must(write(schema, WriteOptions{}, rowsOf(schema, []any{1, 2}), rowsOf(schema, []any{7, 8, 9}))))
	d := file.Project(Projection{Schema: schema, RowNumber: "row"})
	request := format.Request{BatchRows: 2, Filters: comparison(d, ">", vec.Of(schema[0].Type, 5))}
	sameRows(t, must(read(d, request)), rowsOf(d.Schema(), []any{7, 8, 9}, []any{2, 3, 4}))
}
