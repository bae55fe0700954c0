package parquet

import (
	"errors"
	"strings"

	"github.com/weft/weft/host/vec"
)

// usesJulianDates reports whether Spark wrote a column in its old calendar, in which early days have other numbers.
func (f *File) usesJulianDates(l *leaf) bool {
	if l.stored.Kind != vec.Date && l.stored.Kind != vec.Timestamp {
		return false
	}
	version, bySpark := f.Metadata("org.apache.spark.version")
	key, old := "org.apache.spark.legacyDateTime", strings.HasPrefix(version, "2.")
	if l.form == formInt96 {
		key, old = "org.apache.spark.legacyINT96", old || strings.HasPrefix(version, "3.0.")
	}
	_, marked := f.Metadata(key)
	return bySpark && (old || marked)
}

// checkModern refuses the values on which the two calendars differ.
func checkModern(c *vec.Column) error {
	const gregorianStart, year1900 = -141427, -25567 // in days
	first := int64(year1900 * microsPerDay)
	if c.Type.Kind == vec.Date {
		first = gregorianStart
	}
	for row, value := range int64sOf(c) {
		if value < first && !c.IsNull(row) {
			return errors.New("it is in the legacy calendar of Spark, which shifts dates before 1582-10-15 and " +
				"timestamps before 1900; have Spark rewrite the file with the rebase modes set to CORRECTED")
		}
	}
	return nil
}
