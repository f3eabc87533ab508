package ingest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/spread"
)

// parquetSchemas returns a file's schema as pyarrow has it, with the types that the writer
// left in its metadata. arrow-go cannot read into many of those, so this also sets
// manifest to types that it can, and that are lowered alike, and returns them as layout.
func parquetSchemas(manifest *pqarrow.SchemaManifest, leaves *schema.Schema, pairs metadata.KeyValueMetadata) (served, layout *arrow.Schema, err error) {
	var written []arrow.Field
	kept := arrow.NewMetadata(pairs.Keys(), pairs.Values())
	if text := pairs.FindValue("ARROW:schema"); text != nil {
		encoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "=")) // what is left of bad text fails below
		s, err := arrowipc.DecodeSchema(encoded)
		if err != nil {
			return nil, nil, fmt.Errorf("its Arrow schema: %w", err)
		}
		written, kept = s.Fields(), s.Metadata()
	}
	fields, read := restorer{leaves}.fields(manifest.Fields, written)
	served = arrow.NewSchema(fields, &kept)
	_, err = arrowipc.DecodeSchema(arrowipc.EncodeSchema(served)) // for its checks of names and depth
	return served, arrow.NewSchema(read, nil), err
}

type restorer struct{ leaves *schema.Schema }

func (r restorer) fields(nodes []pqarrow.SchemaField, written []arrow.Field) (served, read []arrow.Field) {
	if len(written) != len(nodes) {
		written = make([]arrow.Field, len(nodes))
	}
	for i := range nodes {
		served, read = append(served, r.field(&nodes[i], written[i])), append(read, *nodes[i].Field)
	}
	return served, read
}

// field restores one field. written is zero if the writer left nothing about it.
func (r restorer) field(node *pqarrow.SchemaField, written arrow.Field) arrow.Field {
	if r.isBareList(node) {
		*node = node.Children[0]
	}
	f, want := *node.Field, spread.Storage(written.Type)
	if len(node.Children) == 0 {
		f.Type = r.leaf(node, want)
	} else {
		f.Type = r.nested(node, want)
	}
	if want != nil && arrow.TypeEqual(f.Type, want) {
		f.Type = written.Type // with its extension
	}
	keys, values := slices.Clone(written.Metadata.Keys()), slices.Clone(written.Metadata.Values())
	const idKey = "PARQUET:field_id"
	if id, ok := f.Metadata.GetValue(idKey); ok && id != "-1" && !slices.Contains(keys, idKey) {
		keys, values = append(keys, idKey), append(values, id)
	}
	f.Metadata = arrow.NewMetadata(keys, values)
	return f
}

// isBareList reports whether node is an inner list of the old two-level form, which arrow-go wraps in a struct.
func (r restorer) isBareList(node *pqarrow.SchemaField) bool {
	if len(node.Children) != 1 || len(node.Children[0].Children) != 1 || node.Field.Type.ID() != arrow.STRUCT {
		return false
	}
	leaf := node.Children[0].Children[0]
	if !leaf.IsLeaf() {
		return false
	}
	group := r.leaves.Column(leaf.ColIndex).SchemaNode().Parent()
	return group.ConvertedType() == schema.ConvertedTypes.List && group.RepetitionType() == parquet.Repetitions.Repeated
}

func (r restorer) nested(node *pqarrow.SchemaField, want arrow.DataType) arrow.DataType {
	var written []arrow.Field
	if t, ok := want.(arrow.NestedType); ok {
		written = t.Fields()
	}
	served, read := r.fields(node.Children, written)
	switch t := node.Field.Type.(type) {
	case *arrow.StructType:
		node.Field.Type = arrow.StructOf(read...)
		return arrow.StructOf(served...)
	case *arrow.MapType:
		if entry, ok := served[0].Type.(*arrow.StructType); ok && entry.NumFields() == 2 {
			node.Field.Type = arrow.MapOfFields(*node.Children[0].Children[0].Field, *node.Children[0].Children[1].Field)
			t = arrow.MapOfFields(entry.Field(0), entry.Field(1))
			m, _ := want.(*arrow.MapType)
			t.KeysSorted = m != nil && m.KeysSorted
			return t
		}
	case *arrow.ListType:
		if read[0].Type.ID() == arrow.STRUCT { // arrow-go takes a bare repeated group as optional
			served[0].Nullable = node.Children[0].LevelInfo.DefLevel > node.LevelInfo.DefLevel
		}
	default:
		return t
	}
	node.Field.Type = arrow.ListOfField(read[0])
	switch want := want.(type) {
	case *arrow.LargeListType:
		return arrow.LargeListOfField(served[0])
	case *arrow.ListViewType:
		return arrow.ListViewOfField(served[0])
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(served[0])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(want.Len(), served[0])
	}
	return arrow.ListOfField(served[0])
}

func (r restorer) leaf(node *pqarrow.SchemaField, want arrow.DataType) arrow.DataType {
	column, read := r.leaves.Column(node.ColIndex), &node.Field.Type
	if _, ok := column.LogicalType().(schema.JSONLogicalType); ok {
		if *read = arrow.BinaryTypes.String; want == nil || !spread.IsString(want) {
			want = *read
		}
		t, _ := extensions.NewJSONType(want) // which takes any string
		return t
	}
	if column.PhysicalType() == parquet.Types.Int96 {
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	}
	switch want := want.(type) {
	case *arrow.DurationType:
		if (*read).ID() == arrow.INT64 {
			*read = arrow.FixedWidthTypes.Time64ns
			return want
		}
	case *arrow.TimestampType:
		if t, ok := (*read).(*arrow.TimestampType); ok && t.TimeZone != "" && want.TimeZone != "" {
			return &arrow.TimestampType{Unit: t.Unit, TimeZone: want.TimeZone}
		}
	case arrow.DecimalType:
		if t, ok := (*read).(arrow.DecimalType); ok && t.GetPrecision() == want.GetPrecision() && t.GetScale() == want.GetScale() {
			return want
		}
	case arrow.BinaryDataType:
		if t, ok := (*read).(arrow.BinaryDataType); ok && t.IsUtf8() == want.IsUtf8() {
			return want
		}
	case *arrow.DictionaryType:
		if arrow.IsBinaryLike((*read).ID()) {
			served := *want
			served.ValueType, *read = *read, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: *read}
			return &served
		}
	}
	return *read
}

// hasFixedSizes reports whether the lists of data have the sizes that t fixes, which Parquet does not enforce.
func hasFixedSizes(data arrow.ArrayData, t arrow.DataType) bool {
	nested, ok := spread.Storage(t).(arrow.NestedType)
	if !ok {
		return true
	}
	if fixed, ok := nested.(*arrow.FixedSizeListType); ok {
		elements := listSpans(data)
		for i := data.Offset(); i < data.Offset()+data.Len(); i++ {
			if list := elements(i); isValid(data, i) && list.Hi-list.Lo != int(fixed.Len()) {
				return false
			}
		}
	}
	for i, field := range nested.Fields() {
		if !hasFixedSizes(data.Children()[i], field.Type) {
			return false
		}
	}
	return true
}
