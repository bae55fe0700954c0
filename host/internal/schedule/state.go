package schedule

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

const stateVersion = 1

// Store keeps a document for each schedule, and is shared by all servers of a workspace.
type Store interface {
	ScheduleStates(ctx context.Context) (map[string]string, error)
	// SwapScheduleStates makes all of the swaps or, if a document is no longer the old one, none.
	SwapScheduleStates(ctx context.Context, swaps ...Swap) (done bool, err error)
}

// Swap replaces a document. "" stands for none.
type Swap struct{ Name, Old, New string }

// state is what outlives a server.
type state struct {
	Version   int    `json:"version"`
	Timetable string `json:"timetable,omitempty"`
	// Since is the time from which the next run is counted.
	Since time.Time `json:"since"`
}

func document(timetable string, since time.Time) string {
	text, _ := json.Marshal(state{stateVersion, timetable, since.UTC()}) // fails only past the year 9999
	return string(text)
}

func readState(document string) (s state, err error) {
	if err := json.Unmarshal([]byte(document), &s); err != nil {
		return s, fmt.Errorf("the state of its schedule is damaged: %w", err)
	}
	if s.Version != stateVersion {
		return s, fmt.Errorf("the state of its schedule has version %d, and this weft knows version %d", s.Version, stateVersion)
	}
	return s, nil
}
