package audit

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
)

func TestFieldsAreAsWrittenWithoutSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb = '1'\nc = ''\nd = 1.50\ne = 2026-01-31\nf = {}":                        `a=1 b="1" c="" d=1.50 e=2026-01-31 f={}`,
		"'a.b'.c = ['x', 2]\nd = [{ e = 'f' }]":                                           `"a.b".c=["x", 2] d[0].e=f`,
		"subscribers = [{ slack = 'https://h/T0' }, { slack = '${env:HOOK}' }]":           "subscribers[0].slack=*** subscribers[1].slack=${env:HOOK}",
		"password = 1234\nsecrets = { a = 'b' }\ncloud_credentials = 'ambient'":           "password=*** secrets.a=*** cloud_credentials=ambient",
		"a = 'pg://me:p@ss@db/x?sig=abc&n=1'\nb = 'pg://me:${env:P}@db'":                  "a=pg://me:***@db/x?sig=***&n=1 b=pg://me:${env:P}@db",
		"a = ['https://hooks.example.com/services/T0']":                                   `a=["https://hooks.example.com/***"]`,
		"params = { a = 'one', b = '${a}', c = 'two' }\nconfig.s3_session_token = '${b}'": "params.a=*** params.b=${a} params.c=two config.s3_session_token=${b}",
		"nodes.token = { type = 'filter', rename = { token = 'word' } }":                  "nodes.token.type=filter nodes.token.rename.token=word",
	} {
		document, err := config.Parse("p.toml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, field := range FieldsOf(document) {
			got = append(got, field.Name+"="+field.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, strings.Join(got, " "), want)
		}
	}
}

func TestAChangeIsRecordedOnce(t *testing.T) {
	root, value := t.TempDir(), "first"
	files := Files{Kind: Pipeline, Read: func(key string, _ State) State { return StateOf(key, "", map[string]string{"a": value}) }}
	trail := func(workspace string) Trail {
		c := catalog.Open(root, "")
		t.Cleanup(c.Close)
		return Trail{Catalog: c, Hide: strings.TrimSpace, Copy: workspace}
	}
	notice := func(workspace string) {
		if err := trail(workspace).Notice(WithActor(t.Context(), "reader"), files, []string{"p"}); err != nil {
			t.Error(err)
		}
	}
	var readers sync.WaitGroup
	for range 6 {
		readers.Go(func() { notice("here") })
	}
	readers.Wait()
	value = "edited"
	for _, failure := range []error{errors.ErrUnsupported, nil} {
		err := trail("here").Alter(WithActor(t.Context(), "writer"), files, "p", func(State) (State, error) {
			if failure == nil {
				value = "saved"
			}
			return files.Read("p", State{}), failure
		})
		if !errors.Is(err, failure) {
			t.Fatal(err)
		}
	}
	notice("here")
	value = ""
	notice("a copy that never had the file")
	value = "saved"
	notice("here")
	entries, err := trail("here").Catalog.AuditEntries(t.Context(), catalog.AuditFilter{})
	var got []string
	for _, e := range entries {
		got = append(got, e.Actor+map[bool]string{true: " noticed ", false: " made "}[e.Noticed]+e.Old+">"+e.New)
	}
	if want := []string{"writer made edited>saved", "writer noticed first>edited", "reader noticed >first"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
