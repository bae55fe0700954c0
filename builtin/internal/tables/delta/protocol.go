package delta

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// From these versions on, a protocol lists its features by name.
const (
	featureReader = 3
	featureWriter = 7
)

const timestampNTZFeature = "timestampNtz"

type protocol struct {
	Reader         int64    `json:"minReaderVersion"`
	Writer         int64    `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

func readsFeature(name string) bool {
	switch name {
	case "columnMapping", "deletionVectors", timestampNTZFeature, "v2Checkpoint", "vacuumProtocolCheck",
		"typeWidening", "typeWidening-preview", "variantType", "variantType-preview":
		// A column of variants is refused with the schema.
		return true
	}
	return false
}

// writesFeature includes those that are harmless until a property or a column turns them on.
func writesFeature(name string) bool {
	switch name {
	case "appendOnly", "invariants", "checkConstraints", "generatedColumns", "identityColumns", "allowColumnDefaults",
		"changeDataFeed", "domainMetadata", "inCommitTimestamp":
		return true
	}
	return readsFeature(name)
}

func (p *protocol) readable() error {
	if p.Reader < 1 || p.Reader > featureReader {
		return fmt.Errorf("it needs Delta reader version %d, and weft reads versions 1 to %d", p.Reader, featureReader)
	}
	return supported(p.ReaderFeatures, readsFeature)
}

func (p *protocol) writable() error {
	if p.Writer > featureWriter {
		return fmt.Errorf("it needs Delta writer version %d, and weft writes versions 1 to %d", p.Writer, featureWriter)
	}
	return supported(p.WriterFeatures, writesFeature)
}

func supported(features []string, known func(string) bool) error {
	if unknown := slices.DeleteFunc(slices.Clone(features), known); len(unknown) > 0 {
		return fmt.Errorf("weft does not support its Delta table feature %s", strings.Join(unknown, ", "))
	}
	return nil
}

func (p *protocol) mapsColumns() bool {
	return p.Reader == 2 || slices.Contains(p.ReaderFeatures, "columnMapping")
}

// with returns the protocol with a feature of readers and writers, naming those that its old versions implied.
func (p *protocol) with(feature string) *protocol {
	if slices.Contains(p.ReaderFeatures, feature) {
		return p
	}
	readers, writers := slices.Clone(p.ReaderFeatures), slices.Clone(p.WriterFeatures)
	if p.Reader == 2 {
		readers = []string{"columnMapping"}
	}
	if p.Writer < featureWriter {
		since := [][]string{
			2: {"appendOnly", "invariants"}, 3: {"checkConstraints"}, 4: {"changeDataFeed", "generatedColumns"},
			5: {"columnMapping"}, 6: {"identityColumns"},
		}
		writers = slices.Concat(since[:max(p.Writer, 0)+1]...)
	}
	if !slices.Contains(readers, "columnMapping") {
		writers = slices.DeleteFunc(writers, func(name string) bool { return name == "columnMapping" })
	}
	return &protocol{featureReader, featureWriter, append(readers, feature), append(writers, feature)}
}

func (m *metadata) enabled(property string) bool {
	return strings.EqualFold(m.Configuration[property], "true")
}

// writable says which of a table's properties forbids a change.
func (m *metadata) writable(removing bool) error {
	for _, key := range sortedKeys(m.Configuration) {
		if name, ok := strings.CutPrefix(strings.ToLower(key), "delta.constraints."); ok {
			return fmt.Errorf("weft does not enforce its CHECK constraint %q (checkConstraints)", name)
		}
	}
	switch {
	case m.enabled("delta.enableInCommitTimestamps"):
		return errors.New("weft does not support its Delta table feature inCommitTimestamp")
	case m.Configuration["delta.setTransactionRetentionDuration"] != "":
		return errors.New("its property delta.setTransactionRetentionDuration would let other writers drop weft's record")
	case removing && m.enabled("delta.appendOnly"):
		return errors.New("its property delta.appendOnly forbids changing or removing rows")
	case removing && m.enabled("delta.enableChangeDataFeed"):
		return errors.New("weft only appends to a table with a change data feed (changeDataFeed, delta.enableChangeDataFeed)")
	}
	return nil
}
