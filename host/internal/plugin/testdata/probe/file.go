package main

import (
	"os"

	"github.com/weft/weft/abi/guest"
)

// file does something to a file, and gives what it read.
func file(p *guest.Plan) error {
	out, name := p.Write("content", "string"), p.String("name")
	p.OnBatch(func(rows int) (err error) {
		var content []byte
		switch p.String("how") {
		case "sdk":
			content, err = guest.ReadFile(name)
		case "read":
			content, err = os.ReadFile(name)
		case "write":
			err = os.WriteFile(name, nil, 0o600)
		case "remove":
			err = os.Remove(name)
		case "list":
			var entries []os.DirEntry
			entries, err = os.ReadDir(name)
			for _, entry := range entries {
				content = append(content, entry.Name()...)
			}
		case "hoard":
			for err == nil {
				_, err = os.Open(name)
			}
		}
		for range rows {
			out.AppendBytes(content)
		}
		return err
	})
	return nil
}
