//go:build !linux && !darwin

package host

func machineMemory() int64 { return 0 }
