package json

import (
	"math"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

const (
	maxLeadBytes = 64
	// lookAhead is the text that must be left for a member to be matched.
	lookAhead = maxLeadBytes + 64
	// maxAbsent is how many expected members in a row may be missing.
	maxAbsent = 16
)

// lead is the text that last stood between a value, or an opening brace, and the next member's value: a comma, a key,
// a colon and any white space. Objects tend to repeat it.
type lead struct {
	text   [maxLeadBytes]byte
	length int // 0 if there is none
	// then is the lead after that member.
	then *lead
	// hasComma says that the member is not the first, so that a later one's lead may stand in its place.
	hasComma bool
}

func (l *lead) learn(text []byte, then *lead) {
	if l.length, l.then, l.hasComma = 0, then, text[0] == ','; len(text) <= maxLeadBytes {
		l.length = copy(l.text[:], text)
	}
}

// match is a scalar that followed its lead.
type match struct {
	value textfile.Span
	at    int32 // where its token starts
	first byte
	// absent is how many of the expected members were passed over.
	absent uint8
	// whole is the digits before a number's point, and length all its bytes but a sign. With an exponent, length is
	// more than any guess covers.
	whole, length uint8
}

func (m *match) measure(text []byte) {
	start, end := int(m.value.Start), int(m.value.End)
	if m.first == '-' {
		start++
	}
	point := digitsEnd(text, start)
	if m.whole, m.length = uint8(point-start), uint8(min(end-start, math.MaxUint8)); point < end && (text[point] != '.' || digitsEnd(text, point+1) < end) {
		m.length = math.MaxUint8
	}
}

// expectedMembers reads members for as long as they have the leads that are expected, and values that are literals,
// numbers without an exponent or strings without an escape. With atValue, it has read only the lead of the last
// match. The matches last until the next call.
func (s *scanner) expectedMembers(first *lead) (matches []match, atValue bool) {
	if first.length == 0 {
		return nil, false
	}
	count, pos, atValue := matchMembers(s.matches[:], s.text, s.pos, first)
	if s.pos = pos; atValue {
		count++
	}
	return s.matches[:count], atValue
}

// nextKey reads what stands before a member's key, or the closing brace.
func (s *scanner) nextKey(isFirst bool) (more, ok bool) {
	if !isFirst {
		return s.next('}')
	}
	if s.peek() == '}' {
		s.pos++
		return false, true
	}
	return true, true
}

func matchMembersPortable(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool) {
	s := scanner{text: text}
	for ; count < len(matches) && pos+lookAhead <= len(text); count, l = count+1, l.then {
		var absent uint8
		for ; l.length == 0 || string(text[pos:pos+l.length]) != string(l.text[:l.length]); l, absent = l.then, absent+1 {
			if l.length == 0 || !l.hasComma || text[pos] != ',' || absent == maxAbsent {
				return count, pos, false
			}
		}
		at, m := pos+l.length, &matches[count]
		*m = match{at: int32(at), first: text[at], absent: absent}
		if m.first == '"' {
			if pos = s.plainEnd(at+1) + 1; text[pos-1] != '"' {
				return count, at, true
			}
			m.value = span(at+1, pos-1)
		} else {
			if s.pos = at; (m.first-'-' > '9'-'-' && m.first != 'n' && m.first != 't' && m.first != 'f') || text[at+1] == 'I' || !s.literal() {
				return count, at, true
			}
			if pos, m.value = s.pos, span(at, s.pos); m.first == 'n' {
				m.value = textfile.Null()
			} else if m.first <= '9' {
				m.measure(text)
			}
		}
	}
	return count, pos, false
}
