package record

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/encoded"
)

// The extension types whose values differ from those of their storage.
const (
	jsonExtension  = "arrow.json"
	uuidExtension  = "arrow.uuid"
	bool8Extension = "arrow.bool8"
)

// resolve follows dictionaries, runs, unions and extensions to the array that
// holds element i itself. That array is nil if the element is null.
func resolve(a arrow.Array, i int) (_ arrow.Array, _ int, extension string) {
	for {
		switch outer := a.(type) {
		case *array.Null:
			return nil, 0, ""
		case *array.RunEndEncoded:
			a, i = outer.Values(), runOf(outer, i)
		case array.Union:
			a, i = outer.Field(outer.ChildID(i)), memberIndex(outer, i)
		case array.ExtensionArray:
			a, extension = outer.Storage(), outer.ExtensionType().ExtensionName()
		default:
			if a.IsNull(i) {
				return nil, 0, ""
			}
			dictionary, ok := a.(*array.Dictionary)
			if !ok {
				return a, i, extension
			}
			a, i = dictionary.Dictionary(), dictionary.GetValueIndex(i)
		}
	}
}

func runOf(a *array.RunEndEncoded, i int) int {
	return encoded.FindPhysicalIndex(a.Data(), a.Offset()+i)
}

// memberIndex returns where a union's element i stands in its member.
func memberIndex(a array.Union, i int) int {
	if dense, ok := a.(*array.DenseUnion); ok {
		return int(dense.ValueOffset(i))
	}
	return i
}

// bytesAt returns an element of any string or binary array, in the array's own memory.
func bytesAt(a arrow.Array, i int) []byte {
	if texts, ok := a.(interface{ Value(int) string }); ok {
		return readOnlyBytes(texts.Value(i))
	}
	return a.(interface{ Value(int) []byte }).Value(i)
}

func readOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// intervalAt returns the bytes of an element of any interval array.
func intervalAt(a arrow.Array, i int) []byte {
	width := a.DataType().(arrow.FixedWidthDataType).Bytes()
	return a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*width:][:width]
}

// class groups the Arrow types whose values are read in the same way.
type class uint8

const (
	other class = iota
	integer
	decimal
	text
	blob
	moment // what RawTime applies to
	duration
	interval
)

func classOf(a arrow.Array) class {
	switch a.DataType().ID() {
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.UINT8, arrow.UINT16, arrow.UINT32:
		return integer
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		return decimal
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return text
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return blob
	case arrow.TIMESTAMP, arrow.DATE32, arrow.DATE64, arrow.TIME32, arrow.TIME64:
		return moment
	case arrow.DURATION:
		return duration
	case arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return interval
	}
	return other
}
