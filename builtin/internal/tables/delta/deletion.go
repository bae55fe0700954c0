package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/table"
)

const (
	bitmapMagic    = 1681511377
	maxDeletedRows = 1 << 28
	z85Digits      = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	z85UUIDLength  = 20
)

// deletionVector says where the positions of a file's deleted rows are kept.
type deletionVector struct {
	StorageType  string `json:"storageType"`
	PathOrInline string `json:"pathOrInlineDv"`
	Offset       *int64 `json:"offset,omitempty"`
	Size         int64  `json:"sizeInBytes"`
	Cardinality  int64  `json:"cardinality"`
}

func (d *deletionVector) id() string {
	switch {
	case d == nil:
		return ""
	case d.Offset == nil:
		return d.StorageType + d.PathOrInline
	}
	return fmt.Sprintf("%s%s@%d", d.StorageType, d.PathOrInline, *d.Offset)
}

// path returns the vector's file, as in table.File, or "" if it has none.
func (d *deletionVector) path() (name string, err error) {
	switch {
	case d == nil || d.StorageType == "i":
		return "", nil
	case d.StorageType == "p":
		name = unescapePath(d.PathOrInline)
	case d.StorageType == "u" && len(d.PathOrInline) >= z85UUIDLength:
		cut := len(d.PathOrInline) - z85UUIDLength
		id, err := decodeZ85(d.PathOrInline[cut:])
		if err != nil {
			return "", err
		}
		name = path.Join(d.PathOrInline[:cut], "deletion_vector_"+uuid.UUID(id).String()+".bin")
	default:
		return "", fmt.Errorf("the storage type %q with the path %q is not Delta's", d.StorageType, d.PathOrInline)
	}
	return name, checkPath(name)
}

func (t *Table) deletes(ctx context.Context, file table.File) (deletes datafile.Deletes, err error) {
	from, _ := file.Own.(origin)
	if from.add == nil || from.add.DeletionVector == nil {
		return deletes, nil
	}
	vector := from.add.DeletionVector
	data, err := t.readVector(ctx, vector)
	if err == nil {
		deletes.Positions, err = decodeBitmap(data, vector.Cardinality)
	}
	if err != nil {
		return deletes, fmt.Errorf("%s: the deletion vector of %s: %w", t.place.Name, file.Path, err)
	}
	return deletes, nil
}

func (t *Table) readVector(ctx context.Context, d *deletionVector) ([]byte, error) {
	name, err := d.path()
	if err != nil {
		return nil, err
	}
	if name == "" {
		return decodeZ85(d.PathOrInline)
	}
	located, err := datafile.Locate(ctx, t.place, name)
	if err != nil {
		return nil, err
	}
	file, err := located.Store.Open(ctx, located.Location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The file starts with its version, and a vector lies between its size and its checksum.
	offset := int64(1)
	if d.Offset != nil {
		offset = *d.Offset
	}
	if d.Size < 0 || d.Size > math.MaxInt32 || offset < 0 || offset > file.Size()-d.Size-8 {
		return nil, fmt.Errorf("%s is too short for %d bytes at %d", located.Name, d.Size, offset)
	}
	framed := make([]byte, d.Size+8)
	if _, err := io.ReadFull(io.NewSectionReader(file, offset, d.Size+8), framed); err != nil {
		return nil, fmt.Errorf("reading %s: %w", located.Name, err)
	}
	data := framed[4 : 4+d.Size]
	if int64(binary.BigEndian.Uint32(framed)) != d.Size || binary.BigEndian.Uint32(framed[4+d.Size:]) != crc32.ChecksumIEEE(data) {
		return nil, fmt.Errorf("%s is damaged: its size or its checksum is wrong", located.Name)
	}
	return data, nil
}

// decodeBitmap reads a 64-bit Roaring bitmap: 32-bit ones, each after the high half of its values.
func decodeBitmap(data []byte, cardinality int64) (positions []int64, err error) {
	// The library panics on a container that is not as its header says, and its Validate refuses some sound ones.
	defer func() {
		if recover() != nil {
			positions, err = nil, errors.New("its bitmap is damaged")
		}
	}()
	if cardinality < 0 || cardinality > maxDeletedRows {
		return nil, fmt.Errorf("it deletes %d rows, and the limit is %d", cardinality, maxDeletedRows)
	}
	if len(data) < 12 || binary.LittleEndian.Uint32(data) != bitmapMagic {
		return nil, errors.New("it is not a portable Roaring bitmap")
	}
	rest := bytes.NewReader(data[12:])
	for range binary.LittleEndian.Uint64(data[4:]) {
		var high int32
		bitmap := roaring.New()
		if err = binary.Read(rest, binary.LittleEndian, &high); err == nil {
			_, err = bitmap.ReadFrom(rest)
		}
		if err != nil {
			return nil, fmt.Errorf("its bitmap is damaged: %w", err)
		}
		if bitmap.GetCardinality() > uint64(cardinality)-uint64(len(positions)) {
			return nil, fmt.Errorf("it has more than the %d rows that the log counts", cardinality)
		}
		for values := bitmap.Iterator(); values.HasNext(); {
			position := int64(high)<<32 | int64(values.Next())
			if position < 0 || len(positions) > 0 && position <= positions[len(positions)-1] {
				return nil, errors.New("its bitmap is damaged: the rows are out of order")
			}
			positions = append(positions, position)
		}
	}
	if int64(len(positions)) != cardinality {
		return nil, fmt.Errorf("it has %d rows, and the log counts %d", len(positions), cardinality)
	}
	return positions, nil
}

func decodeZ85(text string) (data []byte, err error) {
	if len(text)%5 != 0 {
		return nil, errors.New("its Z85 text is cut short")
	}
	for ; text != ""; text = text[5:] {
		var word uint64
		for _, c := range []byte(text[:5]) {
			digit := strings.IndexByte(z85Digits, c)
			if word = word*85 + uint64(digit); digit < 0 || word > math.MaxUint32 {
				return nil, fmt.Errorf("%q is not Z85", text[:5])
			}
		}
		data = binary.BigEndian.AppendUint32(data, uint32(word))
	}
	return data, nil
}
