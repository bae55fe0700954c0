package iceberg

// requirements are what a REST catalog must find unchanged since base.
func requirements(base *metadata) []object {
	if base == nil {
		return []object{{"type": "assert-create"}}
	}
	var main any
	if base.current() != noSnapshot {
		main = base.current()
	}
	list := []object{
		{"type": "assert-table-uuid", "uuid": base.UUID},
		{"type": "assert-ref-snapshot-id", "ref": mainBranch, "snapshot-id": main},
		{"type": "assert-current-schema-id", "current-schema-id": base.SchemaID},
		{"type": "assert-last-assigned-field-id", "last-assigned-field-id": base.LastColumnID},
		{"type": "assert-default-spec-id", "default-spec-id": base.SpecID},
		{"type": "assert-last-assigned-partition-id", "last-assigned-partition-id": base.LastPartitionID},
	}
	for name, ref := range base.Refs {
		if name != mainBranch {
			list = append(list, object{"type": "assert-ref-snapshot-id", "ref": name, "snapshot-id": ref.SnapshotID})
		}
	}
	return list
}

// updates tell a REST catalog how to make next from base.
func updates(base, next *metadata) []object {
	var list []object
	add := func(action string, update object) {
		update["action"] = action
		list = append(list, update)
	}
	created := base == nil
	if created {
		base = &metadata{SchemaID: -1, SpecID: -1, SortOrderID: -1}
		add("assign-uuid", object{"uuid": next.UUID})
		add("upgrade-format-version", object{"format-version": next.FormatVersion})
		add("set-location", object{"location": next.Location})
	}
	for _, schema := range next.Schemas[len(base.Schemas):] {
		add("add-schema", object{"schema": schema, "last-column-id": next.LastColumnID})
	}
	if next.SchemaID != base.SchemaID {
		add("set-current-schema", object{"schema-id": next.SchemaID})
	}
	for _, spec := range next.Specs[len(base.Specs):] {
		add("add-spec", object{"spec": spec})
	}
	if next.SpecID != base.SpecID {
		add("set-default-spec", object{"spec-id": next.SpecID})
	}
	if created {
		add("add-sort-order", object{"sort-order": next.SortOrders[0]})
		add("set-default-sort-order", object{"sort-order-id": next.SortOrderID})
	}
	if next.current() != base.current() {
		add("add-snapshot", object{"snapshot": next.snapshot(next.current())})
		main := next.Refs[mainBranch]
		add("set-snapshot-ref", object{
			"ref-name": mainBranch, "type": main.Type, "snapshot-id": main.SnapshotID, "max-ref-age-ms": main.MaxAge,
			"min-snapshots-to-keep": main.MinSnapshots, "max-snapshot-age-ms": main.MaxSnapshotAge,
		})
	} else {
		for _, entry := range base.Snapshots {
			if next.snapshot(entry.ID) == nil {
				add("remove-snapshots", object{"snapshot-ids": []int64{entry.ID}})
			}
		}
	}
	set, removed := propertyChanges(base.Properties, next.Properties)
	if len(set) > 0 {
		add("set-properties", object{"updates": set})
	}
	if len(removed) > 0 {
		add("remove-properties", object{"removals": removed})
	}
	return list
}

func propertyChanges(before, after map[string]string) (set map[string]string, removed []string) {
	set = map[string]string{}
	for key, value := range after {
		if old, ok := before[key]; !ok || old != value {
			set[key] = value
		}
	}
	for key := range before {
		if _, ok := after[key]; !ok {
			removed = append(removed, key)
		}
	}
	return set, removed
}
