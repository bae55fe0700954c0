// Package pack holds the inner loops of the Parquet writer.
package pack

// Reserve makes room for more elements. It at least doubles a slice that it moves: fresh memory costs more than the
// encoding that fills it, and append's smaller steps use several times as much.
func Reserve[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+more, 2*cap(s))), s...)
}
