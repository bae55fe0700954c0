package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/weft/weft/host/database"
)

const unsignedFlag = 0x20

var errOtherDriver = errors.New("this version of go-sql-driver/mysql does not describe a query's columns as weft expects")

type typedRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	ColumnTypePrecisionScale(index int) (precision, scale int64, ok bool)
}

func (d *server) DescribeQuery(ctx context.Context, query string) (columns []database.Column, _ error) {
	s, err := d.connect(ctx, readOnly)
	if err != nil {
		return nil, err
	}
	defer s.close()
	err = s.conn.Raw(func(conn any) error {
		querier, ok := conn.(driver.QueryerContext)
		if !ok {
			return errOtherDriver
		}
		rows, err := querier.QueryContext(ctx, "SELECT * FROM ("+query+"\n) AS weft_rows LIMIT 0", nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		for i, name := range rows.Columns() {
			nativeType, ok := nativeOf(rows, i)
			if !ok {
				return errOtherDriver
			}
			columns = append(columns, d.column(name, nativeType))
		}
		return nil
	})
	return columns, s.settle(ctx, err)
}

func nativeOf(rows driver.Rows, column int) (_ string, ok bool) {
	typed, isTyped := rows.(typedRows)
	length, hasLength := hiddenField(rows, column, "length")
	flags, hasFlags := hiddenField(rows, column, "flags")
	if !isTyped || !hasLength || !hasFlags {
		return "", false
	}
	name := strings.ToLower(typed.ColumnTypeDatabaseTypeName(column))
	precision, scale, _ := typed.ColumnTypePrecisionScale(column)
	switch signed, isUnsigned := strings.CutPrefix(name, "unsigned "); {
	case isUnsigned:
		name = signed + " unsigned"
	case name == "bit":
		name = fmt.Sprintf("bit(%d)", length)
	case name == "decimal" && flags&unsignedFlag != 0: // the driver took a digit for the sign
		name = fmt.Sprintf("decimal(%d,%d) unsigned", precision+1, scale)
	case name == "decimal":
		name = fmt.Sprintf("decimal(%d,%d)", precision, scale)
	case (name == "float" || name == "double") && scale <= maxScale:
		name = fmt.Sprintf("%s(255,%d)", name, scale)
	}
	return name, true
}

// hiddenField reads what the server said of a column and the driver does not export.
func hiddenField(rows driver.Rows, column int, name string) (uint64, bool) {
	field := func(of reflect.Value, name string) reflect.Value {
		if of.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		return of.FieldByName(name)
	}
	columns := field(field(reflect.Indirect(reflect.ValueOf(rows)), "rs"), "columns")
	if columns.Kind() == reflect.Slice && column < columns.Len() {
		if value := field(columns.Index(column), name); value.CanUint() {
			return value.Uint(), true
		}
	}
	return 0, false
}
