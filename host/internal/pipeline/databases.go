package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

// Databases opens each connection of a workspace once. It is safe for concurrent use.
type Databases struct {
	Workspace *config.Workspace
	Drivers   []database.Driver

	mutex  sync.Mutex
	opened map[string]database.Database
}

// Open returns the database of a connection, without connecting to it.
func (d *Databases) Open(name string) (database.Database, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if db := d.opened[name]; db != nil {
		return db, nil
	}
	address, err := d.Workspace.Connection(name)
	if err != nil {
		return nil, err
	}
	db, err := d.open(address)
	if err != nil {
		return nil, fmt.Errorf("the url of the connection %q: %w", name, err)
	}
	if d.opened == nil {
		d.opened = map[string]database.Database{}
	}
	d.opened[name] = db
	return db, nil
}

func (d *Databases) open(address string) (database.Database, error) {
	scheme, _, _ := strings.Cut(address, ":")
	var known []string
	for _, driver := range d.Drivers {
		if slices.Contains(driver.Schemes, strings.ToLower(scheme)) {
			return driver.Open(database.Config{URL: strings.ToLower(scheme) + address[len(scheme):], Root: d.Workspace.Root})
		}
		known = append(known, driver.Schemes...)
	}
	return nil, fmt.Errorf("it must start with one of %s:", strings.Join(known, ":, ")) //nolint:revive,staticcheck // the colon is the scheme's
}

// Opened returns the names of the connections that were asked for.
func (d *Databases) Opened() []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Sorted(maps.Keys(d.opened))
}

// Close gives up all connections.
func (d *Databases) Close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, db := range d.opened {
		_ = db.Close() // whatever was written is already committed
	}
	d.opened = nil
}

func (b *builder) Database(connection diag.Text) (database.Database, error) {
	db, err := b.run.Databases.Open(connection.Value)
	return db, diag.At(connection.Span, err).Err()
}
