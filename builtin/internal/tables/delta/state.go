package delta

import (
	"cmp"
	"maps"
	"slices"
)

// state is what a table's actions add up to.
type state struct {
	version  int64
	protocol *protocol
	metadata *metadata
	txns     map[string]*txn
	domains  map[string]*domain
	// files are by their unescaped path, since writers differ in what they escape.
	files      map[string]liveFile
	tombstones map[fileKey]*remove
	added      int
}

type liveFile struct {
	*add
	order int
}

// fileKey tells apart the uses of one data file with different deletion vectors.
type fileKey struct{ path, vector string }

func (a *add) key() fileKey { return fileKey{unescapePath(a.Path), a.DeletionVector.id()} }

func (r *remove) key() fileKey { return fileKey{unescapePath(r.Path), r.DeletionVector.id()} }

func newState() *state {
	return &state{
		version: -1, txns: map[string]*txn{}, domains: map[string]*domain{},
		files: map[string]liveFile{}, tombstones: map[fileKey]*remove{},
	}
}

func (s *state) clone() *state {
	c := *s
	c.txns, c.domains = maps.Clone(s.txns), maps.Clone(s.domains)
	c.files, c.tombstones = maps.Clone(s.files), maps.Clone(s.tombstones)
	return &c
}

// apply takes in a whole commit or checkpoint, within which the order of actions means nothing.
func (s *state) apply(version int64, actions []action) {
	s.version = version
	for _, a := range actions {
		s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata)
		if a.Txn != nil {
			s.txns[a.Txn.AppID] = a.Txn
		}
		if a.Domain != nil {
			s.domains[a.Domain.Domain] = a.Domain
		}
		if a.Remove != nil {
			key := a.Remove.key()
			s.tombstones[key] = a.Remove
			if live, ok := s.files[key.path]; ok && live.DeletionVector.id() == key.vector {
				delete(s.files, key.path)
			}
		}
	}
	for _, a := range actions {
		if a.Add != nil {
			key := a.Add.key()
			delete(s.tombstones, key)
			s.files[key.path] = liveFile{a.Add, s.added}
			s.added++
		}
	}
}

// live returns the table's files in the order in which they were added.
func (s *state) live() []liveFile {
	return slices.SortedFunc(maps.Values(s.files), func(a, b liveFile) int { return a.order - b.order })
}
