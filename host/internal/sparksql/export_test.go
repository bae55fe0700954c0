package sparksql

// IsListed reports whether a function is among those that are printed.
func IsListed(name string) bool { return exactScalars()[name] || exactOverRows()[name] }
