package config

// Declared returns the names under a table of weft.toml, such as "clusters".
func (w *Workspace) Declared(table string) (names []string) {
	for _, item := range w.file.Get(table).Items() {
		names = append(names, item.Key)
	}
	return names
}
