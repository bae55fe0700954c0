package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// enclosed puts a query in parentheses, which a comment at its end leaves alone.
func enclosed(query string) string { return "(" + strings.TrimRight(query, "; \t\r\n") + "\n)" }

// describe returns the columns of a query without running it. It also proves that the text is one whole statement.
func (tx *transaction) describe(ctx context.Context, query string) (names []string, _ []pgvalue.Type, _ error) {
	if strings.ContainsRune(query, 0) {
		return nil, nil, errors.New("the query holds the character U+0000")
	}
	statement, err := tx.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, nil, failure(ctx, err)
	} else if len(statement.ParamOIDs) > 0 {
		return nil, nil, errors.New("the query has a placeholder, such as $1, which nothing fills")
	}
	refs := make([]pgvalue.Ref, len(statement.Fields))
	for i, field := range statement.Fields {
		names, refs[i] = append(names, field.Name), pgvalue.Ref{OID: field.DataTypeOID, Modifier: field.TypeModifier}
	}
	types, err := pgvalue.Resolve(ctx, tx.conn, refs)
	return names, types, failure(ctx, err)
}

// copying is a COPY TO that is ready to run.
type copying struct {
	statement string
	schema    vec.Schema
	types     []pgvalue.Type
	batchRows int
}

// prepare asks for the query's types anew, since binary values do not say what they are, and a table may have been altered.
func (tx *transaction) prepare(ctx context.Context, query database.Query) (c copying, err error) {
	c = copying{schema: database.SchemaOf(query.Columns), batchRows: cmp.Or(query.BatchRows, vec.DefaultBatchRows)}
	_, found, err := tx.describe(ctx, query.SQL)
	if err != nil {
		return c, err
	} else if len(c.schema) > 0 && len(found) != len(c.schema) {
		return c, fmt.Errorf("the query gives %d columns, not %d", len(found), len(c.schema))
	}
	var aliases, list []string
	for i, field := range c.schema {
		t, ok := found[i].As(field.Type)
		if !ok {
			return c, fmt.Errorf("column %q is now %s, which is not read as %s", field.Name, found[i].Native, field.Type)
		}
		alias := fmt.Sprintf("c%d", i+1)
		c.types, aliases, list = append(c.types, t), append(aliases, alias), append(list, alias)
		if t.Cast != "" {
			list[i] += "::" + t.Cast
		}
	}
	rows := enclosed(query.SQL) + " AS q"
	if len(aliases) > 0 {
		rows += "(" + strings.Join(aliases, ", ") + ")"
	}
	c.statement = fmt.Sprintf("COPY (SELECT %s FROM %s) TO STDOUT (FORMAT binary)", strings.Join(list, ", "), rows)
	return c, nil
}

// watched keeps the error of a reader apart from those of the connection.
type watched struct {
	reader *pgvalue.CopyReader
	err    error
}

func (w *watched) Write(message []byte) (n int, _ error) {
	n, w.err = w.reader.Write(message)
	return n, w.err
}

func (tx *transaction) copyOut(ctx context.Context, c copying, emit func(vec.Batch) error) error {
	to := &watched{reader: pgvalue.NewCopyReader(c.schema.Names(), c.types, c.batchRows, emit)}
	if _, err := tx.conn.CopyTo(ctx, to, c.statement); err != nil {
		return cmp.Or(to.err, failure(ctx, err))
	}
	return to.reader.Flush()
}

func (tx *transaction) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	c, err := tx.prepare(ctx, query)
	if err != nil {
		return err
	}
	return tx.copyOut(ctx, c, emit)
}
