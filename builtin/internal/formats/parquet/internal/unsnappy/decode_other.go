//go:build !amd64

package unsnappy

func decodeFast(_, _ []byte) bool { return false }
