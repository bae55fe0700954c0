package folder

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/table"
)

const (
	dataSuffix    = ".data"
	tableIDLength = 10
)

func newID() string { return strings.ToLower(rand.Text()) }

// prefix starts the name of every file that weft publishes in the table.
func (h *header) prefix() string { return "part-" + h.Table + "-" }

func (h *header) owns(file string) bool { return strings.HasPrefix(path.Base(file), h.prefix()) }

// suffix ends a file's name. Spark takes the digits after the last underscore for the bucket.
func (t *folder) suffix(d table.Definition, bucket int) string {
	suffix := ".c000" + t.format.Extensions[0]
	if d.Buckets > 0 {
		suffix = fmt.Sprintf("_%05d%s", bucket, suffix)
	}
	if t.format.Untyped {
		// Hadoop takes .snappy for a framing of its own.
		suffix += map[string]string{"gzip": ".gz", "bzip2": ".bz2", "lz4": ".lz4", "snappy": ".sz", "zstd": ".zst"}[strings.ToLower(d.Compression)]
	}
	return suffix
}

// partitionFolder returns a partition's folders, each with a trailing slash. It refuses a value that they would not
// give back.
func (t *folder) partitionFolder(d table.Definition, partition []any) (string, error) {
	if len(partition) != len(d.PartitionBy) {
		return "", fmt.Errorf("a file of %s needs %d partition values, and has %d", t.place.Name, len(d.PartitionBy), len(partition))
	}
	var folders strings.Builder
	for i, name := range d.PartitionBy {
		folder := datafile.Escape(name) + "="
		if partition[i] == nil {
			folders.WriteString(folder + datafile.NullPartition + "/")
			continue
		}
		columnType, _ := typeOf(d, name)
		text := datafile.PartitionText(columnType, partition[i], t.place.Settings.Zone)
		escaped := datafile.Escape(text)
		if strings.EqualFold(text, "null") { // DuckDB would take it for NULL
			escaped = fmt.Sprintf("%%%02X%s", text[0], text[1:])
		}
		var reason string
		switch back, err := datafile.ParsePartition(columnType, text, t.place.Settings.Zone); {
		case text == "" || text == datafile.NullPartition:
			reason = "other programs would read it as NULL"
		case len(folder)+len(escaped) > datafile.MaxFolderBytes:
			reason = fmt.Sprintf("its folder's name would be longer than the limit of %d bytes", datafile.MaxFolderBytes)
		case !utf8.ValidString(text):
			reason = "it is not valid UTF-8"
		case err != nil || back != partition[i]:
			reason = "its folder's name would be read as another value"
		default:
			folders.WriteString(folder + escaped + "/")
			continue
		}
		shown := cmp.Or(map[string]string{"": "the empty string"}[text], textfile.Quote([]byte(text)))
		return "", fmt.Errorf("the partition column %q of the %s table %s cannot hold %s: %s", name, t.format.Name, t.place.Name, shown, reason)
	}
	return folders.String(), nil
}
