package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSearchAndLineageTakeNoPipelineFromOutside(t *testing.T) {
	f, outside := newFixture(t), filepath.Join(t.TempDir(), "p.toml")
	f.check(os.WriteFile(outside, []byte("comment = 'from afar'\n"+strings.Replace(ordersText, "sales.orders", "sales.afar", 1)), 0o600))
	f.link(outside, "pipelines/away.toml")
	f.call(f.admin, "GET", "/search?q=afar", nil).want(200).lacks("afar")
	f.call(f.admin, "GET", "/lineage?table=sales.afar", nil).want(404)
}

func TestWhatHasNoDomainIsFoundOnlyWithARoleInAll(t *testing.T) {
	f := newFixture(t)
	f.write("pipelines/broken.toml", "domain = 'hr'\na = ")
	f.write("pipelines/unsure.toml", "domain = '${missing}'\n[nodes.bonuses]\ntype = 'source'\npath = 'data/people.csv'\n")
	f.write("warehouse/old/wages/_delta_log/00000000000000000000.json", `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"a","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":`+
		`"{\"type\":\"struct\",\"fields\":[{\"name\":\"pay\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}"}}`)
	some, all := f.token(viewer, "default"), f.token(viewer)
	for _, name := range []string{"bonuses", "old.wages"} {
		f.call(all, "GET", "/search?q="+name, nil).want(200).saying(name, "broken.toml")
		f.call(some, "GET", "/search?q="+name, nil).want(200).lacks(name).lacks(".toml")
	}
	f.call(all, "GET", "/lineage?table=old.wages", nil).want(200)
	f.call(some, "GET", "/lineage?table=old.wages", nil).want(404)
}

func TestAServerKeepsItsKeyFromPipelines(t *testing.T) {
	f := newFixture(t)
	for name, safe := range map[string]bool{"key.pem": false, "tls/key.pem": false, ".tls/key.pem": true, "../key.pem": true} {
		options := f.server.options
		options.KeyFile = filepath.Join(f.root, name)
		server, err := New(options)
		if err == nil {
			server.Close()
		}
		if (err == nil) != safe {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAViewerSeesNoWrittenOutCredential(t *testing.T) {
	const top = `# was { slack = "https://chat.example.com/hunter0" }
subscribers = [{ slack = "https://chat.example.com/hunter1" }, { slack = "${hook}" }, { slack = "${env:WEFT_TEST_HOOK}" }]
params = { hook = "https://chat.example.com/${tail}", tail = "hunter2é", least = "100" }
config.s3_secret_access_key = '''
hunter3'''
config.iceberg_catalog = "postgres://me:hunter4@127.0.0.1/db"
`
	f := newFixture(t)
	text := strings.ReplaceAll(top+ordersText, "\n", "\r\n")
	f.write(ordersFile, text)
	var opened struct {
		Text string
		checkedDraft
	}
	f.call(f.token(viewer, "sales"), "GET", "/pipeline?file="+ordersFile, nil).want(200).lacks("hunter").
		saying("${env:WEFT_TEST_HOOK}", `"least":"100"`, `"name":"amount"`).into(&opened)
	if node := opened.Nodes[0]; !strings.HasPrefix(opened.Text[node.From:], "[nodes.orders]") {
		t.Errorf("the node stands at %q", opened.Text[node.From:])
	}
	f.call(f.token(editor, "sales"), "GET", "/pipeline?file="+ordersFile, nil).want(200).into(&opened)
	if opened.Text != text {
		t.Errorf("an editor got %q", opened.Text)
	}
	f.write(ordersFile, top+"a = ")
	f.call(f.token(viewer), "GET", "/pipeline?file="+ordersFile, nil).want(200).lacks("hunter1").saying(`"parsed":false`)
}
