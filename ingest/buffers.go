package ingest

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/flightd/flightd/spread"
)

// These read Arrow's buffers. Their positions include the array's offset.

// buffer returns one of an array's buffers as values.
func buffer[T arrow.FixedWidthType | arrow.ViewHeader](data arrow.ArrayData, i int) []T {
	if b := data.Buffers()[i]; b != nil {
		return arrow.GetData[T](b.Bytes())
	}
	return nil
}

// validity returns an array's bitmap, or nil if it needs none.
func validity(data arrow.ArrayData) []byte {
	if data.NullN() == 0 || len(data.Buffers()) == 0 {
		return nil
	}
	if bitmap := buffer[byte](data, 0); len(bitmap) > 0 {
		return bitmap
	}
	return nil
}

func isAllNull(data arrow.ArrayData) bool {
	return data.NullN() == data.Len() || spread.Storage(data.DataType()).ID() == arrow.NULL
}

func isValid(data arrow.ArrayData, i int) bool {
	bitmap := validity(data)
	return bitmap == nil || bitutil.BitIsSet(bitmap, i)
}

func countValid(data arrow.ArrayData, lo, hi int) int {
	if bitmap := validity(data); bitmap != nil {
		return bitutil.CountSetBits(bitmap, lo, hi-lo)
	}
	return hi - lo
}

// listSpans returns a function that gives the elements of list i, for any layout of list or map.
func listSpans(data arrow.ArrayData) func(i int) spread.Span {
	switch t := spread.Storage(data.DataType()).(type) {
	case *arrow.FixedSizeListType:
		size := int(t.Len())
		return func(i int) spread.Span { return spread.Span{Lo: i * size, Hi: (i + 1) * size} }
	case *arrow.ListViewType:
		return viewSpans[int32](data)
	case *arrow.LargeListViewType:
		return viewSpans[int64](data)
	case *arrow.LargeListType:
		return offsetSpans[int64](data)
	}
	return offsetSpans[int32](data)
}

func offsetSpans[T int32 | int64](data arrow.ArrayData) func(int) spread.Span {
	offsets := buffer[T](data, 1)
	return func(i int) spread.Span { return spread.Span{Lo: int(offsets[i]), Hi: int(offsets[i+1])} }
}

func viewSpans[T int32 | int64](data arrow.ArrayData) func(int) spread.Span {
	offsets, sizes := buffer[T](data, 1), buffer[T](data, 2)
	return func(i int) spread.Span { return spread.Span{Lo: int(offsets[i]), Hi: int(offsets[i] + sizes[i])} }
}

// extend appends a span, as part of the last if it follows that. The first floor spans stay as they are.
func extend(spans []spread.Span, floor int, s spread.Span) []spread.Span {
	switch last := len(spans) - 1; {
	case s.Lo == s.Hi:
		return spans
	case last >= floor && spans[last].Hi == s.Lo:
		spans[last].Hi = s.Hi
		return spans
	}
	return append(spans, s)
}
