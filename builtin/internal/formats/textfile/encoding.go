package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Encoding is a character encoding.
type Encoding struct {
	name    string
	charset encoding.Encoding // nil for UTF-8
	// Mark is the byte order mark that a written file starts with, if any.
	Mark string
}

// marked returns the encodings that have a byte order mark, longest mark first.
func marked() []Encoding {
	return []Encoding{
		{"utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{"utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{"utf-8", nil, "\xef\xbb\xbf"},
		{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
		{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
	}
}

// EncodingNamed finds an encoding by its IANA or web name. The name "" is UTF-8.
func EncodingNamed(name string) (Encoding, error) {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if rest, ok := strings.CutPrefix(name, "utf"); ok {
		name = "utf-" + strings.TrimPrefix(rest, "-")
	}
	aliases := map[string]string{"": "utf-8", "latin-1": "latin1", "ascii": "us-ascii", "shift-jis": "shift_jis"}
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	for _, e := range marked() {
		if name == e.name {
			return Encoding{name: name, charset: e.charset}, nil
		} else if name+"le" == e.name || name == e.name+"-bom" || name == e.name+"-sig" {
			return e, nil
		}
	}
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		charset, err = htmlindex.Get(name)
	}
	if err != nil || charset == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %q: write a name such as utf-8, utf-16, windows-1252 or shift_jis", name)
	}
	return Encoding{name: name, charset: charset}, nil
}

// Encode converts text[from:] from UTF-8, and fails on a character that the encoding lacks.
func (e Encoding) Encode(text []byte, from int) ([]byte, error) {
	if e.charset == nil {
		return text, nil
	}
	encoded, done, err := transform.Bytes(e.charset.NewEncoder(), text[from:])
	if err != nil {
		lacking, _ := utf8.DecodeRune(text[from+done:])
		return nil, fmt.Errorf("the character %q cannot be written in %s", lacking, e.name)
	}
	return append(text[:from], encoded...), nil
}

// decode returns r as UTF-8. Bytes that mean nothing in the encoding come out as bytes that are not UTF-8 either,
// so that the row that holds them is refused, and not changed.
func (e Encoding) decode(r io.Reader) io.Reader {
	if e.charset == nil {
		return r
	}
	r = transform.NewReader(r, e.charset.NewDecoder())
	if _, err := e.charset.NewEncoder().String("\ufffd"); err == nil {
		return r // the replacement character may be meant
	}
	return transform.NewReader(r, unreplace{})
}

type unreplace struct{ transform.NopResetter }

func (unreplace) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	n := min(len(dst), len(src))
	if n < len(src) {
		err = transform.ErrShortDst
	}
	if err != nil || !atEOF {
		if whole := wholeRunes(src[:n]); whole < n && err == nil {
			n, err = whole, transform.ErrShortSrc
		} else {
			n = whole
		}
	}
	copy(dst, bytes.ReplaceAll(src[:n], []byte("\ufffd"), []byte("\xff\xff\xff")))
	return n, n, err
}

// wholeRunes returns the length of text without a last character that is cut.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= max(len(text)-3, 0); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}

// readFull is io.ReadFull for which a short read ends in io.EOF.
func readFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// peek reads up to size bytes, and returns them with a reader of what follows.
func peek(r io.Reader, size int) ([]byte, io.Reader, error) {
	head := make([]byte, size)
	n, err := readFull(r, head)
	if errors.Is(err, io.EOF) {
		return head[:n], bytes.NewReader(nil), nil
	}
	return head[:n], r, err
}

// stored says whether text can be read from any place in its file.
type stored struct {
	asItIs bool
	// start is the length of a byte order mark.
	start int64
	// mayBeLegacy says that the first bytes that are not ASCII choose between UTF-8 and Windows-1252.
	mayBeLegacy bool
}

// decoded returns r as UTF-8 without a byte order mark. A mark wins over the name; with neither, the bytes decide.
func decoded(r io.Reader, name string) (io.Reader, stored, error) {
	e, err := EncodingNamed(name)
	if err != nil {
		return nil, stored{}, err
	}
	head, r, err := peek(r, 1024)
	if err != nil {
		return nil, stored{}, err
	}
	for _, m := range marked() {
		if rest, ok := bytes.CutPrefix(head, []byte(m.Mark)); ok {
			return m.decode(io.MultiReader(bytes.NewReader(rest), r)), stored{asItIs: m.charset == nil, start: int64(len(m.Mark))}, nil
		}
	}
	r = io.MultiReader(bytes.NewReader(head), r)
	if wide := unmarkedUTF16(head); wide != "" && (name == "" || (e.Mark != "" && e.name == "utf-16le")) {
		e, err = EncodingNamed(wide)
	} else if name == "" {
		return &sniffer{from: r}, stored{asItIs: true, mayBeLegacy: true}, nil
	}
	return e.decode(r), stored{asItIs: e.charset == nil}, err
}

// unmarkedUTF16 knows UTF-16 by the zero half of its ASCII characters.
func unmarkedUTF16(head []byte) string {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i&1]++
		}
	}
	for side, name := range []string{"utf-16be", "utf-16le"} {
		if zeros[side] > max(len(head)/8, 1) && zeros[1-side] <= zeros[side]/8 {
			return name
		}
	}
	return ""
}

// sniffBytes is how much text chooses between UTF-8 and Windows-1252.
const sniffBytes = 64 << 10

func fromLegacy(r io.Reader) io.Reader { return Encoding{charset: charmap.Windows1252}.decode(r) }

// sniffer passes ASCII on, and chooses between UTF-8 and Windows-1252 where the first other byte stands, however far
// into the file that is.
type sniffer struct {
	from    io.Reader
	decided bool
}

func (s *sniffer) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	if s.decided || (err != nil && err != io.EOF) { //nolint:errorlint // a reader ends with the bare value
		return n, err
	}
	plain := asciiPrefix(p[:n])
	if plain == n {
		return n, err
	}
	window, rest, err := peek(io.MultiReader(bytes.NewReader(bytes.Clone(p[plain:n])), s.from), sniffBytes)
	if err != nil {
		return plain, err
	}
	s.from, s.decided = io.MultiReader(bytes.NewReader(window), rest), true
	if !mostlyUTF8(window) {
		s.from = fromLegacy(s.from)
	}
	return plain, nil
}

func asciiPrefix(text []byte) int {
	i := 0
	for le := binary.LittleEndian; i+32 <= len(text); i += 32 {
		w := text[i : i+32 : i+32]
		if (le.Uint64(w)|le.Uint64(w[8:])|le.Uint64(w[16:])|le.Uint64(w[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

func mostlyUTF8(text []byte) bool {
	balance := 0
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		text = text[size:]
	}
	return balance >= 0
}
