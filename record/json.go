package record

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/internal/scalar"
)

// AppendJSON appends element i of any array as compact JSON. Binary values are
// base64, dates and times ISO 8601, decimals exact numbers, and maps objects.
// A value of the json type is trusted to be JSON.
func AppendJSON(dst []byte, a arrow.Array, i int, o Options) []byte {
	// The commonest types skip the search for wrappers.
	switch a := a.(type) {
	case *array.String:
		if a.IsValid(i) {
			return AppendString(dst, readOnlyBytes(a.Value(i)))
		}
	case *array.Int64:
		if a.IsValid(i) {
			return strconv.AppendInt(dst, a.Value(i), 10)
		}
	default:
		if a, i, extension := resolve(a, i); a != nil {
			return appendResolved(dst, a, i, extension, o)
		}
	}
	return append(dst, "null"...)
}

// AppendText appends element i as it would stand in a table's cell: as
// [AppendJSON] does, but a string is not quoted, and a null is nothing.
func AppendText(dst []byte, a arrow.Array, i int, o Options) (_ []byte, null bool) {
	a, i, extension := resolve(a, i)
	if a == nil {
		return dst, true
	}
	if classOf(a) == text {
		return append(dst, bytesAt(a, i)...), false
	}
	start := len(dst)
	dst = appendResolved(dst, a, i, extension, o)
	if dst[start] == '"' { // base64, a time or a UUID, none of which has escapes
		dst = append(dst[:start], dst[start+1:len(dst)-1]...)
	}
	return dst, false
}

func appendResolved(dst []byte, a arrow.Array, i int, extension string, o Options) []byte {
	switch class := classOf(a); {
	case extension == jsonExtension:
		return appendOnOneLine(dst, bytesAt(a, i))
	case extension == bool8Extension:
		return strconv.AppendBool(dst, integerAt(a, i) != 0)
	case extension == uuidExtension:
		return append(AppendUUID(append(dst, '"'), bytesAt(a, i)), '"')
	case class == text:
		return AppendString(dst, bytesAt(a, i))
	case class == integer, class == moment && o.RawTime:
		return strconv.AppendInt(dst, integerAt(a, i), 10)
	case class == decimal:
		return appendDecimal(dst, a, i)
	case class == blob:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), bytesAt(a, i)), '"')
	case class == moment, class == duration:
		return append(AppendTemporal(append(dst, '"'), a.DataType(), integerAt(a, i)), '"')
	case class == interval:
		return append(AppendInterval(append(dst, '"'), a.DataType(), intervalAt(a, i)), '"')
	}
	switch a := a.(type) {
	case *array.Boolean:
		return strconv.AppendBool(dst, a.Value(i))
	case *array.Uint64:
		return strconv.AppendUint(dst, a.Value(i), 10)
	case *array.Float64:
		return AppendFloat(dst, a.Value(i), 64)
	case *array.Float32:
		return AppendFloat(dst, float64(a.Value(i)), 32)
	case *array.Float16:
		return AppendFloat(dst, float64(scalar.Half(a.Value(i).Uint16())), 32)
	case *array.Struct:
		return appendStruct(dst, a, i, o)
	case *array.Map:
		return appendMap(dst, a, i, o)
	}
	return appendList(dst, a.(array.ListLike), i, o)
}

// appendOnOneLine drops the line breaks of a JSON text, which can only be white space.
func appendOnOneLine(dst, json []byte) []byte {
	for line := range bytes.Lines(json) {
		dst = append(dst, bytes.Trim(line, " \t\r\n")...)
	}
	return dst
}

// AppendUUID appends 16 bytes in the usual form of a UUID, unquoted.
func AppendUUID(dst, id []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}

func appendStruct(dst []byte, a *array.Struct, i int, o Options) []byte {
	t := a.DataType().(*arrow.StructType)
	dst = append(dst, '{')
	for f := range a.NumField() {
		dst = append(AppendString(dst, readOnlyBytes(t.Field(f).Name)), ':')
		dst = append(AppendJSON(dst, a.Field(f), i, o), ',')
	}
	return closeWith(dst, '}')
}

func appendMap(dst []byte, a *array.Map, i int, o Options) []byte {
	dst = append(dst, '{')
	start, end := a.ValueOffsets(i)
	for entry := int(start); entry < int(end); entry++ {
		key := len(dst)
		if dst = AppendJSON(dst, a.Keys(), entry, o); dst[key] != '"' {
			// JSON's keys are strings, so any other is quoted: behind itself, and then moved up.
			quoted := len(dst)
			dst = AppendString(dst, dst[key:])
			dst = append(dst[:key], dst[quoted:]...)
		}
		dst = append(AppendJSON(append(dst, ':'), a.Items(), entry, o), ',')
	}
	return closeWith(dst, '}')
}

func appendList(dst []byte, a array.ListLike, i int, o Options) []byte {
	dst = append(dst, '[')
	start, end := a.ValueOffsets(i)
	for elements := a.ListValues(); start < end; start++ {
		dst = append(AppendJSON(dst, elements, int(start), o), ',')
	}
	return closeWith(dst, ']')
}

// closeWith puts the bracket in place of the comma after the last item, if there was one.
func closeWith(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}
