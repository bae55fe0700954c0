//go:build integration

package sql_test

import (
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/weft/weft/host/vec"
)

// A form is SQL with holes, each named by the sort of value that fills it: Whole, Number, Text, Boolean, Date, Moment,
// Interval, bYtes, or Any. The holes in lower case take only constants. Forms are parted by " ; " or a line end.
var forms = map[byte]string{
	'W': `({W} + {W}) ; ({W} - {W}) ; ({W} * {W}) ; ({W} % {W}) ; ({W} div {W}) ; ({W} & {W}) ; ({W} ^ {W}) ; (~ {W})
		abs({W}) ; pmod({W}, {W}) ; try_add({W}, {W}) ; try_multiply({W}, {W}) ; round({W}, {k}) ; bround({W}, {k})
		shiftleft({W}, {k}) ; length({T}) ; octet_length({T}) ; ascii({T}) ; instr({T}, {T}) ; locate({T}, {T}, {k})
		levenshtein({T}, {T}) ; year({D}) ; dayofweek({D}) ; weekofyear({D}) ; dayofyear({M}) ; hour({M}) ; second({M})
		datediff({D}, {D}) ; unix_timestamp({M}) ; timestampdiff({u}, {M}, {M}) ; cast({A} AS {w}) ; try_cast({A} AS {w})`,
	'N': `{W} ; ({N} + {N}) ; ({N} - {N}) ; ({N} * {N}) ; ({N} / {N}) ; ({N} % {N}) ; ({N} div {N}) ; (- {N}) ; ({N} + {T})
		abs({N}) ; pmod({N}, {N}) ; ceil({N}) ; floor({N}) ; ceil({N}, {k}) ; floor({N}, {k}) ; round({N}, {k}) ; bround({N}, {k})
		sign({N}) ; sqrt({N}) ; nanvl({N}, {N}) ; try_divide({N}, {N}) ; try_subtract({N}, {N}) ; try_multiply({N}, {N})
		months_between({M}, {M}) ; extract(second FROM {M}) ; cast({A} AS {n}) ; try_cast({A} AS {n}) ; coalesce({N}, {T})`,
	'T': `upper({T}) ; lower({T}) ; initcap({T}) ; trim({T}) ; trim(BOTH {T} FROM {T}) ; reverse({T}) ; soundex({T}) ; ({T} || {A})
		concat_ws({T}, {T}, {T}) ; substr({T}, {k}, {k}) ; left({T}, {k}) ; right({T}, {k}) ; lpad({T}, {k}, {T}) ; rpad({T}, {k})
		repeat({T}, {k}) ; replace({T}, {T}, {T}) ; translate({T}, {T}, {T}) ; split_part({T}, {T}, {k}) ; hex({W}) ; hex({Y})
		substring_index({T}, {T}, {k}) ; base64({Y}) ; url_encode({T}) ; regexp_replace({T}, {r}, '<$0>') ; chr({W})
		regexp_extract({T}, {r}, 0) ; format_number({N}, {k}) ; date_format({M}, {p}) ; conv({T}, 16, 10) ; cast({A} AS string)`,
	'B': `({N} < {N}) ; ({N} = {N}) ; ({N} <=> {N}) ; ({T} >= {T}) ; ({D} < {M}) ; ({M} = {M}) ; ({A} = {A}) ; ({I} < {I})
		({N} IN ({N}, {N})) ; ({N} BETWEEN {N} AND {N}) ; ({B} AND {B}) ; ({B} OR {B}) ; (NOT {B}) ; ({A} IS NULL) ; isnan({N})
		({T} RLIKE {r}) ; ({T} LIKE '%a_%') ; contains({T}, {T}) ; startswith({T}, {T}) ; try_cast({A} AS boolean)`,
	'D': `date_add({D}, {k}) ; add_months({D}, {k}) ; last_day({D}) ; next_day({D}, 'tue') ; trunc({D}, '{u}') ; to_date({M})
		make_date(2024, {k}, {k}) ; ({D} - {k}) ; try_cast({T} AS date)`,
	'M': `({M} + {I}) ; ({M} - {I}) ; ({D} + {I}) ; date_trunc('{u}', {M}) ; timestampadd({u}, {k}, {M}) ; cast({D} AS timestamp)
		from_utc_timestamp({M}, {z}) ; to_utc_timestamp({M}, {z}) ; cast({M} AS timestamp_ntz) ; try_cast({T} AS timestamp)`,
	'I': `({M} - {M}) ; ({D} - {D}) ; ({I} + {I}) ; ({I} * {k}) ; ({I} / {k}) ; (- {I})`,
	'Y': `cast({T} AS binary) ; encode({T}, 'utf-8') ; unhex({T}) ; substr({Y}, {k}) ; concat({Y}, {Y})`,
}

// choices give a value of the sort of their holes {S}.
const choices = `if({B}, {S}, {S}) ; coalesce({S}, {S}) ; nullif({S}, {S}) ; greatest({S}, {S}) ; least({S}, {S})
	CASE WHEN {B} THEN {S} END ; nvl2({A}, {S}, {S})`

var constants = map[byte]string{
	'W': `0 ; 1 ; -1 ; 7 ; 127Y ; -128Y ; 32767S ; 2147483647 ; -2147483648 ; 9223372036854775807L ; 1000L ; cast(NULL AS int)`,
	'N': `0.0 ; 2.5 ; -0.005 ; 99999.99999 ; 12345678901234567890.123456789 ; 99999999999999999999999999999999999999BD ; 0.1F
		2.5D ; -0.0D ; 1e300 ; 1e-7 ; double('NaN') ; double('-inf') ; 16777216F ; 3 ; -15L`,
	'T': `'' ; ' ' ; 'a' ; 'a,b,,c' ; ' 12 ' ; '-1.5e1' ; 'true' ; 'Straße é' ; '東京' ; '2024-02-29' ; '2024-03-10 02:30:00' ; cast(NULL AS string)`,
	'B': `true ; false ; cast(NULL AS boolean)`,
	'D': `DATE '2024-02-29' ; DATE '1969-12-31' ; DATE '2021-01-03' ; DATE '1900-01-31' ; DATE '2024-03-10'`,
	'M': `TIMESTAMP '2024-03-10 01:59:59.999999' ; TIMESTAMP '2024-11-03 01:30:00' ; TIMESTAMP '1969-12-31 23:59:59.5'
		TIMESTAMP_NTZ '2024-03-10 02:30:00' ; TIMESTAMP_NTZ '2000-01-31 00:00:00'`,
	'I': `INTERVAL 1 DAY ; INTERVAL -90 MINUTES ; INTERVAL '1 02:03:04.5' DAY TO SECOND ; INTERVAL 13 MONTHS`,
	'Y': `X'' ; X'41' ; X'C3A9'`,
	'k': `0 ; 1 ; 2 ; 3 ; 12 ; 30 ; -1 ; -2 ; -5`,
	'w': `tinyint ; smallint ; int ; bigint`,
	'n': `float ; double ; decimal(5,2) ; decimal(18,0) ; decimal(38,10)`,
	'u': `YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; HOUR ; SECOND`,
	'r': `'[a-z]+' ; r'\d*' ; r'(?i)\b[A-H]' ; r'(.)\1' ; '^.|.$' ; r'(?<=\s)\S'`,
	'p': `'yyyy-MM-dd HH:mm:ss.SSS XXX' ; 'EEE d MMM yy h a' ; 'D Q'`,
	'z': `'Asia/Kolkata' ; 'Europe/London' ; '-03:30'`,
}

var (
	hole      = regexp.MustCompile(`\{[A-Za-z]\}`)
	separator = regexp.MustCompile(` ; |\n\s*`)
)

// generator makes random expressions over the columns of an input.
type generator struct {
	random *rand.Rand
	schema vec.Schema
}

func (g generator) pick(list string) string {
	items := separator.Split(list, -1)
	return items[g.random.IntN(len(items))]
}

// next returns an expression. Bytes appear only inside it, since Spark's answers come as valid text.
func (g generator) next() string { return g.expression('A', 1+g.random.IntN(3)) }

func (g generator) expression(sort byte, depth int) string {
	if sort == 'A' {
		const sorts = "WWNNNTTTBDMMI"
		sort = sorts[g.random.IntN(len(sorts))]
	}
	form, isComputed := forms[sort]
	if !isComputed || depth <= 0 {
		return g.leaf(sort)
	}
	if g.random.IntN(7) == 0 {
		form = strings.ReplaceAll(choices, "{S}", "{"+string(sort)+"}")
	}
	return hole.ReplaceAllStringFunc(g.pick(form), func(h string) string {
		return g.expression(h[1], depth-1-g.random.IntN(2))
	})
}

func (g generator) leaf(sort byte) string {
	var columns []string
	for _, field := range g.schema {
		if sortOf(field.Type) == sort || (sort == 'N' && field.Type.IsInteger()) {
			columns = append(columns, "`"+field.Name+"`")
		}
	}
	if len(columns) > 0 && g.random.IntN(3) > 0 {
		return columns[g.random.IntN(len(columns))]
	}
	return g.pick(constants[sort])
}

func sortOf(t vec.Type) byte {
	switch {
	case t.IsInteger():
		return 'W'
	case t.IsNumeric():
		return 'N'
	}
	return map[vec.Kind]byte{vec.String: 'T', vec.Bool: 'B', vec.Date: 'D', vec.Timestamp: 'M', vec.TimestampNTZ: 'M', vec.Binary: 'Y'}[t.Kind]
}
