package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

func loadOrders(ctx context.Context, file, least string) error {
	workspace, err := host.Open(file, builtin.Registry())
	if err != nil {
		return err
	}
	pipeline, err := workspace.Load(file, host.Options{Params: map[string]string{"least": least}})
	if err != nil {
		return err
	}
	report, err := pipeline.Run(host.WithActor(ctx, "billing"))
	if err != nil {
		return err // a *host.Error, with the place of each fault
	}
	for _, table := range report.Tables {
		fmt.Printf("%s: %d new rows in version %d\n", table.Table, table.Inserted, table.Version)
	}
	return nil
}

// A program runs a pipeline file with a parameter of its own.
func Example() {
	folder, err := os.MkdirTemp("", "weft-example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	for name, text := range map[string]string{
		"orders.csv": "id,amount\n1,50\n2,600\n3,900\n",
		"large.toml": `params.least = 100
nodes.large = { type = "source", path = "orders.csv", where = "amount > ${least}" }
nodes.out = { type = "target", input = "large", table = "sales.large" }`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			panic(err)
		}
	}
	if err := loadOrders(context.Background(), filepath.Join(folder, "large.toml"), "500"); err != nil {
		fmt.Println(err)
	}
	// Output: sales.large: 2 new rows in version 0
}
