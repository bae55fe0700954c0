package console

func sessionRoutes() []route {
	return []route{{pattern: "GET /session", role: viewer, handle: getSession}}
}

func getSession(r *request) (any, error) {
	return map[string]any{"name": r.caller.name, "roles": r.caller.grants}, nil
}
