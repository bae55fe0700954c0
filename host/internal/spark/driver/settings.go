package driver

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	loopback = "127.0.0.1"
	// sparkRedaction is what Spark hides by default, in its pages and event logs.
	sparkRedaction = `(?i)secret|password|token|access[.]?key`
)

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

func (s *Session) name() string { return s.options.Hide(cmp.Or(s.options.Name, "weft")) }

// submitSettings are those with which spark-submit starts.
func (s *Session) submitSettings() map[string]string {
	cluster := s.options.Cluster
	all := map[string]string{
		"spark.app.name": s.name(), "spark.log.level": "WARN", "spark.ui.showConsoleProgress": "false",
		"spark.sql.catalogImplementation": "in-memory",
	}
	if cluster.Python != "" {
		all["spark.pyspark.driver.python"] = cluster.Python
	}
	if cluster.Local() {
		all["spark.driver.host"], all["spark.driver.bindAddress"], all["spark.ui.enabled"] = loopback, loopback, "false"
		all["spark.sql.shuffle.partitions"] = strconv.Itoa(4 * runtime.NumCPU())
		if cluster.Python != "" {
			all["spark.pyspark.python"] = cluster.Python
		}
	}
	all = merged(all, cluster.Settings, map[string]string{"spark.master": cluster.Master, "spark.submit.deployMode": "client"})
	var secret []string
	for _, key := range slices.Sorted(maps.Keys(cluster.Settings)) {
		if value := cluster.Settings[key]; s.options.Hide(value) != value {
			secret = append(secret, regexp.QuoteMeta(key))
		}
	}
	if len(secret) > 0 {
		all["spark.redaction.regex"] = cmp.Or(all["spark.redaction.regex"], sparkRedaction) + "|" + strings.Join(secret, "|")
	}
	return all
}

// properties prints settings as a Java properties file.
func properties(settings map[string]string) string {
	var out strings.Builder
	escape := func(text string) {
		for _, unit := range utf16.Encode([]rune(text)) {
			if unit <= ' ' || unit > '~' || strings.ContainsRune(`\=:#!`, rune(unit)) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			} else {
				out.WriteRune(rune(unit))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		escape(key)
		out.WriteByte('=')
		escape(settings[key])
		out.WriteByte('\n')
	}
	return out.String()
}
