package sparksql

import (
	"strings"
	"sync"
)

// exactScalars are the calls that Spark computes as weft does, by the names that binding leaves.
var exactScalars = sync.OnceValue(func() map[string]bool {
	return setOf(`
		+ - * / % div pmod abs negative try_add try_subtract try_multiply try_divide try_mod
		& | ^ ~ << >> >>> bit_count bit_get
		= != < <= > >= <=> and or not in isnan isnull isnotnull
		case if coalesce nvl nanvl nullif greatest least raise_error cast try_cast

		. [] array array_append array_compact array_contains array_distinct array_except array_insert array_intersect
		array_join array_max array_min array_position array_prepend array_remove array_repeat array_size array_union
		arrays_overlap arrays_zip element_at flatten get sequence size slice sort_array try_element_at
		aggregate array_sort exists filter forall map_filter map_zip_with transform transform_keys transform_values zip_with
		map map_concat map_contains_key map_entries map_from_arrays map_from_entries map_keys map_values named_struct

		add_months convert_timezone date_add date_format date_from_unix_date date_part date_sub date_trunc datediff dayname
		dayofmonth dayofweek dayofyear extract from_unixtime from_utc_timestamp hour last_day make_date make_dt_interval
		make_interval make_timestamp make_timestamp_ltz make_timestamp_ntz make_ym_interval minute month monthname
		months_between next_day quarter second timestamp_micros timestamp_millis timestamp_seconds timestampadd timestampdiff
		to_date to_timestamp to_timestamp_ntz to_unix_timestamp to_utc_timestamp trunc try_make_interval try_make_timestamp
		try_make_timestamp_ltz try_make_timestamp_ntz try_to_date try_to_timestamp unix_date unix_micros unix_millis
		unix_seconds unix_timestamp weekday weekofyear year

		crc32 hash md5 sha1 sha2 xxhash64
		from_csv from_json get_json_object json_array_length json_object_keys to_csv to_json

		acosh asinh atanh bin bround ceil conv degrees exp expm1 factorial floor
		ln log log10 log1p log2 pow radians rint round sign sqrt width_bucket

		like regexp_count regexp_extract regexp_extract_all regexp_instr regexp_replace regexp_substr rlike split str_to_map

		ascii base64 bit_length btrim chr concat concat_ws contains decode elt encode endswith find_in_set hex initcap instr
		is_valid_utf8 left length levenshtein locate lower lpad ltrim luhn_check make_valid_utf8 mask octet_length overlay
		parse_url quote repeat replace reverse right rpad rtrim soundex space split_part startswith substring substring_index
		to_binary to_char to_number translate trim try_parse_url try_to_binary try_to_number try_url_decode
		try_validate_utf8 unbase64 unhex upper url_decode url_encode validate_utf8

		struct pivot_position pivot_spread pivot_cell`)
})

// exactOverRows are the aggregates and window functions.
var exactOverRows = sync.OnceValue(func() map[string]bool {
	return setOf(`
		any_value avg bit_and bit_or bit_xor bool_and bool_or collect_list collect_set count count_if covar_pop covar_samp
		first last max max_by median min min_by percentile stddev_pop stddev_samp sum try_avg try_sum var_pop var_samp
		cume_dist dense_rank lag lead nth_value ntile percent_rank rank row_number`)
})

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}
