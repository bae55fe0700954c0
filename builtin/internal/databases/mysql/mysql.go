// Package mysql reads and writes MySQL and MariaDB. docs/mysql.md gives the mapping of types.
package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/weft/weft/host/database"
)

// The server's error numbers.
const (
	tooManyConnections  = 1040
	noSuchDatabase      = 1049
	shuttingDown        = 1053
	noSuchTable         = 1146
	userConnectionsFull = 1203
	lockWaitTimeout     = 1205
	deadlock            = 1213
	outOfRange          = 1264
	truncated           = 1265
	wrongValue          = 1292
	wrongValueForColumn = 1366
	tooLong             = 1406
	tableChanged        = 1412
	connectionKilled    = 1927
	idleTooLong         = 4031
)

// Driver opens mysql:// and mariadb:// URLs.
func Driver() database.Driver {
	return database.Driver{Schemes: []string{"mysql", "mariadb"}, Open: open}
}

// server keeps no connections: they are cheap, and so no lock or temporary table outlives its use.
type server struct {
	dialect
	config              *mysql.Config
	zeroIsNull, mayLock bool
}

func (*server) Close() error { return nil }

func (*server) Passing(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	if fault, ok := errors.AsType[*net.OpError](err); ok {
		return fault.Op != "remote error" // which is a refusal by TLS
	}
	return errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || hasNumber(err, tooManyConnections,
		shuttingDown, userConnectionsFull, lockWaitTimeout, deadlock, tableChanged, connectionKilled, idleTooLong)
}

func hasNumber(err error, numbers ...uint16) bool {
	fault, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, fault.Number)
}

// Horizon knows no value: the server's list of transactions is cached, and a statement takes its time before it is listed.
func (*server) Horizon(context.Context, database.Column) (database.Horizon, error) {
	return database.Horizon{Warning: "MySQL does not tell exactly which transactions are open, " +
		"so a row that is committed late may be missed: set an offset"}, nil
}
