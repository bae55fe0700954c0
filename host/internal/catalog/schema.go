package catalog

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations lead from each version of the schema to the next. A released one never changes. Times are microseconds
// from the epoch.
func migrations() []string {
	return []string{`
CREATE TABLE weft_tables (name TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE weft_runs (id TEXT PRIMARY KEY, pipeline TEXT NOT NULL, started BIGINT NOT NULL, document TEXT NOT NULL);
CREATE INDEX weft_runs_by_time ON weft_runs (started);
CREATE INDEX weft_runs_by_pipeline ON weft_runs (pipeline, started);
CREATE TABLE weft_profiles (name TEXT NOT NULL, seen BIGINT NOT NULL, expires BIGINT NOT NULL, document TEXT NOT NULL);
CREATE INDEX weft_profiles_by_name ON weft_profiles (name, seen);
CREATE INDEX weft_profiles_by_expiry ON weft_profiles (expires)`,
		tokensStep,
		lineageStep,
		auditStep,
		runsStep,
	}
}

const versionQuery = "SELECT coalesce(max(version), 0) FROM weft_schema"

// migrate takes the steps that the database lacks. Lock, if set, is a statement that makes other migrations wait.
func migrate(ctx context.Context, db *sql.DB, lock string, steps []string) error {
	if err := db.PingContext(ctx); err != nil {
		return err
	}
	var version int
	if err := db.QueryRowContext(ctx, versionQuery).Scan(&version); err == nil && version == len(steps) {
		return nil
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		if lock != "" {
			if _, err := tx.ExecContext(ctx, lock); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS weft_schema (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, versionQuery).Scan(&version); err != nil {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("its schema has version %d, and this weft knows versions up to %d: use a newer weft", version, len(steps))
		}
		for ; version < len(steps); version++ {
			if _, err := tx.ExecContext(ctx, steps[version]); err != nil {
				return fmt.Errorf("bringing its schema to version %d: %w", version+1, err)
			}
			if _, err := tx.ExecContext(ctx, "INSERT INTO weft_schema VALUES ($1)", version+1); err != nil {
				return err
			}
		}
		return nil
	})
}
