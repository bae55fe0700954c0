package parts

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// openingBytes is what opening a file is taken to cost, so that very many small ones are shared out too.
const openingBytes = 256 << 10

// Piece is one of a dataset's files, or a part of it.
type Piece struct {
	// File is its position among the dataset's, and Name proves that it is the one meant.
	File int
	Name string
	Size int64
	Part []byte
}

// Pack makes parts of whole files: small ones go together, and large ones are divided, several at once. Each part
// decodes as a []Piece.
func Pack(ctx context.Context, files []Piece, size func(int64) int64, workers int,
	divide func(ctx context.Context, file int, size func(int64) int64) ([][]byte, error),
) ([][]byte, error) {
	var total int64
	for _, file := range files {
		total += file.Size + openingBytes
	}
	each := Even(total, size(total))
	within := make([][][]byte, len(files))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(workers, 1))
	for i, file := range files {
		if within[i] = Whole(); file.Size > each+each/2 {
			group.Go(func() (err error) {
				within[i], err = divide(groupCtx, file.File, func(int64) int64 { return each })
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var packs [][]Piece
	var held int64
	for i, file := range files {
		for nth, part := range within[i] {
			weight := file.Size/int64(len(within[i])) + openingBytes
			if len(packs) == 0 || nth > 0 || held+weight/2 > each {
				packs, held = append(packs, nil), 0
			}
			file.Part, held = part, held+weight
			packs[len(packs)-1] = append(packs[len(packs)-1], file)
		}
	}
	return encodeAll(packs)
}

func encodeAll(packs [][]Piece) (parts [][]byte, err error) {
	parts = make([][]byte, len(packs))
	for i := 0; i < len(packs) && err == nil; i++ {
		parts[i], err = Encode(packs[i])
	}
	return parts, err
}

// Unpack returns the pieces of a part of a dataset that has so many files, with these names.
func Unpack(part []byte, files int, name func(file int) string) ([]Piece, error) {
	pieces, err := Decode[[]Piece](part)
	if err != nil || slices.ContainsFunc(pieces, func(p Piece) bool { return p.File < 0 || p.File >= files || name(p.File) != p.Name }) {
		return nil, ErrForeign
	}
	return pieces, nil
}
