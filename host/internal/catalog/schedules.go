package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/schedule"
)

// ScheduleStates returns the scheduler's documents, by name.
func (c *Catalog) ScheduleStates(ctx context.Context) (map[string]string, error) {
	states := map[string]string{}
	return states, c.use(ctx, false, func(ctx context.Context, db *sql.DB) error {
		rows, err := db.QueryContext(ctx, "SELECT name, document FROM weft_schedules")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var name, document string
			if err := rows.Scan(&name, &document); err != nil {
				return err
			}
			states[name] = document
		}
		return rows.Err()
	})
}

var errStale = errors.New("another process has changed it")

// SwapScheduleStates makes all of the swaps or, if a document is no longer the old one, none.
func (c *Catalog) SwapScheduleStates(ctx context.Context, swaps ...schedule.Swap) (done bool, err error) {
	// Two transactions that lock rows in one order cannot block each other.
	swaps = slices.SortedFunc(slices.Values(swaps), func(a, b schedule.Swap) int { return strings.Compare(a.Name, b.Name) })
	err = c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			for _, swap := range swaps {
				s := swapStatement(swap)
				result, err := tx.ExecContext(ctx, s.text, s.values...)
				if err != nil {
					return err
				}
				if changed, err := result.RowsAffected(); err != nil {
					return err
				} else if changed == 0 {
					return errStale
				}
			}
			return nil
		})
	})
	if errors.Is(err, errStale) {
		return false, nil
	}
	return err == nil, err
}

func swapStatement(swap schedule.Swap) statement {
	switch {
	case swap.Old == "":
		return query("INSERT INTO weft_schedules VALUES ($1, $2) ON CONFLICT DO NOTHING", swap.Name, swap.New)
	case swap.New == "":
		return query("DELETE FROM weft_schedules WHERE name = $1 AND document = $2", swap.Name, swap.Old)
	}
	return query("UPDATE weft_schedules SET document = $3 WHERE name = $1 AND document = $2", swap.Name, swap.Old, swap.New)
}
