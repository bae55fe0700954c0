package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const (
	leaseFolder   = table.OwnFolder + "/builds"
	leaseSuffix   = ".lease" // other programs take any *.json under a table for data
	leaseVersion  = 1
	leaseRenewal  = time.Minute
	leaseLife     = 15 * time.Minute
	maxLeaseBytes = 4 << 10
)

// Lease tells a vacuum of a build that is running.
type Lease struct {
	Version int `json:"version"`
	// Since is by the clock, and before the build wrote any file.
	Since time.Time `json:"since"`
	// Base is the version that it builds on, or -1.
	Base int64 `json:"base"`
	// Vacuum says that it is a vacuum's own, which keeps nothing, and tells a restore that old files are going.
	Vacuum bool `json:"vacuum,omitempty"`

	Location string `json:"-"`
	// Expired says that the build has not been heard from, and is taken to have died.
	Expired bool `json:"-"`
}

// Lease announces a build on the version that was found, until release is called.
func (t *Table) Lease(ctx context.Context) (release func(), err error) { return t.announce(ctx, false) }

// LeaseVacuum announces a vacuum, until release is called.
func (t *Table) LeaseVacuum(ctx context.Context) (release func(), err error) {
	return t.announce(ctx, true)
}

func (t *Table) announce(ctx context.Context, vacuum bool) (release func(), err error) {
	lease := Lease{Version: leaseVersion, Since: time.Now().UTC(), Base: -1, Vacuum: vacuum}
	if t.Latest != nil {
		lease.Base = t.Latest.Version()
	}
	data, err := json.Marshal(lease)
	if err != nil {
		return nil, err
	}
	files, location := t.Place.Store, store.Join(t.Place.Location, leaseFolder, uuid.NewString()+leaseSuffix)
	if err := store.WriteFile(ctx, files, location, data, false); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(leaseRenewal); ; {
			select {
			case <-stop:
				_ = files.Delete(ctx, location) // one that stays expires
				return
			case <-ticks:
				_ = store.WriteFile(ctx, files, location, data, false) // many more tries come before it expires
			}
		}
	}()
	return func() { close(stop); <-stopped }, nil
}

// Leases returns the table's leases, expired ones too.
func (t *Table) Leases(ctx context.Context) (leases []Lease, err error) {
	infos, err := t.Place.Store.List(ctx, store.Join(t.Place.Location, leaseFolder), false)
	if err != nil {
		return nil, err
	}
	for _, info := range infos {
		if name := path.Base(info.Location); strings.HasPrefix(name, ".") || path.Ext(name) != leaseSuffix {
			continue
		}
		data, err := store.ReadFile(ctx, t.Place.Store, info.Location, maxLeaseBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		lease := Lease{Location: info.Location, Expired: time.Since(info.Modified) > leaseLife}
		if err := json.Unmarshal(data, &lease); (err != nil || lease.Version != leaseVersion) && !lease.Expired {
			return nil, fmt.Errorf("a build has left the lease %s, which this weft cannot read", info.Location)
		}
		leases = append(leases, lease)
	}
	return leases, nil
}
