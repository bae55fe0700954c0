package texts

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const (
	hexDigits    = "0123456789ABCDEF"
	base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
)

func binaryFunctions() []expr.Function {
	binary := vec.Binary.Type()
	return []expr.Function{
		declare("base64(bin)", 1, 1, "The value in Base64, in lines of 76 characters.",
			total(vec.String, kernel.Text1(vec.String.Type(), toBase64), vec.Binary)),
		declare("unbase64(str)", 1, 1, "The bytes that Base64 text spells. Other characters are skipped.",
			fallible(vec.Binary, kernel.Text1(binary, fromBase64), vec.String)),
		declare("hex(value)", 1, 1, "An integer, a string or a binary value in hexadecimal.", bindHex),
		declare("unhex(str)", 1, 1, "The bytes that hexadecimal text spells, or NULL.",
			total(vec.Binary, kernel.Text1(binary, orNull(fromHex)), vec.String)),
		declare("to_binary(str[, format])", 1, 2, "The bytes that the string spells in hex (the default), base64 or utf-8.", bindToBinary(false)),
		declare("try_to_binary(str[, format])", 1, 2, "to_binary, with NULL in place of an error.", bindToBinary(true)),
	}
}

func toBase64(dst []byte, s string) ([]byte, error) {
	const lineBytes = 57
	data := unsafe.Slice(unsafe.StringData(s), len(s)) // only read
	for ; len(data) > lineBytes; data = data[lineBytes:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, data[:lineBytes]), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, data), nil
}

// fromBase64 reads as Java's MIME decoder does: padding may be left out, but not misplaced.
func fromBase64(dst []byte, s string) ([]byte, error) {
	body, tail, padded := strings.Cut(s, "=")
	pending, bits := 0, 0
	for i := range len(body) {
		if digit := strings.IndexByte(base64Digits, body[i]); digit >= 0 {
			if pending, bits = pending<<6|digit, bits+6; bits >= 8 {
				bits -= 8
				dst = append(dst, byte(pending>>bits))
			}
		}
	}
	if bits == 6 || padded && (bits == 0 || bits == 4 && !strings.HasPrefix(tail, "=") || strings.ContainsAny(tail, base64Digits)) {
		return nil, fmt.Errorf("%.60q is not valid Base64", s)
	}
	return dst, nil
}

func fromStrictBase64(dst []byte, s string) ([]byte, error) {
	if strings.Trim(s, base64Digits+"= \t\n\v\f\r") != "" || strings.Contains(s, "===") {
		return nil, fmt.Errorf("%.60q is not valid Base64", s)
	}
	return fromBase64(dst, s)
}

func bindHex(b *expr.Binding) (*expr.Expr, error) {
	text := vec.String.Type()
	if err := coerce.Arg(b, 0, vec.Int64, vec.Binary, vec.String); err != nil {
		return nil, err
	}
	if b.Args[0].Type.IsBytes() {
		return b.TotalCall(text, kernel.Text1(text, func(dst []byte, s string) ([]byte, error) {
			for i := range len(s) {
				dst = append(dst, hexDigits[s[i]>>4], hexDigits[s[i]&15])
			}
			return dst, nil
		})), nil
	}
	return b.TotalCall(text, kernel.Text1(text, func(dst []byte, n int64) ([]byte, error) {
		out := strconv.AppendUint(dst, uint64(n), 16)
		flipCase(out[len(dst):], out[len(dst):], 'a')
		return out, nil
	})), nil
}

// hexValue returns -1 for what is not a hexadecimal digit.
func hexValue(c byte) int {
	switch {
	case c-'0' < 10:
		return int(c - '0')
	case (c|0x20)-'a' < 6:
		return int((c|0x20)-'a') + 10
	}
	return -1
}

func fromHex(dst []byte, s string) ([]byte, error) {
	value := 0
	for i := range len(s) {
		if value = value<<4 | hexValue(s[i]); value < 0 {
			return nil, malformed{"hexadecimal", s}
		}
		if (len(s)-i)%2 == 1 {
			dst, value = append(dst, byte(value)), 0
		}
	}
	return dst, nil
}

// malformed is an error that is cheap to make, since a try_ function may drop one for every row.
type malformed struct{ form, text string }

func (m malformed) Error() string { return fmt.Sprintf("%.60q is not valid %s", m.text, m.form) }

func bindToBinary(try bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		withDefaults(b, 2, stringLiteral("hex"))
		if err := coerce.Args(b, vec.String); err != nil {
			return nil, err
		}
		format, err := b.Constant(1)
		if err != nil {
			return nil, err
		}
		name, _ := format.(string)
		utf8 := func(dst []byte, s string) ([]byte, error) { return append(dst, s...), nil }
		convert := map[string]converter{"hex": fromHex, "base64": fromStrictBase64, "utf-8": utf8, "utf8": utf8}[strings.ToLower(name)]
		switch t := vec.Binary.Type(); {
		case convert == nil && (try || format == nil):
			return b.TotalCall(t, kernel.Null(t)), nil
		case convert == nil:
			return nil, b.Errorf(1, "the format must be hex, base64 or utf-8, not %q", name)
		case try:
			return b.TotalCall(t, kernel.Text1(t, orNull(convert))), nil
		default:
			return b.Call(t, kernel.Text1(t, convert)), nil
		}
	}
}
