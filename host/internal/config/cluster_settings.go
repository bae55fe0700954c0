package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// configure takes Spark's settings from the cluster's table, and the pipeline's over them.
func (c *Cluster) configure(p *Pipeline, table plan.Value) (problems diag.List) {
	written := Settings{}
	for _, member := range flatten("", table) {
		if written[member.Key].IsSet() {
			problems.Add(diag.Errorf(member.KeySpan, "%s is set twice", member.Key))
		}
		written[member.Key] = member
	}
	for key, value := range p.Settings {
		if strings.HasPrefix(key, sparkPrefix) {
			written[key] = value
		}
	}
	needed := sparksql.Session(expr.Settings{ANSI: p.Settings["ansi"].Bool(), Zone: p.Zone})
	c.Settings = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		value, text := written[key], written.Text(key)
		if _, isText := value.Data.(diag.Text); isText && isCredential(key) && len(text) >= fragmentBytes {
			p.Workspace.Secrets.Add(text)
		}
		if want, ok := needed[key]; ok && !strings.EqualFold(want, text) {
			problems.Add(contradiction(value, want))
		} else if err := c.refuse(value, text, p.Workspace.Secrets); err != nil {
			problems.Add(err)
		} else if key != "spark.master" {
			c.Settings[key] = text
		}
	}
	return problems
}

func contradiction(setting plan.Value, want string) error {
	hint := "remove it: the results would differ from the native engine's"
	for _, declared := range settings() {
		if declared.alias == setting.Key {
			hint = "set " + declared.Name + " under [config], which holds for both engines"
		}
	}
	return setting.Errorf("weft needs %s to be %q", setting.Key, want).WithHint(hint)
}

// refuse returns why a setting cannot be given to Spark, if it cannot.
func (c *Cluster) refuse(setting plan.Value, text string, secrets *Redactor) error {
	switch setting.Data.(type) {
	case diag.Text, bool, int64, float64:
	default:
		return setting.Errorf("%s must be a string, a number or a boolean, not %s", setting.Key, describe(setting))
	}
	switch key := setting.Key; {
	case key == "spark.submit.deployMode" && text != "client":
		return setting.Errorf("%s must be \"client\"", key).
			WithHint("the driver runs beside weft; to keep it in the cluster, run weft there or use Spark Connect")
	case key == "spark.master" && text != c.Master, key == "spark.remote", key == "spark.api.mode" && text != "classic":
		return diag.Errorf(setting.KeySpan, "%s would change which Spark is used", key).
			WithHint("set master or remote under [clusters.NAME] in " + WorkspaceFile)
	case strings.HasSuffix(key, "JavaOptions") && secrets.Covers(setting.Span):
		return setting.Errorf("%s cannot hold a secret, since Spark puts it in a command line", key)
	}
	return nil
}

// isCredential reports whether the name of a setting or parameter says that its value is one.
func isCredential(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, ".account.key.") ||
		slices.ContainsFunc([]string{"password", "secret", "token", "secret.key", "authorization"}, func(end string) bool {
			return strings.HasSuffix(name, end)
		})
}
