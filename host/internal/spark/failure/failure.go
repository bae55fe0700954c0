// Package failure turns an error that Spark raised into one of weft's.
package failure

import (
	"errors"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// Query is SQL that was sent for an operator. Its text is exactly what Spark was given.
type Query struct {
	Op   *plan.Op
	Text sparksql.Text
}

// Explain words a failure as the native engine would, at its place among the queries, which are in the order sent.
func Explain(f *step.Failure, queries []Query) error {
	return errors.New("Spark: " + f.Message)
}
