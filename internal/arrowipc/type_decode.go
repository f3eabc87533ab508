package arrowipc

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/limits"
)

// plainTypes are those with neither parameters nor children.
var plainTypes = map[int64]arrow.DataType{
	tagNull:        arrow.Null,
	tagBool:        arrow.FixedWidthTypes.Boolean,
	tagBinary:      arrow.BinaryTypes.Binary,
	tagString:      arrow.BinaryTypes.String,
	tagLargeBinary: arrow.BinaryTypes.LargeBinary,
	tagLargeString: arrow.BinaryTypes.LargeString,
	tagBinaryView:  arrow.BinaryTypes.BinaryView,
	tagStringView:  arrow.BinaryTypes.StringView,
}

// dataType returns the type that a tag and its table describe, or nil if there is none.
func (s *schemaDecoder) dataType(tag int64, t table, children []arrow.Field) arrow.DataType {
	switch tag {
	case tagInt:
		return intType(t)
	case tagFloat:
		return enum(t, 0, 0, floatTypes)
	case tagDecimal:
		return decimalType(t)
	case tagDate:
		return enum(t, 0, 1, dateTypes)
	case tagTime:
		if dt := enum(t, 0, 1, timeTypes); int64(bitWidth(dt)) == t.int(1, 4, 32) {
			return dt
		}
	case tagTimestamp:
		return &arrow.TimestampType{Unit: enum(t, 0, 0, timeUnits), TimeZone: s.text(t, 1)}
	case tagDuration:
		return &arrow.DurationType{Unit: enum(t, 0, 1, timeUnits)}
	case tagInterval:
		return enum(t, 0, 0, intervalTypes)
	case tagFixedSizeBinary:
		if width := t.int(0, 4, 0); width >= 0 && width <= limits.RowBytes {
			return &arrow.FixedSizeBinaryType{ByteWidth: int(width)}
		}
	case tagStruct:
		return arrow.StructOf(children...)
	case tagUnion:
		if s.spend(t, 256) { // arrow-go keeps a table of all type codes in each
			return unionType(t, children)
		}
	case tagRunEndEncoded:
		return runEndType(children)
	case tagList, tagLargeList, tagListView, tagLargeListView, tagFixedSizeList, tagMap:
		if len(children) == 1 {
			return listType(tag, t, children[0])
		}
	}
	return plainTypes[tag]
}

func bitWidth(dt arrow.DataType) int { return dt.(arrow.FixedWidthDataType).BitWidth() }

func intType(t table) arrow.DataType {
	p := arrow.PrimitiveTypes
	types := []arrow.DataType{p.Uint8, p.Uint16, p.Uint32, p.Uint64}
	if t.bool(1) {
		types = []arrow.DataType{p.Int8, p.Int16, p.Int32, p.Int64}
	}
	for _, dt := range types {
		if int64(bitWidth(dt)) == t.int(0, 4, 0) {
			return dt
		}
	}
	return nil
}

func decimalType(t table) arrow.DataType {
	precision, scale := int32(t.int(0, 4, 0)), int32(t.int(1, 4, 0))
	// Printing a value takes as many digits as its scale.
	if precision < 1 || scale < -128 || scale > 127 {
		return nil
	}
	switch width := t.int(2, 4, 128); {
	case width == 32 && precision <= 9:
		return &arrow.Decimal32Type{Precision: precision, Scale: scale}
	case width == 64 && precision <= 18:
		return &arrow.Decimal64Type{Precision: precision, Scale: scale}
	case width == 128 && precision <= 38:
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	case width == 256 && precision <= 76:
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return nil
}

func unionType(t table, children []arrow.Field) arrow.DataType {
	listed := t.vector(1, 4)
	if len(listed) != 0 && len(listed) != 4*len(children) {
		return nil
	}
	var codes []arrow.UnionTypeCode
	for i := range children {
		code := uint32(i)
		if len(listed) != 0 {
			code = le.Uint32(listed[4*i:])
		}
		if code > uint32(arrow.MaxUnionTypeCode) || slices.Contains(codes, int8(code)) {
			return nil
		}
		codes = append(codes, int8(code))
	}
	return arrow.UnionOf(enum(t, 0, 0, unionModes), children, codes)
}

func runEndType(children []arrow.Field) arrow.DataType {
	if len(children) != 2 || !slices.Contains([]arrow.Type{arrow.INT16, arrow.INT32, arrow.INT64}, children[0].Type.ID()) {
		return nil
	}
	dt := arrow.RunEndEncodedOf(children[0].Type, children[1].Type)
	dt.ValueNullable = children[1].Nullable
	return dt
}

func listType(tag int64, t table, element arrow.Field) arrow.DataType {
	switch tag {
	case tagList:
		return arrow.ListOfField(element)
	case tagLargeList:
		return arrow.LargeListOfField(element)
	case tagListView:
		return arrow.ListViewOfField(element)
	case tagLargeListView:
		return arrow.LargeListViewOfField(element)
	case tagFixedSizeList:
		if size := t.int(0, 4, 0); size >= 0 && size <= limits.RowBytes {
			return arrow.FixedSizeListOfField(int32(size), element)
		}
	case tagMap:
		if entry, ok := element.Type.(*arrow.StructType); ok && entry.NumFields() == 2 && !entry.Field(0).Nullable {
			dt := arrow.MapOfFields(entry.Field(0), entry.Field(1))
			dt.KeysSorted = t.bool(0)
			return dt
		}
	}
	return nil
}
