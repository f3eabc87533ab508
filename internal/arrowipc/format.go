// Package arrowipc reads and writes Arrow's IPC messages.
//
// It stands in for arrow-go's ipc package for two reasons. Reading, that package
// believes the counts, lengths and offsets in a message, so a hundred bytes can end the
// process; here nothing is allocated or indexed before it is checked. Writing, it compares
// dictionaries approximately and repeats every buffer; here dictionaries are compared
// exactly, and a buffer that several columns share is sent once.
//
// A message is a flatbuffer header and a body. A stream is a schema message and then
// dictionary and record batches. [Decoder] and [Encoder] work a message at a time, as
// Flight does; [Reader] and [Writer] add the framing of streams and files.
package arrowipc

import "github.com/apache/arrow-go/v18/arrow"

// The numbers below are fixed by Message.fbs, Schema.fbs and File.fbs of the Arrow format.

const (
	versionV4 = 3
	versionV5 = 4

	continuation = 0xFFFFFFFF
	fileMagic    = "ARROW1"

	extensionNameKey     = "ARROW:extension:name"
	extensionMetadataKey = "ARROW:extension:metadata"
)

// Kinds of message.
const (
	schemaMessage = 1 + iota
	dictionaryMessage
	batchMessage
)

// Slots of the Message table.
const (
	messageVersion = iota
	messageKind
	messageHeader
	messageBodyLength
)

// Slots of the Schema table.
const (
	schemaEndianness = iota
	schemaFields
	schemaMetadata
)

// Slots of the Field table.
const (
	fieldName = iota
	fieldNullable
	fieldTypeTag
	fieldType
	fieldDictionary
	fieldChildren
	fieldMetadata
)

// Slots of the DictionaryEncoding table.
const (
	encodingID = iota
	encodingIndexType
	encodingOrdered
)

// Slots of the RecordBatch table.
const (
	batchLength = iota
	batchNodes
	batchBuffers
	batchCompression
	batchVariadicCounts
)

// Slots of the DictionaryBatch table.
const (
	dictionaryID = iota
	dictionaryData
	dictionaryIsDelta
)

// Slots of the Footer table.
const (
	footerSchema = 1 + iota
	footerDictionaries
	footerBatches
)

// Tags of the Type union.
const (
	tagNull = 1 + iota
	tagInt
	tagFloat
	tagBinary
	tagString
	tagBool
	tagDecimal
	tagDate
	tagTime
	tagTimestamp
	tagInterval
	tagList
	tagStruct
	tagUnion
	tagFixedSizeBinary
	tagFixedSizeList
	tagMap
	tagDuration
	tagLargeBinary
	tagLargeString
	tagLargeList
	tagRunEndEncoded
	tagBinaryView
	tagStringView
	tagListView
	tagLargeListView
)

// Types by the value of the enum that tells them apart.
var (
	floatTypes    = []arrow.DataType{arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64}
	dateTypes     = []arrow.DataType{arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Date64}
	timeTypes     = []arrow.DataType{arrow.FixedWidthTypes.Time32s, arrow.FixedWidthTypes.Time32ms, arrow.FixedWidthTypes.Time64us, arrow.FixedWidthTypes.Time64ns}
	intervalTypes = []arrow.DataType{arrow.FixedWidthTypes.MonthInterval, arrow.FixedWidthTypes.DayTimeInterval, arrow.FixedWidthTypes.MonthDayNanoInterval}
	timeUnits     = []arrow.TimeUnit{arrow.Second, arrow.Millisecond, arrow.Microsecond, arrow.Nanosecond}
	unionModes    = []arrow.UnionMode{arrow.SparseMode, arrow.DenseMode}
)

// A view is 16 bytes: a length, then the value if it fits, else its prefix, buffer and offset.
const (
	viewBytes  = 16
	viewInline = 12
)

// pair is a FieldNode (length, nulls) or a Buffer (offset, length).
type pair = [2]int64

// Storage returns dt without its extension.
func Storage(dt arrow.DataType) arrow.DataType {
	if ext, ok := dt.(arrow.ExtensionType); ok {
		return Storage(ext.StorageType())
	}
	return dt
}

// fieldsOf returns the children of a storage type.
func fieldsOf(dt arrow.DataType) []arrow.Field {
	if nested, ok := dt.(arrow.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// bufferCount returns how many buffers an array of a storage type has in memory, besides
// the data buffers of views. The first is the validity bitmap, or a place kept for one.
func bufferCount(id arrow.Type) int {
	switch id {
	case arrow.NULL, arrow.RUN_END_ENCODED, arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		return 1
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY,
		arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.DENSE_UNION:
		return 3
	}
	return 2
}

// hasBitmap reports whether arrays of a storage type can have a validity bitmap.
func hasBitmap(id arrow.Type) bool {
	return id != arrow.NULL && id != arrow.RUN_END_ENCODED && !arrow.IsUnion(id)
}

// bytesOf returns the i-th buffer of a, which may be absent.
func bytesOf(a arrow.ArrayData, i int) []byte {
	if buffers := a.Buffers(); i < len(buffers) && buffers[i] != nil {
		return buffers[i].Bytes()
	}
	return nil
}

// valuesOf returns the i-th buffer of a as numbers.
func valuesOf[T arrow.FixedWidthType](a arrow.ArrayData, i int) []T {
	return arrow.GetData[T](bytesOf(a, i))
}

func padded(n, to int) int { return (n + to - 1) &^ (to - 1) }
