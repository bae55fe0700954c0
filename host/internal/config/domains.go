package config

// Domains returns the default domain, and those that weft.toml declares.
func (w *Workspace) Domains() []string {
	declared := []string{DefaultDomain}
	for _, domain := range w.file.Get("domains").Items() {
		if domain.Key != DefaultDomain {
			declared = append(declared, domain.Key)
		}
	}
	return declared
}
