//go:build !linux || race

package heap

func adviseHugePages(int64) {}
