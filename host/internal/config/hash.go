package config

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash returns the SHA-256 of the text that the pipeline was read from, before parameters and secrets were put in.
func (p *Pipeline) Hash() string {
	if p.source == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(p.source.Text))
	return hex.EncodeToString(sum[:])
}
