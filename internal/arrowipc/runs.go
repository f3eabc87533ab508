package arrowipc

import (
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
)

// RunEnd returns where run i ends, given the first child of a run-end encoded array.
func RunEnd(ends arrow.ArrayData, i int) int {
	switch i += ends.Offset(); ends.DataType().ID() {
	case arrow.INT16:
		return int(valuesOf[int16](ends, 1)[i])
	case arrow.INT32:
		return int(valuesOf[int32](ends, 1)[i])
	}
	return int(valuesOf[int64](ends, 1)[i])
}

// RunsOf returns the runs, from first up to end, that cover the values from lo up to hi.
func RunsOf(ends arrow.ArrayData, lo, hi int) (first, end int) {
	if lo == hi {
		return 0, 0
	}
	first = sort.Search(ends.Len(), func(i int) bool { return RunEnd(ends, i) > lo })
	return first, sort.Search(ends.Len(), func(i int) bool { return RunEnd(ends, i) >= hi }) + 1
}
