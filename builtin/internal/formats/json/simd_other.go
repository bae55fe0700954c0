//go:build !amd64

package json

func matchMembers(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool) {
	return matchMembersPortable(matches, text, pos, l)
}

// markBlocks marks no block, so that the text is followed a byte at a time.
func markBlocks([]marks, []byte) []marks { return nil }
