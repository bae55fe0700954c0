package json

import "github.com/weft/weft/builtin/internal/formats/textfile"

func matchMembers(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool) {
	if textfile.HasAVX2() {
		return matchMembersAVX2(matches, text, pos, l)
	}
	return matchMembersPortable(matches, text, pos, l)
}

// matchMembersAVX2 stops at some values that its twin reads: those with an exponent, and the very long.
//
//go:noescape
func matchMembersAVX2(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool)

// markBlocks marks as many whole blocks as it can, which without AVX2 is none.
func markBlocks(into []marks, text []byte) []marks {
	if into = into[:min(len(into), len(text)/64)]; len(into) == 0 || !textfile.HasAVX2() {
		return nil
	}
	markBlocksAVX2(into, text)
	return into
}

//go:noescape
func markBlocksAVX2(into []marks, text []byte)
