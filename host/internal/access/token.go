package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"time"
)

// StartName is the name of the token that weft serve prints when it starts.
const StartName = "console"

// Token is what is kept of a token, which is never its secret.
type Token struct {
	Name string `json:"name"`
	// Hash is "sha256:" and the secret's hash. The secret is random, so a slow hash would add nothing.
	Hash    string    `json:"hash"`
	Grants  Grants    `json:"grants"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// NewToken returns a token and its secret.
func NewToken(name string, grants Grants) (Token, string) {
	secret := "weft_" + rand.Text()
	return Token{Name: name, Hash: hashOf(secret), Grants: grants, Created: time.Now().UTC().Truncate(time.Second)}, secret
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Find returns the token of a secret, unless it has expired. Its time does not tell how near a guess was.
func Find(secret string, now time.Time, tokens ...Token) (found Token, ok bool) {
	hash := []byte(hashOf(secret))
	for _, t := range tokens {
		if subtle.ConstantTimeCompare(hash, []byte(t.Hash)) == 1 && (t.Expires.IsZero() || now.Before(t.Expires)) {
			found, ok = t, true
		}
	}
	return found, ok
}
