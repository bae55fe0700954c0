package texts

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func urlFunctions() []expr.Function {
	text := vec.String.Type()
	return []expr.Function{
		declare("url_encode(str)", 1, 1, "The string as a form encodes it.", total(vec.String, kernel.Text1(text, urlEncode), vec.String)),
		declare("url_decode(str)", 1, 1, "The string that form-encoded text spells.", fallible(vec.String, kernel.Text1(text, urlDecode), vec.String)),
		declare("try_url_decode(str)", 1, 1, "url_decode, with NULL in place of an error.",
			total(vec.String, kernel.Text1(text, orNull(urlDecode)), vec.String)),
		declare("parse_url(url, part[, key])", 2, 3,
			"A URL's PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF, or one key of its QUERY.",
			func(b *expr.Binding) (*expr.Expr, error) {
				return fallible(vec.String, parseURL(b.Env.ANSI), vec.String)(b)
			}),
		declare("try_parse_url(url, part[, key])", 2, 3, "parse_url, with NULL for an invalid URL.", total(vec.String, parseURL(false), vec.String)),
	}
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isAlphanumeric(c byte) bool { return isLetter(c) || c-'0' < 10 }

func urlEncode(dst []byte, s string) ([]byte, error) {
	for i := range len(s) {
		switch c := s[i]; {
		case isAlphanumeric(c) || strings.IndexByte(".-*_", c) >= 0:
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = append(dst, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return dst, nil
}

// escapedByte returns the value of the %XX at s[i], or a negative number.
func escapedByte(s string, i int) int {
	if i+2 >= len(s) {
		return -1
	}
	return hexValue(s[i+1])<<4 | hexValue(s[i+2])
}

func urlDecode(dst []byte, s string) ([]byte, error) {
	start := len(dst)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; c {
		case '+':
			dst = append(dst, ' ')
		case '%':
			value := escapedByte(s, i)
			if value < 0 {
				return nil, malformed{"URL encoding", s}
			}
			dst, i = append(dst, byte(value)), i+2
		default:
			dst = append(dst, c)
		}
	}
	if !utf8.Valid(dst[start:]) {
		dst = appendValid(dst[:start], string(dst[start:]))
	}
	return dst, nil
}

func parseURL(strict bool) expr.Kernel {
	return kernel.Rows(vec.String.Type(), func(args []*vec.Column) func(int) (string, error) {
		urls, names := args[0].Strings(), kernel.Values[string](args[1])
		var keys []string
		if len(args) == 3 {
			keys = kernel.Values[string](args[2])
		}
		return func(row int) (string, error) {
			if keys != nil && names[row] != "QUERY" {
				return "", kernel.ErrNull
			}
			var u uri
			if valid := u.parse(urls.At(row)); !valid && strict {
				return "", malformed{"as a URL; try_parse_url gives NULL instead", urls.At(row)}
			} else if !valid {
				return "", kernel.ErrNull
			}
			found := u.part(names[row])
			if keys != nil {
				found = queryValue(found.text, keys[row])
			}
			if !found.present {
				return "", kernel.ErrNull
			}
			return found.text, nil
		}
	})
}

// urlPart may be absent, which differs from empty.
type urlPart struct {
	text    string
	present bool
}

// uri follows RFC 2396 as java.net.URI does, which is stricter than net/url and keeps escapes as written.
type uri struct{ scheme, authority, userInfo, host, path, query, file, fragment urlPart }

func (u *uri) part(name string) urlPart {
	switch name {
	case "PROTOCOL":
		return u.scheme
	case "AUTHORITY":
		return u.authority
	case "USERINFO":
		return u.userInfo
	case "HOST":
		return u.host
	case "PATH":
		return u.path
	case "QUERY":
		return u.query
	case "FILE":
		return u.file
	case "REF":
		return u.fragment
	}
	return urlPart{}
}

func queryValue(query, key string) urlPart {
	for pair := range strings.SplitSeq(query, "&") {
		if rest, ok := strings.CutPrefix(pair, key); ok && strings.HasPrefix(rest, "=") {
			return urlPart{rest[1:], true}
		}
	}
	return urlPart{}
}

// madeOf reports whether s is only ASCII letters, digits and the marks.
func madeOf(s, marks string) bool {
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && strings.IndexByte(marks, s[i]) < 0 {
			return false
		}
	}
	return true
}

// escapedWith reports whether s is only unreserved characters, escapes, visible non-ASCII characters and the marks.
func escapedWith(s, marks string) bool {
	for i, r := range s {
		switch {
		case r == '%' && escapedByte(s, i) >= 0:
		case r >= utf8.RuneSelf && !unicode.IsControl(r) && !unicode.Is(unicode.Z, r):
		case !madeOf(s[i:i+1], "_-!.~'()*;:@&=+$,") && !strings.ContainsRune(marks, r):
			return false
		}
	}
	return true
}

func (u *uri) parse(s string) bool {
	s, u.fragment.text, u.fragment.present = strings.Cut(s, "#")
	if !escapedWith(u.fragment.text, "/?[]") {
		return false
	}
	if i := strings.IndexAny(s, ":/?"); i >= 0 && s[i] == ':' {
		if !isLetter(s[0]) || !madeOf(s[:i], "+-.") {
			return false
		}
		if u.scheme, s = (urlPart{s[:i], true}), s[i+1:]; !strings.HasPrefix(s, "/") {
			return s != "" && escapedWith(s, "/?[]")
		}
	}
	if rest, ok := strings.CutPrefix(s, "//"); ok {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		if rest == "" && !u.fragment.present || !u.parseAuthority(rest[:end]) {
			return false
		}
		s = rest[end:]
	}
	u.file, u.path.present = urlPart{s, true}, true
	u.path.text, u.query.text, u.query.present = strings.Cut(s, "?")
	return escapedWith(u.path.text, "/") && escapedWith(u.query.text, "/?[]")
}

// parseAuthority finds a host only in a well-formed user@host:port. Other authorities are valid, and have none.
func (u *uri) parseAuthority(s string) bool {
	u.authority = urlPart{s, s != ""}
	user, host, hasUser := strings.Cut(s, "@")
	if !hasUser {
		user, host = "", s
	}
	port := ""
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host, port = host[:i], host[i+1:]
	}
	if isHost(host) && strings.Trim(port, "0123456789") == "" && escapedWith(user, "") {
		u.userInfo, u.host = urlPart{user, hasUser}, urlPart{host, true}
		return true
	}
	return escapedWith(s, "")
}

func isHost(s string) bool {
	if len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' {
		address, err := netip.ParseAddr(s[1 : len(s)-1])
		return err == nil && address.Is6()
	}
	labels, octets, last := 0, 0, ""
	for last = range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if last == "" || last[0] == '-' || last[len(last)-1] == '-' || !madeOf(last, "-") {
			return false
		}
		digits := strings.TrimLeft(last, "0")
		if labels++; strings.Trim(last, "0123456789") == "" && (len(digits) < 3 || len(digits) == 3 && digits <= "255") {
			octets++
		}
	}
	return labels == 1 || isLetter(last[0]) || labels == 4 && octets == 4 && !strings.HasSuffix(s, ".")
}
