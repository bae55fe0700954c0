package worker

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
)

// HalfKeySize is the length of each half of a Key.
const HalfKeySize = 32

// Key seals what a job and its workers tell each other. One half of it travels in Spark's plans and the other in a
// shipped file, so that nothing which Spark shows or keeps can be read alone.
type Key struct{ cipher cipher.AEAD }

// NewKey joins two halves.
func NewKey(inPlans, inFile []byte) (Key, error) {
	secret := sha256.Sum256(slices.Concat(inPlans, inFile))
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return Key{}, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return Key{sealer}, err
}

// Seal returns a value as encrypted JSON.
func (k Key) Seal(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	return k.cipher.Seal(nil, nil, text, nil), err
}

// Open reads what Seal gave.
func (k Key) Open(sealed []byte, value any) error {
	text, err := k.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return errors.New("a message between weft and its worker is damaged, or is another run's")
	}
	return json.Unmarshal(text, value)
}
