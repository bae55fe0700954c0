package plugin

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// undeclaredProperties returns the JSON of the properties that a class takes without declaring them.
func (c *class) undeclaredProperties() (string, error) {
	var names []string
	for _, declared := range c.declared.Properties {
		names = append(names, declared.Name)
	}
	var members plan.Members
	for _, member := range c.node.Properties.Items() {
		if indexFold(names, member.Key) < 0 {
			members = append(members, member)
		}
	}
	if !c.declared.AnyProperties || len(members) == 0 {
		return "", nil
	}
	var problems diag.List
	text := jsonOf(plan.Value{Data: members}, &problems)
	return text, problems.Err()
}

// jsonOf keeps the order of keys, and keeps 1.0 a float, which encoding/json does not.
func jsonOf(v plan.Value, problems *diag.List) string {
	var items []string
	switch data := v.Data.(type) {
	case plan.Members:
		for _, member := range data {
			items = append(items, plainJSON(member.Key)+":"+jsonOf(member, problems))
		}
		return "{" + strings.Join(items, ",") + "}"
	case plan.List:
		for _, item := range data {
			items = append(items, jsonOf(item, problems))
		}
		return "[" + strings.Join(items, ",") + "]"
	case float64:
		if math.IsNaN(data) || math.IsInf(data, 0) {
			problems.Add(v.Errorf("a property that the class does not declare must be a finite number, not %v", data))
		}
		return strconv.FormatFloat(data, 'e', -1, 64)
	case time.Time:
		return plainJSON(data.Format(layoutOf(data)))
	}
	return plainJSON(plainValue(v))
}

func plainJSON(value any) string {
	text, _ := json.Marshal(value) // text, an integer or a boolean
	return string(text)
}

// layoutOf tells TOML's four kinds of time apart, by the zones that its parser gives them.
func layoutOf(t time.Time) string {
	switch t.Location().String() {
	case "date-local":
		return time.DateOnly
	case "time-local":
		return "15:04:05.999999999"
	case "datetime-local":
		return "2006-01-02T15:04:05.999999999"
	}
	return time.RFC3339Nano
}
