package delta

import (
	"fmt"

	"github.com/weft/weft/host/table"
)

// Shareable says which feature keeps another format's log from listing a Delta snapshot's files as they are.
func Shareable(version table.Snapshot) error {
	s := version.(*snapshot)
	if s.mapping != "" {
		return fmt.Errorf("%s cannot share its files with another format, since it has the Delta feature columnMapping", s.table.place.Name)
	}
	for _, file := range s.state.files {
		if file.DeletionVector != nil {
			return fmt.Errorf("%s cannot share its files with another format, since they have Delta deletionVectors", s.table.place.Name)
		}
	}
	return nil
}
