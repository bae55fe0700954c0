package format

import "context"

// Divisible is a Dataset that several machines can read between them. Any other is read whole, by one.
type Divisible interface {
	Dataset
	// Divide cuts the rows of a request into parts, in order, and may leave out rows as a scan may. Size says how many
	// stored bytes a part should have, of so many in all. What the parts rely on, such as a snapshot, lasts as long as ctx.
	Divide(ctx context.Context, request Request, size func(total int64) int64) (parts [][]byte, err error)
	// Part returns the rows of a part, to be scanned with the same columns and filters. The part may come from another
	// process, in which the same build of weft made the same dataset. An empty part is all the rows.
	Part(ctx context.Context, part []byte) (Dataset, error)
}
