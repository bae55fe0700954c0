package sparksql

import (
	"strconv"
	"time"

	"github.com/weft/weft/host/expr"
)

// Session returns the Spark settings that printed SQL relies on. Most are Spark's defaults, which a cluster may change.
func Session(settings expr.Settings) map[string]string {
	session := map[string]string{
		"spark.sql.ansi.enabled":              strconv.FormatBool(settings.ANSI),
		"spark.sql.session.timeZone":          zoneID(settings.Zone),
		"spark.sql.timestampType":             "TIMESTAMP_LTZ",
		"spark.sql.mapKeyDedupPolicy":         "EXCEPTION",
		"spark.sql.legacy.timeParserPolicy":   "CORRECTED",
		"spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
	}
	for _, name := range []string{
		"chunkBase64String.enabled", "decimalOperations.allowPrecisionLoss", "icu.caseMappings.enabled",
		"json.enablePartialResults", "jsonGenerator.ignoreNullFields", "legacy.sizeOfNull",
	} {
		session["spark.sql."+name] = "true"
	}
	for _, name := range []string{
		"ansi.doubleQuotedIdentifiers", "ansi.enforceReservedKeywords", "caseSensitive", "function.concatBinaryAsString",
		"function.eltOutputAsString", "parser.escapedStringLiterals", "parser.quotedRegexColumnNames", "variable.substitute",
		"legacy.allowNegativeScaleOfDecimal", "legacy.castComplexTypesToString.enabled", "legacy.codingErrorAction",
		"legacy.createEmptyCollectionUsingStringType", "legacy.interval.enabled", "legacy.javaCharsets",
		"legacy.negativeIndexInArrayInsert", "legacy.statisticalAggregate",
	} {
		session["spark.sql."+name] = "false"
	}
	return session
}

// zoneID names a zone as Java does.
func zoneID(zone *time.Location) string {
	if zone == nil || zone == time.UTC {
		return "UTC"
	}
	if _, known := expr.LoadZone(zone.String()); known {
		return zone.String()
	}
	return time.Unix(0, 0).In(zone).Format("-07:00:00")
}
