// Package pin keeps what a plan found in the world while it was made, so that another machine can make the same plan.
package pin

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"
)

// Set holds findings by key. It is safe for concurrent use. A nil Set keeps nothing, and always finds afresh.
type Set struct {
	mutex     sync.Mutex
	found     map[string][]byte
	replaying bool
}

// Record returns a set that keeps the first finding for each key.
func Record() *Set { return &Set{found: map[string][]byte{}} }

// Replay returns a set that gives another's findings, and never looks for itself.
func Replay(found map[string][]byte) *Set { return &Set{found: found, replaying: true} }

// Replaying reports whether the set came from Replay.
func (s *Set) Replaying() bool { return s != nil && s.replaying }

// Found returns all findings.
func (s *Set) Found() map[string][]byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.found)
}

// Bytes returns the finding for a key, and calls find if there is none yet. An error is not kept.
func (s *Set) Bytes(key string, find func() ([]byte, error)) ([]byte, error) {
	if s == nil {
		return find()
	}
	s.mutex.Lock()
	value, ok := s.found[key]
	s.mutex.Unlock()
	if ok {
		return value, nil
	}
	if s.replaying {
		return nil, fmt.Errorf("internal error: the run's plan did not look up %s", key)
	}
	value, err := find()
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if first, ok := s.found[key]; ok {
		return first, nil
	}
	s.found[key] = value
	return value, nil
}

// Value is Bytes for a value that comes back whole from JSON.
func Value[T any](s *Set, key string, find func() (T, error)) (value T, err error) {
	if s == nil {
		return find()
	}
	data, err := s.Bytes(key, func() ([]byte, error) {
		found, err := find()
		if err != nil {
			return nil, err
		}
		return json.Marshal(found)
	})
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
