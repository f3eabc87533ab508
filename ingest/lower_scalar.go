package ingest

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// scalars is [lowering.values] for the types that have no children.
func (l *lowering) scalars(n *spread.Node, data arrow.ArrayData, spans []spread.Span) (spread.Kind, []spread.Kind) {
	t := spread.Storage(data.DataType())
	switch id := t.ID(); id {
	case arrow.BOOL:
		bitmap := buffer[byte](data, 1)
		n.Bools = column.Room(n.Bools, column.Total(spans))
		for _, s := range spans {
			for i := s.Lo; i < s.Hi; i++ {
				n.Bools = append(n.Bools, bitmap[i>>3]>>(i&7)&1)
			}
		}
		return spread.Bool, nil
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.UINT8, arrow.UINT16, arrow.UINT32:
		n.Ints = appendIntegers(n.Ints, id, data, spans)
		return spread.Int, nil
	case arrow.INT64:
		borrow(l, &n.Ints, data, spans)
		return spread.Int, nil
	case arrow.UINT64:
		return appendUnsigned(n, data, spans)
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		return appendDecimals(n, t.(arrow.DecimalType), data, spans)
	case arrow.FLOAT16:
		for _, half := range gather([]uint16(nil), buffer[uint16](data, 1), spans) {
			n.Floats = append(n.Floats, float64(scalar.Half(half)))
		}
		return spread.Float, nil
	case arrow.FLOAT32:
		n.Floats = gather(n.Floats, buffer[float32](data, 1), spans)
		return spread.Float, nil
	case arrow.FLOAT64:
		borrow(l, &n.Floats, data, spans)
		return spread.Float, nil
	case arrow.DATE32, arrow.TIME32:
		n.Times = gather(n.Times, buffer[int32](data, 1), spans)
		return spread.Temporal, nil
	case arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		borrow(l, &n.Times, data, spans)
		return spread.Temporal, nil
	}
	kind := spread.Binary
	if spread.IsString(t) {
		kind = spread.String
	}
	l.appendBytes(n.Text(kind), data, spans)
	return kind, nil
}

// gather appends the values in spans, converted.
func gather[To, From arrow.NumericType](dst []To, src []From, spans []spread.Span) []To {
	at, count := len(dst), column.Total(spans)
	dst = column.Room(dst, count)[:at+count]
	for _, s := range spans {
		into := dst[at:][:s.Hi-s.Lo]
		for i, v := range src[s.Lo:s.Hi] {
			into[i] = To(v)
		}
		at += len(into)
	}
	return dst
}

// borrow appends values that need no conversion, without copying them where it can.
func borrow[T int64 | float64](l *lowering, dst *[]T, data arrow.ArrayData, spans []spread.Span) {
	src := buffer[T](data, 1)
	if len(spans) > 1 {
		*dst = gather(*dst, src, spans)
		return
	}
	if src = src[spans[0].Lo:spans[0].Hi]; !l.wrap {
		*dst = append(column.Room(*dst, len(src)), src...)
		return
	}
	own := *dst
	*dst, l.unwraps = slices.Clip(src), append(l.unwraps, func() { *dst = own })
}

func appendIntegers[To int32 | int64](dst []To, from arrow.Type, data arrow.ArrayData, spans []spread.Span) []To {
	switch from {
	case arrow.INT8:
		return gather(dst, buffer[int8](data, 1), spans)
	case arrow.INT16:
		return gather(dst, buffer[int16](data, 1), spans)
	case arrow.INT32:
		return gather(dst, buffer[int32](data, 1), spans)
	case arrow.UINT8:
		return gather(dst, buffer[uint8](data, 1), spans)
	case arrow.UINT16:
		return gather(dst, buffer[uint16](data, 1), spans)
	case arrow.UINT32:
		return gather(dst, buffer[uint32](data, 1), spans)
	}
	return gather(dst, buffer[int64](data, 1), spans)
}

func appendUnsigned(n *spread.Node, data arrow.ArrayData, spans []spread.Span) (_ spread.Kind, kinds []spread.Kind) {
	start := len(n.Ints)
	n.Ints = gather(n.Ints, buffer[int64](data, 1), spans)
	added := n.Ints[start:]
	if slices.Min(added) >= 0 {
		return spread.Int, nil
	}
	n.Ints = n.Ints[:start]
	for _, v := range added {
		if v >= 0 {
			n.Ints, kinds = append(n.Ints, v), append(kinds, spread.Int)
		} else {
			n.Numbers.Data, kinds = strconv.AppendUint(n.Numbers.Data, uint64(v), 10), append(kinds, spread.Number)
			n.Numbers.End()
		}
	}
	return spread.Null, kinds
}

func appendDecimals(n *spread.Node, t arrow.DecimalType, data arrow.ArrayData, spans []spread.Span) (_ spread.Kind, kinds []spread.Kind) {
	scale, valueAt := int(t.GetScale()), byteValues(data)
	kinds = make([]spread.Kind, 0, column.Total(spans))
	var digits big.Int
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			small, fits := smallDigits(valueAt(i))
			if !fits || scale < 0 || scale > spread.MaxScale {
				text := appendScaled(nil, setDigits(&digits, valueAt(i)), scale)
				whole, err := strconv.ParseInt(string(text), 10, 64)
				if small = whole; err != nil {
					n.Numbers.Append(text)
					kinds = append(kinds, spread.Number)
					continue
				}
			}
			if scale <= 0 {
				n.Ints, kinds = append(n.Ints, small), append(kinds, spread.Int)
			} else {
				n.Mantissas, n.Scales, kinds = append(n.Mantissas, small), append(n.Scales, uint8(scale)), append(kinds, spread.Decimal)
			}
		}
	}
	return spread.Null, kinds
}

// smallDigits reads a little-endian integer of 4 to 32 bytes, if it fits an int64.
func smallDigits(raw []byte) (int64, bool) {
	if len(raw) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(raw))), true
	}
	v := int64(binary.LittleEndian.Uint64(raw))
	for raw = raw[8:]; len(raw) > 0; raw = raw[8:] {
		if int64(binary.LittleEndian.Uint64(raw)) != v>>63 {
			return 0, false
		}
	}
	return v, true
}

// setDigits reads a little-endian integer in two's complement.
func setDigits(v *big.Int, raw []byte) *big.Int {
	raw = slices.Clone(raw)
	slices.Reverse(raw)
	if v.SetBytes(raw); raw[0] >= 0x80 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return v
}

// appendScaled appends digits over ten to the scale, as a JSON number.
func appendScaled(dst []byte, digits *big.Int, scale int) []byte {
	const widest = 76 // the digits of a decimal256
	if digits.Sign() < 0 {
		dst = append(dst, '-')
	}
	text := bytes.TrimPrefix(digits.Append(nil, 10), []byte("-"))
	switch {
	case scale <= 0 && digits.Sign() == 0:
		return append(dst, '0')
	case scale > widest || scale < -widest:
		return strconv.AppendInt(append(append(dst, text...), 'e'), int64(-scale), 10)
	case scale <= 0:
		return append(append(dst, text...), bytes.Repeat([]byte("0"), -scale)...)
	}
	text = append(bytes.Repeat([]byte("0"), max(scale+1-len(text), 0)), text...)
	return append(dst, slices.Insert(text, len(text)-scale, '.')...)
}

// appendBytes appends strings, binary values or intervals.
func (l *lowering) appendBytes(dst *column.Text, data arrow.ArrayData, spans []spread.Span) {
	id := spread.Storage(data.DataType()).ID()
	if (id == arrow.STRING || id == arrow.BINARY) && l.wrap && len(spans) == 1 {
		own, offsets := *dst, buffer[int32](data, 1)[spans[0].Lo:spans[0].Hi+1]
		*dst = column.Text{Offsets: slices.Clip(offsets), Data: slices.Clip(buffer[byte](data, 2)[:offsets[len(offsets)-1]])}
		l.unwraps = append(l.unwraps, func() { *dst = own })
		return
	}
	if dst.Offsets = column.Room(dst.Offsets, column.Total(spans)+1); len(dst.Offsets) == 0 {
		dst.Offsets = append(dst.Offsets, 0)
	}
	switch id {
	case arrow.STRING, arrow.BINARY:
		appendContiguous[int32](dst, data, spans)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		appendContiguous[int64](dst, data, spans)
	default:
		valueAt := byteValues(data)
		for _, s := range spans {
			for i := s.Lo; i < s.Hi; i++ {
				dst.Append(valueAt(i))
			}
		}
	}
}

func appendContiguous[T int32 | int64](dst *column.Text, data arrow.ArrayData, spans []spread.Span) {
	offsets, content := buffer[T](data, 1), buffer[byte](data, 2)
	for _, s := range spans {
		column.AppendPacked(dst, offsets[s.Lo:s.Hi+1], content)
	}
}

// byteValues returns a function that gives the bytes of value i, for any layout without children.
func byteValues(data arrow.ArrayData) func(i int) []byte {
	switch t := spread.Storage(data.DataType()).(type) {
	case *arrow.StringType, *arrow.BinaryType:
		return offsetValues[int32](data)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return offsetValues[int64](data)
	case arrow.FixedWidthDataType:
		width, content := t.BitWidth()/8, buffer[byte](data, 1)
		return func(i int) []byte { return content[i*width:][:width] }
	}
	views := buffer[arrow.ViewHeader](data, 1)
	return func(i int) []byte {
		view := &views[i]
		if view.IsInline() {
			return view.InlineBytes()
		}
		return buffer[byte](data, 2+int(view.BufferIndex()))[view.BufferOffset():][:view.Len()]
	}
}

func offsetValues[T int32 | int64](data arrow.ArrayData) func(int) []byte {
	offsets, content := buffer[T](data, 1), buffer[byte](data, 2)
	return func(i int) []byte { return content[offsets[i]:offsets[i+1]] }
}
