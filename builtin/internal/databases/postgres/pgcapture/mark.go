package pgcapture

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pglogrepl"
)

const markHeader = "weft postgres capture 1\n"

type mark struct {
	// Position is past the start of every commit that was given, and not past that of any other.
	Position pglogrepl.LSN `json:"position"`
	// ChangedAt is that of the last row, in microseconds.
	ChangedAt int64  `json:"changed_at"`
	Columns   string `json:"columns"`
	Origin    origin `json:"origin"`
}

// origin identifies what must stay the same for the log to continue a mark.
type origin struct {
	Server      string   `json:"server"`
	Table       uint32   `json:"table"`
	Publication string   `json:"publication"`
	Key         []string `json:"key"`
}

func (c *capture) origin(ctx context.Context, s session) (origin, error) {
	server, err := s.row(ctx, `select system_identifier || '/' || d.oid from pg_control_system(), pg_database d where datname = current_database()`)
	if err != nil {
		return origin{}, err
	}
	publication, err := c.publication(ctx, s)
	return origin{server[0], c.table.oid, publication, c.table.key}, err
}

func (o origin) differs(other origin) (what string) {
	switch {
	case o.Server != other.Server:
		return "the database"
	case o.Table != other.Table:
		return "the table"
	case o.Publication != other.Publication:
		return "the publication, or the table's entry in it,"
	case !slices.Equal(o.Key, other.Key):
		return "the primary key"
	}
	return ""
}

func (m mark) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	return append([]byte(markHeader), body...), err
}

func decodeMark(stored []byte) (m mark, err error) {
	body, ours := bytes.CutPrefix(stored, []byte(markHeader))
	if !ours || json.Unmarshal(body, &m) != nil {
		return m, errors.New("the target's mark for this node is not one of capture, or is from a later weft. " + startAnew)
	}
	return m, nil
}
