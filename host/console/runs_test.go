package console

import (
	"strings"
	"testing"
	"time"
)

// runToEnd starts a run through the API, and follows it.
func (f *fixture) runToEnd(body map[string]any) (run runJSON) {
	f.t.Helper()
	f.call(f.admin, "POST", "/runs", body).want(202).into(&run)
	for deadline := time.Now().Add(time.Minute); run.CanCancel && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		f.call(f.admin, "GET", "/runs/"+run.ID, nil).want(200).into(&run)
	}
	return run
}

func TestRunsAreStartedListedAndExplained(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, strings.Replace(ordersText, "type = \"filter\"\ninput = \"orders\"\nwhere = \"amount > 100\"",
		"type = \"expect\"\ninput = \"orders\"\nrules = { large = \"amount > ${least}\" }\non_fail = \"quarantine\"\n[params]\nleast = 100", 1))
	first := f.runToEnd(map[string]any{"file": ordersFile})
	second := f.runToEnd(map[string]any{"file": ordersFile, "params": map[string]string{"least": "200"}})
	people := f.run(peopleFile).RunID
	if second.Status != "succeeded" || second.File != ordersFile || second.Actor != "console" || second.Attempt != 1 || second.Nodes[1].RowsQuarantined != 2 {
		t.Errorf("got %+v", second)
	}
	for id, want := range map[string]int{first.ID: 1, second.ID: 2, people: 0} {
		var rows rowsJSON
		if f.call(f.admin, "GET", "/runs/"+id+"/quarantine", nil).want(200).into(&rows); len(rows.Rows) != want {
			t.Errorf("got %d rows, want %d", len(rows.Rows), want)
		}
	}
	for query, want := range map[string]string{
		"limit=1": people, "tag=finance&limit=1": second.ID, "domain=hr": people, "status=failed": "", "file=" + peopleFile: people, "before=" + second.ID: first.ID,
	} {
		var answer struct{ Runs []runJSON }
		f.call(f.admin, "GET", "/runs?"+query, nil).want(200).into(&answer)
		if len(answer.Runs) != min(len(want), 1) || (want != "" && answer.Runs[0].ID != want) {
			t.Errorf("%s: got %+v", query, answer.Runs)
		}
	}
	var log struct{ Entries []logEntryJSON }
	if f.call(f.admin, "GET", "/runs/"+first.ID+"/log?after=1", nil).want(200).into(&log); log.Entries[0].Number != 2 || log.Entries[0].Node != "large" {
		t.Errorf("got %+v", log)
	}
	if body := f.call(f.admin, "GET", "/pipelines", nil).want(200).body; !strings.Contains(body, second.ID) || !strings.Contains(body, people) {
		t.Errorf("the last runs are not in %s", body)
	}
	f.call(f.admin, "GET", "/runs/"+first.ID[:30], nil).want(404)
	f.call(f.admin, "GET", "/runs?status=fine", nil).want(400)
	f.call(f.admin, "POST", "/runs/"+first.ID+"/cancel", nil).want(409)
	f.call(f.admin, "POST", "/runs", map[string]any{"file": "../orders.toml"}).want(404)
	f.call(f.admin, "POST", "/runs", map[string]any{"file": ordersFile, "params": map[string]string{"lest": "1"}}).want(422)
	f.write(peopleFile, "cron = \"soon\"\n"+peopleText)
	f.call(f.admin, "POST", "/runs", map[string]any{"file": peopleFile}).want(422)
}
