package expr

import (
	"time"

	"github.com/weft/weft/host/expr/internal/zones"
)

// LoadZone returns a region such as Europe/Paris from weft's own database, and whether there is one. Use it rather
// than time.LoadLocation, whose answer depends on the machine.
func LoadZone(name string) (*time.Location, bool) { return zones.Load(name) }
