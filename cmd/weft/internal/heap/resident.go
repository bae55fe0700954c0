package heap

import (
	"fmt"
	"os"
	"strings"
)

// PeakResident returns the most memory that the process has held, or 0 on a system other than Linux.
func PeakResident() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(figure, &kibibytes)
	return kibibytes << 10
}
