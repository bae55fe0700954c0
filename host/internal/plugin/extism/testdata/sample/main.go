// Sample is an ordinary Extism plugin, which knows nothing of weft.
package main

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/extism/go-pdk"
)

func main() {}

func answer(text string, err error) int32 {
	if err != nil {
		pdk.SetError(err)
		return 1
	}
	pdk.OutputString(text)
	return 0
}

//go:wasmexport echo
func echo() { pdk.Output(pdk.Input()) }

//go:wasmexport greet
func greet() int32 {
	greeting, found := pdk.GetConfig("greeting")
	if !found {
		greeting = "Hello"
	}
	if pdk.InputString() == "nobody" {
		pdk.Log(pdk.LogWarn, "cannot say "+greeting)
		pdk.SetErrorString("no one to tell " + greeting)
		return 1
	}
	return answer(greeting+", "+pdk.InputString(), nil)
}

//go:wasmexport config
func config() int32 {
	value, _ := pdk.GetConfig(pdk.InputString())
	return answer(value, nil)
}

//go:wasmexport count
func count() int32 {
	pdk.SetVarInt("calls", pdk.GetVarInt("calls")+1)
	return answer(strconv.Itoa(pdk.GetVarInt("calls")), nil)
}

//go:wasmexport words
func words() int32 {
	var row struct{ Text string }
	if err := pdk.InputJSON(&row); err != nil {
		return answer("", err)
	}
	var rows []map[string]any
	for i, word := range strings.Fields(row.Text) {
		rows = append(rows, map[string]any{"position": i, "word": word})
	}
	if err := pdk.OutputJSON(rows); err != nil {
		return answer("", err)
	}
	return 0
}

//go:wasmexport look
func look() int32 {
	switch what, name, _ := strings.Cut(pdk.InputString(), " "); what {
	case "random":
		return answer(rand.Text(), nil)
	case "clock":
		return answer(strconv.FormatInt(time.Now().Unix(), 10), nil)
	case "environment":
		return answer(strings.Join(os.Environ(), " "), nil)
	case "read":
		content, err := os.ReadFile(name)
		return answer(string(content), err)
	case "write":
		return answer("", os.WriteFile(name, nil, 0o600))
	case "get":
		return answer(string(pdk.NewHTTPRequest(pdk.MethodGet, name).Send().Body()), nil)
	case "sleep":
		time.Sleep(time.Hour)
	case "hoard":
		for held := [][]byte{}; ; {
			held = append(held, make([]byte, 8<<20))
		}
	}
	panic("lost")
}
