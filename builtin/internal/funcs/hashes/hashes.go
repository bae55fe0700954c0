// Package hashes holds the digests, the hashes by which Spark and Hive place rows, and iw_rowid.
package hashes

import (
	"crypto/md5"  //nolint:gosec // the function that users ask for
	"crypto/sha1" //nolint:gosec // likewise
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

type binder = func(*expr.Binding) (*expr.Expr, error)

// Functions returns the family.
func Functions() []expr.Function {
	declare := func(signature string, least, most int, summary string, bind binder, aliases ...string) expr.Function {
		name, _, _ := strings.Cut(signature, "(")
		return expr.Function{
			Name: name, Aliases: aliases, Family: "Hashes", Signatures: []string{signature},
			Summary: summary, MinArgs: least, MaxArgs: most, Bind: bind,
		}
	}
	return []expr.Function{
		declare("md5(bytes)", 1, 1, "The MD5 digest, in hexadecimal.", digest(md5.New)),
		declare("sha1(bytes)", 1, 1, "The SHA-1 digest, in hexadecimal.", digest(sha1.New), "sha"),
		declare("sha2(bytes, bits)", 2, 2, "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal; NULL for other sizes.", bindSHA2),
		declare("crc32(bytes)", 1, 1, "The CRC-32 checksum, as a bigint.", bindCRC),
		declare("hash(expr, ...)", 1, expr.Variadic, "Spark's 32-bit Murmur3 hash of the values.", seeded(vec.Int32, murmur)),
		declare("xxhash64(expr, ...)", 1, expr.Variadic, "Spark's 64-bit xxHash of the values.", seeded(vec.Int64, xx)),
		declare("hive_hash(expr, ...)", 1, expr.Variadic, "The hash by which Hive puts the values in a bucket.", bindHive),
		declare("iw_rowid(expr, ...)", 1, expr.Variadic, "A stable key of 32 hexadecimal digits for the values, which may be NULL.", bindRowID),
	}
}

// hexDigest returns a function that appends the digest of a value. One goroutine uses it.
func hexDigest(h hash.Hash) func(dst, value []byte) []byte {
	var sum []byte
	return func(dst, value []byte) []byte {
		h.Reset()
		h.Write(value)
		sum = h.Sum(sum[:0])
		return hex.AppendEncode(dst, sum)
	}
}

func digest(start func() hash.Hash) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Args(b, vec.Binary); err != nil {
			return nil, err
		}
		t := vec.String.Type()
		return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			values, sum := args[0].Strings(), hexDigest(start())
			return func(dst []byte, row int) ([]byte, error) { return sum(dst, values.Bytes(row)), nil }
		})), nil
	}
}

func bindSHA2(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.Binary, vec.Int32); err != nil {
		return nil, err
	}
	t := vec.String.Type()
	return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values, bits := args[0].Strings(), kernel.Values[int32](args[1])
		sums := map[int32]func(dst, value []byte) []byte{
			0: hexDigest(sha256.New()), 224: hexDigest(sha256.New224()), 256: hexDigest(sha256.New()),
			384: hexDigest(sha512.New384()), 512: hexDigest(sha512.New()),
		}
		return func(dst []byte, row int) ([]byte, error) {
			if sum, ok := sums[bits[row]]; ok {
				return sum(dst, values.Bytes(row)), nil
			}
			return nil, kernel.ErrNull
		}
	})), nil
}

func bindCRC(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.Binary); err != nil {
		return nil, err
	}
	t := vec.Int64.Type()
	return b.TotalCall(t, kernel.Rows(t, func(args []*vec.Column) func(int) (int64, error) {
		values := args[0].Strings()
		return func(row int) (int64, error) { return int64(crc32.ChecksumIEEE(values.Bytes(row))), nil }
	})), nil
}

// refuse returns an error for the first argument that holds the kind.
func refuse(b *expr.Binding, kind vec.Kind) error {
	for i, arg := range b.Args {
		if arg.Type.Contains(kind) {
			return b.Errorf(i, "a value of type %s cannot be hashed", arg.Type)
		}
	}
	return nil
}

// children applies each to the fields of a struct, the elements of an array, or the keys and values of a map.
func children[T any](c *vec.Column, each func(*vec.Column) T) []T {
	out := make([]T, len(c.Type.Fields))
	for i := range out {
		out[i] = each(c.Child(i))
	}
	return out
}
