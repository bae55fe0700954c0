package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// sparkPrefix marks keys that are kept, unchecked, for Spark.
const sparkPrefix = "spark."

// AllowUnsandboxed is the setting by which a domain forbids extensions that run outside the sandbox. It binds
// pipelines, so only the workspace's file may set it.
const AllowUnsandboxed = "allow_unsandboxed_extensions"

// setting declares a key of [config].
type setting struct {
	plan.Option
	alias  string
	secret bool
	// check, if set, judges a value that has the right shape.
	check func(plan.Value) error
}

func settings() []setting {
	return append([]setting{
		{
			Option: plan.Option{Name: "time_zone", Default: "UTC", Summary: "The zone in which timestamps are read and shown."},
			alias:  "spark.sql.session.timeZone",
			check:  func(v plan.Value) error { _, err := ParseZone(v.String()); return err },
		},
		{Option: plan.Option{Name: AllowUnsandboxed, Kind: plan.Flag, Default: true, Summary: "Let Python and native extensions run."}},
		{
			Option: plan.Option{Name: "ansi", Kind: plan.Flag, Default: true, Summary: "Fail on bad casts and overflow."},
			alias:  "spark.sql.ansi.enabled",
		},
		{
			Option: plan.Option{Name: "dt_socket_port_range", Default: "25400 : 25500", Summary: "Ports for extensions."},
			alias:  "dt_scoket_port_range",
			check:  func(v plan.Value) error { _, _, err := ParsePortRange(v.String()); return err },
		},
		{
			Option: plan.Option{Name: "dt_socket_max_tries", Kind: plan.Integer, Default: int64(10), Summary: "Ports to try."},
			check:  positive,
		},
		{Option: plan.Option{
			Name: "dt_scd2_granularity", Default: "second", Choices: plan.Granularities(), Summary: "The default granularity of SCD 2.",
		}},
		{Option: plan.Option{Name: "dt_is_table_case_sensitive", Kind: plan.Flag, Summary: "Keep the letter case of a database target's names."}},
		{Option: plan.Option{
			Name: "dt_case_sensitive_schema_alignment", Kind: plan.Flag, Summary: "Match incoming names to the letter case of such a table's.",
		}},
		{Option: plan.Option{Name: "dt_use_partition_level_merge", Kind: plan.Flag, Summary: "Merge a partition at a time."}},
		{Option: plan.Option{Name: "dt_update_using_natural_keys", Kind: plan.Flag, Summary: "Match rows by natural keys, as weft always does."}},
	}, slices.Concat(cloudSettings(), icebergSettings())...)
}

// SettingOptions are the keys of [config], in each of their spellings. Spark's own are not among them.
func SettingOptions() (options []plan.Option) {
	for _, declared := range settings() {
		if options = append(options, declared.Option); declared.alias != "" {
			other := declared.Option
			other.Name = declared.alias
			options = append(options, other)
		}
	}
	return options
}

func positive(v plan.Value) error {
	if v.Int() < 1 {
		return errors.New("it must be at least 1")
	}
	return nil
}

// ParsePortRange reads "25400 : 25500".
func ParsePortRange(text string) (first, last int, err error) {
	from, to, _ := strings.Cut(text, ":")
	first, firstErr := strconv.Atoi(strings.TrimSpace(from))
	last, lastErr := strconv.Atoi(strings.TrimSpace(to))
	if firstErr != nil || lastErr != nil || first < 1 || last < first || last > 65535 {
		return 0, 0, fmt.Errorf(`%q is not a range of ports such as "25400 : 25500"`, text)
	}
	return first, last, nil
}

// Settings are the keys of [config] in force for a pipeline, defaults included.
type Settings map[string]plan.Value

// DefaultSettings are those of a pipeline that sets none.
func DefaultSettings() Settings {
	s := Settings{}
	for _, declared := range settings() {
		if declared.Default != nil {
			s[declared.Name] = defaultOf(declared.Option, diag.Span{})
		}
	}
	return s
}

// Text returns a key's value as text, or "".
func (s Settings) Text(key string) string {
	switch v := s[key]; v.Data.(type) {
	case bool, int64, float64:
		return fmt.Sprint(v.Data)
	default:
		return v.String()
	}
}

// apply checks the members of a [config] table, and lets them override what is there.
func (s Settings) apply(members plan.Members) (problems diag.List) {
	all, seen := settings(), map[string]bool{}
	for _, member := range members {
		i := slices.IndexFunc(all, func(d setting) bool { return member.Key == d.Name || (d.alias != "" && member.Key == d.alias) })
		var err error
		switch {
		case len(problems) >= MaxErrors:
			return problems
		case i >= 0:
			member, err = all[i].accept(member)
		case !strings.HasPrefix(member.Key, sparkPrefix):
			err = unknownSetting(member, all)
		}
		if err == nil && seen[member.Key] {
			err = diag.Errorf(member.KeySpan, "%s is set twice", member.Key)
		}
		if problems.Add(err); err == nil {
			s[member.Key], seen[member.Key] = member, true
		}
	}
	return problems
}

func (d setting) accept(v plan.Value) (plan.Value, error) {
	var c checker
	v.Key = d.Name
	v, ok := c.option(v, d.Option)
	if ok && d.check != nil {
		if err := d.check(v); err != nil {
			return v, v.Errorf("%s: %w", d.Name, err)
		}
	}
	return v, c.problems.Err()
}

func unknownSetting(member plan.Value, all []setting) error {
	names := make([]string, len(all))
	for i, declared := range all {
		names[i] = declared.Name
	}
	return unknownKey(member, names)
}

// flatten gives a.b = 1 the same meaning as "a.b" = 1.
func flatten(prefix string, table plan.Value) (flat plan.Members) {
	for _, member := range table.Items() {
		member.Key = prefix + member.Key
		if members, ok := member.Data.(plan.Members); ok && len(members) > 0 {
			flat = append(flat, flatten(member.Key+".", member)...)
		} else {
			flat = append(flat, member)
		}
	}
	return flat
}
