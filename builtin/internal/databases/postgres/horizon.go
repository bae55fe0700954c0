package postgres

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const (
	// margin covers a column that rounds to seconds, and a transaction that has read the clock but is yet to be listed.
	margin = textual.MicrosPerSecond
	// westmost is how far behind UTC the wall clock of a writer's session may be.
	westmost = 12 * textual.MicrosPerHour
)

// horizonQuery gives the start of the oldest open transaction, and then what may hide one.
const horizonQuery = `with sessions as (
	select * from pg_catalog.pg_stat_activity
	where datname = pg_catalog.current_database() and backend_type not in ('autovacuum worker', 'walsender')
), prepared as (select * from pg_catalog.pg_prepared_xacts where database = pg_catalog.current_database())
select (extract(epoch from least(pg_catalog.now(), (select min(xact_start) from sessions), (select min(prepared) from prepared))) * 1000000)::bigint,
	current_user,
	not pg_catalog.pg_has_role('pg_read_all_stats', 'usage'),
	pg_catalog.pg_is_in_recovery(),
	exists (select from sessions where state = 'disabled'),
	exists (select from prepared)`

func (s *server) Horizon(ctx context.Context, column database.Column) (database.Horizon, error) {
	if kind := column.Type.Kind; kind != vec.Timestamp && kind != vec.TimestampNTZ && kind != vec.Date {
		return database.Horizon{}, nil
	}
	rows, err := look(ctx, s, func(tx *transaction) ([][]string, error) { return tx.rows(ctx, horizonQuery) })
	if err != nil {
		return database.Horizon{}, err
	}
	row := rows[0]
	horizon := database.Horizon{Value: earliestStamp(column.Type, integer(row[0])-margin)}
	const risk = "so a row that is committed late may be missed"
	switch {
	case row[3] == "t":
		horizon.Warning = "a standby cannot see the open transactions of its primary, " + risk + ": read the primary, or set an offset"
	case row[2] == "t":
		horizon.Warning = fmt.Sprintf("the role %s cannot see the transactions of other roles, %s: GRANT pg_read_all_stats to it, or set an offset", s.Quote(row[1]), risk)
	case row[4] == "t":
		horizon.Warning = "track_activities is off, " + risk + ": turn it on, or set an offset"
	case row[5] == "t":
		horizon.Warning = "a prepared transaction is waiting, and its start is not known, " + risk + ": set an offset"
	}
	return horizon, nil
}

// earliestStamp returns the least value that the database's clock gives a column at an instant, in any session's zone.
func earliestStamp(t vec.Type, instant int64) *vec.Column {
	switch t.Kind {
	case vec.TimestampNTZ:
		return vec.Of(t, instant-westmost)
	case vec.Date:
		days, _ := textual.FloorDiv(instant-westmost, textual.MicrosPerDay)
		return vec.Of(t, int32(days))
	}
	return vec.Of(t, instant)
}
