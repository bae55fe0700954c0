package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"strconv"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
)

func planHash(p *guest.Plan) error {
	key := p.String("key")
	if key == "" {
		return guest.PropertyError("key", "the key is empty, so anyone could compute the hashes")
	}
	in := p.Read(p.String("column"), "string", "binary", "bigint", "int", "smallint", "tinyint")
	out := p.Write(in.Name(), "string", in)
	integers := in.Type().Kind != abi.String && in.Type().Kind != abi.Binary
	mac := hmac.New(sha256.New, []byte(key))
	scratch := make([]byte, 0, sha256.Size)
	p.OnBatch(func(rows int) error {
		for i := range rows {
			if in.IsNull(i) {
				out.AppendNull()
				continue
			}
			mac.Reset()
			if integers {
				mac.Write(strconv.AppendInt(scratch, in.Int(i), 10))
			} else {
				mac.Write(in.Bytes(i))
			}
			digits := hex(mac.Sum(scratch))
			out.AppendBytes(digits[:])
		}
		return nil
	})
	return nil
}

// hex stands in for encoding/hex, which would link fmt into the module.
func hex(sum []byte) (text [2 * sha256.Size]byte) {
	const digits = "0123456789abcdef"
	for i, b := range sum {
		text[2*i], text[2*i+1] = digits[b>>4], digits[b&15]
	}
	return text
}
