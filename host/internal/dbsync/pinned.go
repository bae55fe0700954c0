package dbsync

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/pin"
)

// finding is what the database told, as far as the operators before the Write depend on it.
type finding struct {
	Name   database.Name
	Table  *database.Table
	Record *record
}

// steps returns what planning does. A cluster's task only computes rows for the target, and never connects.
func (j *job) steps() []func(context.Context) error {
	if j.Pins.Replaying() {
		return []func(context.Context) error{j.pin, j.align}
	}
	return []func(context.Context) error{j.resolve, j.find, j.checkClaim, j.typeOpenColumns, j.pin, j.align, j.layColumns}
}

// pin keeps the finding for the tasks of a cluster, or in a task takes it.
func (j *job) pin(context.Context) error {
	if j.Pins == nil {
		return nil
	}
	key := fmt.Sprintf("the table %q of the connection %q", j.Sync.Table.Value, j.Sync.Connection.Value)
	found, err := pin.Value(j.Pins, key, j.finding)
	if j.Pins.Replaying() {
		j.name, j.found, j.record = found.Name, found.Table, found.Record
	}
	return err
}

// finding leaves out what is a driver's own, and the marks, which are pinned as they are bound.
func (j *job) finding() (finding, error) {
	found := finding{Name: j.name}
	if j.found != nil {
		found.Table = new(*j.found)
		found.Table.Columns = slices.Clone(j.found.Columns)
		for i := range found.Table.Columns {
			found.Table.Columns[i].Detail = nil
		}
	}
	if j.record != nil {
		found.Record = new(*j.record)
		found.Record.Marks, found.Record.Pending = nil, nil
	}
	return found, nil
}
