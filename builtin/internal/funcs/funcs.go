// Package funcs lists the built-in functions. Each family is a package under it.
package funcs

import (
	"slices"

	"github.com/weft/weft/builtin/internal/funcs/aggregates"
	"github.com/weft/weft/builtin/internal/funcs/arrays"
	"github.com/weft/weft/builtin/internal/funcs/casts"
	"github.com/weft/weft/builtin/internal/funcs/conditionals"
	"github.com/weft/weft/builtin/internal/funcs/datetimes"
	"github.com/weft/weft/builtin/internal/funcs/formats"
	"github.com/weft/weft/builtin/internal/funcs/hashes"
	"github.com/weft/weft/builtin/internal/funcs/jsons"
	"github.com/weft/weft/builtin/internal/funcs/lambdas"
	"github.com/weft/weft/builtin/internal/funcs/maps"
	"github.com/weft/weft/builtin/internal/funcs/maths"
	"github.com/weft/weft/builtin/internal/funcs/misc"
	"github.com/weft/weft/builtin/internal/funcs/operators"
	"github.com/weft/weft/builtin/internal/funcs/regexes"
	"github.com/weft/weft/builtin/internal/funcs/texts"
	"github.com/weft/weft/builtin/internal/funcs/windows"
	"github.com/weft/weft/host/expr"
)

// All returns every function and operator.
func All() []expr.Function {
	return slices.Concat(
		maths.Functions(),
		conditionals.Functions(),
		operators.Functions(),
		casts.Functions(),
		datetimes.Functions(),
		aggregates.Functions(),
		windows.Functions(),
		texts.Functions(),
		formats.Functions(),
		jsons.Functions(),
		hashes.Functions(),
		misc.Functions(),
		regexes.Functions(),
		arrays.Functions(),
		maps.Functions(),
		lambdas.Functions(),
	)
}
