package plugin

import (
	"math"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

func TestUndeclaredPropertiesKeepTheirTypesAndOrder(t *testing.T) {
	var parsed map[string]any
	if _, err := toml.Decode("day = 2024-02-29", &parsed); err != nil {
		t.Fatal(err)
	}
	var problems diag.List
	got := jsonOf(plan.Value{Data: plan.Members{
		{Key: "Z", Data: plan.List{{Data: int64(1)}, {Data: 1.0}, {Data: true}}},
		{Key: `a"`, Data: plan.Members{{Key: "day", Data: parsed["day"]}, {Key: "text", Data: diag.Text{Value: "é\n"}}}},
	}}, &problems)
	if want := `{"Z":[1,1e+00,true],"a\"":{"day":"2024-02-29","text":"é\n"}}`; got != want || problems.Err() != nil {
		t.Errorf("got %s and %v, want %s", got, problems.Err(), want)
	}
	if jsonOf(plan.Value{Data: math.NaN()}, &problems); problems.Err() == nil {
		t.Error("NaN was accepted, which JSON cannot hold")
	}
}
