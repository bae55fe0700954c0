//go:build !amd64

package json

func matchMembers(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool) {
	return matchMembersPortable(matches, text, pos, l)
}
