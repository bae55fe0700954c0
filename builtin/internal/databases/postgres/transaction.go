package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

type transaction struct {
	server *server
	conn   *pgconn.PgConn
}

// rows runs a query with parameters, all as text.
func (tx *transaction) rows(ctx context.Context, query string, params ...string) ([][]string, error) {
	values := make([][]byte, len(params))
	for i, param := range params {
		values[i] = []byte(param)
	}
	result := tx.conn.ExecParams(ctx, query, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, failure(ctx, result.Err)
}

func (tx *transaction) Exec(ctx context.Context, statement string) (int64, error) {
	tag, err := tx.conn.ExecParams(ctx, statement, nil, nil, nil, nil).Close()
	return tag.RowsAffected(), failure(ctx, err)
}

func (tx *transaction) Load(ctx context.Context, table database.Name, columns []database.Column, next func() (vec.Batch, error)) error {
	quoted := make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = tx.server.Quote(column.Name)
	}
	list, name := strings.Join(quoted, ", "), table.SQL(tx.server)
	_, types, err := tx.describe(ctx, fmt.Sprintf("SELECT %s FROM %s", list, name))
	if err != nil {
		return err
	}
	writer, err := pgvalue.NewCopyWriter(database.SchemaOf(columns), types)
	if err != nil {
		return err
	}
	from, to := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := tx.conn.CopyFrom(ctx, from, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", name, list, writer.Format()))
		from.Close()
		copied <- failure(ctx, err)
	}()
	ours := writer.Stream(to, next)
	if ours != nil {
		to.CloseWithError(errors.New("the load was given up")) // the server logs this
	}
	to.Close()
	if theirs := <-copied; ours == nil || theirs != nil && errors.Is(ours, io.ErrClosedPipe) {
		return theirs
	}
	return ours
}

func (tx *transaction) Commit(ctx context.Context) error {
	defer tx.Rollback()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if tx.conn.IsClosed() {
		return failure(ctx, pgconn.ErrConnClosed)
	}
	tag, err := tx.conn.ExecParams(ctx, "COMMIT", nil, nil, nil, nil).Close()
	switch {
	case err != nil && tx.conn.IsClosed():
		// It is not passing: doing the work again might do it twice.
		return fault{error: fmt.Errorf("the connection ended during COMMIT, so it is not known whether the rows were written: %w", err)}
	case err == nil && tag.String() != "COMMIT":
		return errors.New("the transaction was rolled back after an earlier error")
	}
	return failure(ctx, err)
}

// Rollback says so to the server, although closing would do, so that no lock outlasts the call.
func (tx *transaction) Rollback() {
	rollBack(tx.conn)
	disconnect(tx.conn)
}
