package ingest

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

const (

	// tooHeavy ends the weighing. Views may repeat their values without bound.
	tooHeavy = 1 << 40
)

// weigh returns about how many bytes values lo to hi of an array take in columns.
func weigh(data arrow.ArrayData, lo, hi int) int {
	count := hi - lo
	if count == 0 || isAllNull(data) {
		return 0
	}
	if count > tooHeavy {
		return tooHeavy
	}
	lo, hi = lo+data.Offset(), hi+data.Offset()
	weight := count + spread.ValueBytes*countValid(data, lo, hi)
	switch t := spread.Storage(data.DataType()).(type) {
	case *arrow.StructType, *arrow.SparseUnionType:
		for _, child := range data.Children() {
			weight += weigh(child, lo, hi)
		}
	case *arrow.DenseUnionType:
		codes, offsets := buffer[int8](data, 1), buffer[int32](data, 2)
		for i := lo; i < hi && weight <= limits.RowBytes; i++ {
			weight += weigh(data.Children()[t.ChildIDs()[codes[i]]], int(offsets[i]), int(offsets[i])+1)
		}
	case *arrow.ListViewType, *arrow.LargeListViewType:
		elements := listSpans(data)
		for i := lo; i < hi && weight <= limits.RowBytes; i++ {
			if isValid(data, i) {
				span := elements(i)
				weight += weigh(data.Children()[0], span.Lo, span.Hi)
			}
		}
	case arrow.ListLikeType:
		elements := listSpans(data)
		first, last := elements(lo).Lo, elements(hi-1).Hi
		weight += last - first + weigh(data.Children()[0], first, last)
	case *arrow.DictionaryType:
		// Rows take their share of a dictionary, as a large one is cut down to what they use.
		if size := data.Dictionary().Len(); size > 0 {
			sample := min(size, count, 1024)
			weight += weigh(data.Dictionary(), 0, sample) / sample * min(size, count)
		}
	case *arrow.RunEndEncodedType:
		first, end := arrowipc.RunsOf(data.Children()[0], lo, hi)
		weight += weigh(data.Children()[1], first, end)
	case *arrow.StringViewType, *arrow.BinaryViewType:
		for i, view := range buffer[arrow.ViewHeader](data, 1)[lo:hi] {
			if isValid(data, lo+i) {
				weight += view.Len()
			}
		}
	case *arrow.StringType, *arrow.BinaryType:
		weight += int(buffer[int32](data, 1)[hi] - buffer[int32](data, 1)[lo])
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		weight += int(buffer[int64](data, 1)[hi] - buffer[int64](data, 1)[lo])
	case arrow.FixedWidthDataType:
		weight += count * max(t.BitWidth()/8-spread.ValueBytes, 0)
	}
	return min(weight, tooHeavy)
}
