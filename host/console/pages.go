package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed assets
var assets embed.FS

func pages() http.Handler {
	files, _ := fs.Sub(assets, "assets") // the name is valid
	return http.FileServerFS(files)
}
