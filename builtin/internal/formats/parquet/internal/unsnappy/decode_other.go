//go:build !amd64

package unsnappy

func hasAssembly() bool { return false }

func decodeMany(_, _ []byte, d, s int) (nextD, nextS int) { return d, s }
