package sparksql

import (
	"strconv"

	"github.com/weft/weft/host/expr"
)

// Session returns the Spark settings that printed SQL relies on. Most are Spark's defaults, which a cluster may change.
func Session(settings expr.Settings) map[string]string {
	const rules = "org.apache.spark.sql.catalyst.optimizer."
	session := map[string]string{
		"spark.sql.ansi.enabled":              strconv.FormatBool(settings.ANSI),
		"spark.sql.session.timeZone":          settings.Zone.String(),
		"spark.sql.timestampType":             "TIMESTAMP_LTZ",
		"spark.sql.mapKeyDedupPolicy":         "EXCEPTION",
		"spark.sql.legacy.timeParserPolicy":   "CORRECTED",
		"spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
		// Spark would copy a condition to the other side of a join, where it may fail on rows that it was never meant for.
		"spark.sql.constraintPropagation.enabled": "false",
		// The rows of a branch are counted even if a join has no use for them, and a union keeps its inputs in turn.
		"spark.sql.adaptive.optimizer.excludedRules": "org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation",
		"spark.sql.unionOutputPartitioning":          "false",
		// The second rule takes lower(upper('ß')) for 'ß', and the third moves overflows.
		"spark.sql.optimizer.excludedRules": rules + "PropagateEmptyRelation," + rules + "SimplifyCaseConversionExpressions," +
			rules + "ReorderAssociativeOperator",
	}
	for _, name := range []string{
		"chunkBase64String.enabled", "decimalOperations.allowPrecisionLoss", "icu.caseMappings.enabled",
		"groupByOrdinal", "json.enablePartialResults", "jsonGenerator.ignoreNullFields", "legacy.sizeOfNull",
	} {
		session["spark.sql."+name] = "true"
	}
	for _, name := range []string{
		"ansi.doubleQuotedIdentifiers", "ansi.enforceReservedKeywords", "caseSensitive", "function.concatBinaryAsString",
		"function.eltOutputAsString", "parser.escapedStringLiterals", "parser.quotedRegexColumnNames", "variable.substitute",
		"legacy.allowNegativeScaleOfDecimal", "legacy.castComplexTypesToString.enabled", "legacy.codingErrorAction",
		"legacy.createEmptyCollectionUsingStringType", "legacy.interval.enabled", "legacy.javaCharsets",
		"legacy.negativeIndexInArrayInsert", "legacy.statisticalAggregate",
		"optimizer.enableCsvExpressionOptimization", "optimizer.enableJsonExpressionOptimization",
	} {
		session["spark.sql."+name] = "false"
	}
	return session
}
