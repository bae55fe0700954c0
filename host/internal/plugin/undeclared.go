package plugin

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// Configurable is a Module whose classes also take properties that they do not declare. Each comes as one text, under
// its key as written: a string as it is, and any other value as JSON.
type Configurable interface{ TakesAnyProperty() }

func undeclaredValue(member plan.Value) (abi.Value, error) {
	value := abi.Value{Name: member.Key, Texts: []string{member.String()}}
	if _, isText := member.Data.(diag.Text); isText {
		return value, nil
	}
	text, err := jsonValue(member).MarshalJSON()
	if err != nil {
		return value, member.Errorf("property %q holds a date, a time or a number that JSON lacks: write it as a string", member.Key)
	}
	value.Texts[0] = string(text)
	return value, nil
}

type jsonValue plan.Value

func (v jsonValue) MarshalJSON() ([]byte, error) {
	switch data := v.Data.(type) {
	case diag.Text:
		return json.Marshal(data.Value)
	case time.Time:
		return nil, errors.ErrUnsupported
	case plan.List:
		items := make([]jsonValue, len(data))
		for i, item := range data {
			items[i] = jsonValue(item)
		}
		return json.Marshal(items)
	case plan.Members:
		members := map[string]jsonValue{}
		for _, member := range data {
			members[member.Key] = jsonValue(member)
		}
		return json.Marshal(members)
	}
	return json.Marshal(v.Data)
}
