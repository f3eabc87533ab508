package record

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/internal/limits"
)

// AppendFloat appends the shortest text that reads back as v in a float of the
// given size. A whole value keeps a ".0", so that it stays a fraction when it is
// loaded again. NaN and the infinities are spelled as Python's json spells them.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	bits = max(bits, 32)
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	dst = strconv.AppendFloat(dst, v, 'f', -1, bits)
	if v == math.Trunc(v) {
		dst = append(dst, ".0"...)
	}
	return dst
}

// Decimal is the exact number Unscaled / 10^Scale.
type Decimal struct {
	Unscaled *big.Int
	Scale    int32
}

// String returns the number with all its digits, such as 1.50.
func (d Decimal) String() string { return string(d.appendText(nil)) }

// MarshalJSON returns the number as a JSON number.
func (d Decimal) MarshalJSON() ([]byte, error) { return d.appendText(nil), nil }

func (d Decimal) appendText(dst []byte) []byte {
	return placePoint(d.Unscaled.Append(dst, 10), len(dst), int(d.Scale))
}

// placePoint scales the integer that stands in text[start:].
func placePoint(text []byte, start, scale int) []byte {
	if text[start] == '-' {
		start++
	}
	switch {
	case scale == 0:
		return text
	case scale < 0 || scale > limits.DecimalScale:
		return strconv.AppendInt(append(text, 'e'), int64(-scale), 10)
	}
	for len(text)-start <= scale {
		text = slices.Insert(text, start, '0')
	}
	return slices.Insert(text, len(text)-scale, '.')
}

// smallDecimal returns the unscaled value of a decimal array's element, if it fits an int64.
func smallDecimal(a arrow.Array, i int) (unscaled int64, ok bool) {
	switch a := a.(type) {
	case *array.Decimal32:
		return int64(a.Value(i)), true
	case *array.Decimal64:
		return int64(a.Value(i)), true
	case *array.Decimal128:
		low := int64(a.Value(i).LowBits())
		return low, a.Value(i).HighBits() == low>>63
	}
	return 0, false
}

func decimalAt(a arrow.Array, i int) Decimal {
	d := Decimal{Scale: a.DataType().(arrow.DecimalType).GetScale()}
	switch a := a.(type) {
	case *array.Decimal128:
		d.Unscaled = a.Value(i).BigInt()
	case *array.Decimal256:
		d.Unscaled = a.Value(i).BigInt()
	default:
		unscaled, _ := smallDecimal(a, i)
		d.Unscaled = big.NewInt(unscaled)
	}
	return d
}

func appendDecimal(dst []byte, a arrow.Array, i int) []byte {
	if unscaled, ok := smallDecimal(a, i); ok {
		return placePoint(strconv.AppendInt(dst, unscaled, 10), len(dst), int(a.DataType().(arrow.DecimalType).GetScale()))
	}
	return decimalAt(a, i).appendText(dst)
}

// integerAt widens an element of an integer array other than uint64, or of a temporal array.
func integerAt(a arrow.Array, i int) int64 {
	switch a := a.(type) {
	case *array.Int64:
		return a.Value(i)
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Uint32:
		return int64(a.Value(i))
	case *array.Uint16:
		return int64(a.Value(i))
	case *array.Uint8:
		return int64(a.Value(i))
	case *array.Timestamp:
		return int64(a.Value(i))
	case *array.Date32:
		return int64(a.Value(i))
	case *array.Date64:
		return int64(a.Value(i))
	case *array.Time32:
		return int64(a.Value(i))
	case *array.Time64:
		return int64(a.Value(i))
	}
	return int64(a.(*array.Duration).Value(i))
}
