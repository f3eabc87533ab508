package arrowipc

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
)

type offset = flatbuffers.UOffsetT

// EncodeSchema serializes a schema as a framed message: the form that FlightInfo,
// pyarrow's ipc.read_schema and [DecodeSchema] take. Equal schemas give equal bytes.
func EncodeSchema(schema *arrow.Schema) []byte {
	e := schemaEncoder{Builder: flatbuffers.NewBuilder(1024), plain: map[arrow.Type]typeTable{}}
	e.noChildren = e.CreateVectorOfTables(nil)
	fields, metadata := e.fields(schema.Fields()), e.metadata(schema.Metadata().Keys(), schema.Metadata().Values())
	e.StartObject(3)
	e.PrependUOffsetTSlot(schemaFields, fields, 0)
	e.PrependUOffsetTSlot(schemaMetadata, metadata, 0)
	return appendFramed(nil, finishMessage(e.Builder, schemaMessage, e.EndObject(), 0))
}

// SchemaHeader returns the header inside what [EncodeSchema] made, as a stream's first FlightData holds it.
func SchemaHeader(encoded []byte) []byte { return encoded[8:] }

func finishMessage(b *flatbuffers.Builder, kind byte, header offset, bodyLength int) []byte {
	b.StartObject(4)
	b.PrependInt64Slot(messageBodyLength, int64(bodyLength), 0)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.PrependInt16Slot(messageVersion, versionV5, 0)
	b.PrependByteSlot(messageKind, kind, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}

// appendFramed appends a header with the prefix and padding that it has in a stream.
func appendFramed(dst, header []byte) []byte {
	size := padded(len(header), 8)
	dst = le.AppendUint32(le.AppendUint32(dst, continuation), uint32(size))
	return append(append(dst, header...), make([]byte, size-len(header))...)
}

// schemaEncoder writes what fields have in common once, which keeps wide schemas small.
type schemaEncoder struct {
	*flatbuffers.Builder
	noChildren offset
	plain      map[arrow.Type]typeTable
	// dictionaries counts those met so far. Each is numbered before any in its values.
	dictionaries int64
}

type typeTable struct {
	tag byte
	at  offset
}

func (e *schemaEncoder) fields(fields []arrow.Field) offset {
	if len(fields) == 0 {
		return e.noChildren
	}
	tables := make([]offset, len(fields))
	for i, f := range fields {
		tables[i] = e.field(f)
	}
	return e.CreateVectorOfTables(tables)
}

func (e *schemaEncoder) metadata(keys, values []string) offset {
	if len(keys) == 0 {
		return 0
	}
	tables := make([]offset, len(keys))
	for i := range keys {
		key, value := e.CreateString(keys[i]), e.CreateString(values[i])
		e.StartObject(2)
		e.PrependUOffsetTSlot(0, key, 0)
		e.PrependUOffsetTSlot(1, value, 0)
		tables[i] = e.EndObject()
	}
	return e.CreateVectorOfTables(tables)
}

func (e *schemaEncoder) field(f arrow.Field) offset {
	keys, values, dt := f.Metadata.Keys(), f.Metadata.Values(), f.Type
	var encoding offset
	for dt.ID() == arrow.EXTENSION || dt.ID() == arrow.DICTIONARY {
		switch t := dt.(type) {
		case *arrow.DictionaryType:
			encoding, dt = e.dictionaryEncoding(t), t.ValueType
		case arrow.ExtensionType:
			if !slices.Contains(keys, extensionNameKey) {
				keys = append(slices.Clip(keys), extensionMetadataKey, extensionNameKey)
				values = append(slices.Clip(values), t.Serialize(), t.ExtensionName())
			}
			dt = t.StorageType()
		}
	}
	name, children, metadata, typ := e.CreateString(f.Name), e.fields(fieldsOf(dt)), e.metadata(keys, values), e.dataType(dt)
	e.StartObject(7)
	e.PrependUOffsetTSlot(fieldName, name, 0)
	e.PrependUOffsetTSlot(fieldType, typ.at, 0)
	e.PrependUOffsetTSlot(fieldDictionary, encoding, 0)
	e.PrependUOffsetTSlot(fieldChildren, children, 0)
	e.PrependUOffsetTSlot(fieldMetadata, metadata, 0)
	e.PrependByteSlot(fieldTypeTag, typ.tag, 0)
	e.PrependBoolSlot(fieldNullable, f.Nullable, false)
	return e.EndObject()
}

func (e *schemaEncoder) dictionaryEncoding(dt *arrow.DictionaryType) offset {
	index := e.dataType(dt.IndexType)
	e.StartObject(3)
	e.PrependInt64Slot(encodingID, e.dictionaries, 0)
	e.PrependUOffsetTSlot(encodingIndexType, index.at, 0)
	e.PrependBoolSlot(encodingOrdered, dt.Ordered, false)
	e.dictionaries++
	return e.EndObject()
}

func (e *schemaEncoder) dataType(dt arrow.DataType) typeTable {
	switch dt := dt.(type) {
	case *arrow.TimestampType:
		var zone offset
		if dt.TimeZone != "" {
			zone = e.CreateString(dt.TimeZone)
		}
		return e.enumTable(tagTimestamp, slices.Index(timeUnits, dt.Unit), zone)
	case *arrow.DurationType:
		return e.enumTable(tagDuration, slices.Index(timeUnits, dt.Unit), 0)
	case *arrow.Time32Type:
		return e.timeTable(dt.Unit, 32)
	case *arrow.Time64Type:
		return e.timeTable(dt.Unit, 64)
	case arrow.DecimalType:
		return e.intsTable(tagDecimal, dt.GetPrecision(), dt.GetScale(), int32(dt.BitWidth()))
	case *arrow.FixedSizeBinaryType:
		return e.intsTable(tagFixedSizeBinary, int32(dt.ByteWidth))
	case *arrow.FixedSizeListType:
		return e.intsTable(tagFixedSizeList, dt.Len())
	case *arrow.MapType:
		e.StartObject(1)
		e.PrependBoolSlot(0, dt.KeysSorted, false)
		return typeTable{tagMap, e.EndObject()}
	case arrow.UnionType:
		codes := dt.TypeCodes()
		e.StartVector(4, len(codes), 4)
		for _, code := range slices.Backward(codes) {
			e.PrependInt32(int32(code))
		}
		return e.enumTable(tagUnion, slices.Index(unionModes, dt.Mode()), e.EndVector(len(codes)))
	}
	table, ok := e.plain[dt.ID()]
	if !ok {
		table = e.plainType(dt)
		e.plain[dt.ID()] = table
	}
	return table
}

var bareTags = map[arrow.Type]byte{
	arrow.NULL: tagNull, arrow.BOOL: tagBool, arrow.STRUCT: tagStruct, arrow.RUN_END_ENCODED: tagRunEndEncoded,
	arrow.BINARY: tagBinary, arrow.LARGE_BINARY: tagLargeBinary, arrow.BINARY_VIEW: tagBinaryView,
	arrow.STRING: tagString, arrow.LARGE_STRING: tagLargeString, arrow.STRING_VIEW: tagStringView,
	arrow.LIST: tagList, arrow.LARGE_LIST: tagLargeList, arrow.LIST_VIEW: tagListView, arrow.LARGE_LIST_VIEW: tagLargeListView,
}

// plainType writes the table of a type that its ID describes in full.
func (e *schemaEncoder) plainType(dt arrow.DataType) typeTable {
	id := dt.ID()
	if arrow.IsInteger(id) {
		e.StartObject(2)
		e.PrependInt32Slot(0, int32(bitWidth(dt)), 0)
		e.PrependBoolSlot(1, arrow.IsSignedInteger(id), false)
		return typeTable{tagInt, e.EndObject()}
	}
	for tag, family := range map[byte][]arrow.DataType{tagFloat: floatTypes, tagDate: dateTypes, tagInterval: intervalTypes} {
		if i := slices.IndexFunc(family, func(member arrow.DataType) bool { return member.ID() == id }); i >= 0 {
			return e.enumTable(tag, i, 0)
		}
	}
	return e.intsTable(bareTags[id])
}

// always is a default that no value has, so that a slot is written whatever the format's default.
const always = -1 << 15

func (e *schemaEncoder) enumTable(tag byte, value int, detail offset) typeTable {
	e.StartObject(2)
	e.PrependUOffsetTSlot(1, detail, 0)
	e.PrependInt16Slot(0, int16(value), always)
	return typeTable{tag, e.EndObject()}
}

func (e *schemaEncoder) timeTable(unit arrow.TimeUnit, bits int32) typeTable {
	e.StartObject(2)
	e.PrependInt32Slot(1, bits, always)
	e.PrependInt16Slot(0, int16(slices.Index(timeUnits, unit)), always)
	return typeTable{tagTime, e.EndObject()}
}

func (e *schemaEncoder) intsTable(tag byte, values ...int32) typeTable {
	e.StartObject(len(values))
	for slot, v := range values {
		e.PrependInt32Slot(slot, v, always)
	}
	return typeTable{tag, e.EndObject()}
}
