package iceberg

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func identityFields(spec *ice.PartitionSpec) []ice.PartitionField {
	var fields []ice.PartitionField
	for _, field := range spec.Fields() {
		if _, ok := field.Transform.(ice.IdentityTransform); ok {
			fields = append(fields, field)
		}
	}
	return fields
}

func identitySources(spec *ice.PartitionSpec) []int {
	var ids []int
	for _, field := range identityFields(spec) {
		ids = append(ids, field.SourceID())
	}
	return ids
}

// hasTransforms reports whether a spec has a field other than identity and void.
func hasTransforms(spec *ice.PartitionSpec) bool {
	for _, field := range spec.Fields() {
		switch field.Transform.(type) {
		case ice.IdentityTransform, ice.VoidTransform:
		default:
			return true
		}
	}
	return false
}

// hasTwoDecimalPartitions is checkPartitions for another writer's spec.
func (s *snapshot) hasTwoDecimalPartitions() bool {
	types := map[string]bool{}
	for _, field := range s.spec.Fields() {
		if i := s.position(field.SourceID()); i >= 0 {
			if t, ok := field.Transform.ResultType(s.fields[i].Type).(ice.DecimalType); ok {
				types[t.String()] = true
			}
		}
	}
	return len(types) > 1
}

// checkPartitions refuses what iceberg-go cannot write a manifest for: it gives all decimals one Avro name.
func checkPartitions(definition table.Definition) error {
	var first vec.Field
	for _, column := range definition.Schema {
		if column.Type.Kind != vec.Decimal || !slices.Contains(definition.PartitionBy, column.Name) {
			continue
		}
		if first.Name != "" && !first.Type.Equal(column.Type) {
			return &format.OptionError{Key: "partition_by", Err: fmt.Errorf(
				"weft cannot partition an Iceberg table by two types of decimal (%q and %q); cast them to one", first.Name, column.Name)}
		}
		first = column
	}
	return nil
}

// bucketing stands before the bucket in a file's name, so that the number counts only while rows are dealt in the same way.
func bucketing(d table.Definition) string {
	text := fmt.Sprint(d.Buckets)
	for _, name := range d.BucketBy {
		if i := d.Schema.Index(name); i >= 0 {
			text += fmt.Sprintf(" %q %s", name, d.Schema[i].Type)
		}
	}
	return fmt.Sprintf("-b%08x_", crc32.ChecksumIEEE([]byte(text)))
}

// withAvroNames renames the fields whose names Avro forbids. Readers find them by id.
func withAvroNames(spec *ice.PartitionSpec) ice.PartitionSpec {
	allowed := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	fields := []ice.PartitionField{}
	for _, field := range spec.Fields() {
		if !allowed.MatchString(field.Name) {
			field.Name = fmt.Sprintf("_field_%d", field.FieldID)
		}
		fields = append(fields, field)
	}
	return ice.NewPartitionSpecID(spec.ID(), fields...)
}

// partitionKey is equal for files of one partition under one spec.
func partitionKey(file ice.DataFile) string {
	key := fmt.Sprint(file.SpecID())
	values := map[int]string{}
	for id, value := range file.Partition() {
		// A column may have been widened between the writing of two files.
		if narrow, ok := value.(float32); ok {
			value = float64(narrow)
		}
		if value != nil {
			values[id] = fmt.Sprint(value)
		}
	}
	return fmt.Sprintf("%s %#v", key, values)
}
