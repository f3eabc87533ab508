package arrowipc

import (
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/flightd/flightd/internal/arena"
)

// flattener lists the nodes and buffers of one message. The format has no slices,
// so it trims buffers to the values sent, and rewrites those that point into others.
type flattener struct {
	message      *Message
	nodes        []pair
	buffers      [][]byte
	variadic     []int64
	dictionaries []arrow.ArrayData

	places   []pair
	distinct [][]byte
	index    map[address]int // into distinct
	builder  *flatbuffers.Builder
	spare    []byte
}

var flatteners = sync.Pool{New: func() any {
	return &flattener{index: map[address]int{}, builder: flatbuffers.NewBuilder(1024)}
}}

func newFlattener() *flattener {
	f := flatteners.Get().(*flattener)
	f.message = new(Message)
	return f
}

func (f *flattener) recycle() {
	clear(f.buffers)
	clear(f.dictionaries)
	clear(f.distinct)
	clear(f.index)
	f.message, f.nodes, f.buffers, f.variadic = nil, f.nodes[:0], f.buffers[:0], f.variadic[:0]
	f.dictionaries, f.places, f.distinct = f.dictionaries[:0], f.places[:0], f.distinct[:0]
	flatteners.Put(f)
}

func (f *flattener) add(buffer []byte) { f.buffers = append(f.buffers, buffer) }

// array adds n values of a, starting at its value from.
func (f *flattener) array(a arrow.ArrayData, from, n int) {
	dt := Storage(a.DataType())
	at := a.Offset() + from
	f.node(a, dt.ID(), at, n)
	switch dt.ID() {
	case arrow.NULL:
	case arrow.BOOL:
		f.bits(bytesOf(a, 1), at, n)
	case arrow.STRING, arrow.BINARY:
		lo, hi := addOffsets[int32](f, a, at, n)
		f.add(bytesOf(a, 2)[lo:hi])
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		lo, hi := addOffsets[int64](f, a, at, n)
		f.add(bytesOf(a, 2)[lo:hi])
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		f.views(a, at, n)
	case arrow.LIST, arrow.MAP:
		lo, hi := addOffsets[int32](f, a, at, n)
		f.children(a, lo, hi-lo)
	case arrow.LARGE_LIST:
		lo, hi := addOffsets[int64](f, a, at, n)
		f.children(a, lo, hi-lo)
	case arrow.LIST_VIEW:
		addListViews[int32](f, a, at, n)
	case arrow.LARGE_LIST_VIEW:
		addListViews[int64](f, a, at, n)
	case arrow.FIXED_SIZE_LIST:
		size := int(dt.(*arrow.FixedSizeListType).Len())
		f.children(a, at*size, n*size)
	case arrow.STRUCT:
		f.children(a, at, n)
	case arrow.SPARSE_UNION:
		f.add(fixed(a, 1, at, n, 1))
		f.children(a, at, n)
	case arrow.DENSE_UNION:
		f.denseUnion(a, dt.(arrow.UnionType), at, n)
	case arrow.RUN_END_ENCODED:
		f.runs(a, at, n)
	case arrow.DICTIONARY:
		values, _ := a.Dictionary().(*array.Data)
		if values == nil {
			values = emptyData(dt.(*arrow.DictionaryType).ValueType)
		}
		f.dictionaries = append(f.dictionaries, values)
		fallthrough
	default:
		f.add(fixed(a, 1, at, n, bitWidth(dt)/8))
	}
}

func (f *flattener) children(a arrow.ArrayData, from, n int) {
	for _, child := range a.Children() {
		f.array(child, from, n)
	}
}

// node adds an array's length, null count and validity bitmap.
func (f *flattener) node(a arrow.ArrayData, id arrow.Type, at, n int) {
	nulls := a.NullN()
	switch bitmap := bytesOf(a, 0); {
	case id == arrow.NULL:
		nulls = n
	case !hasBitmap(id):
		nulls = 0
	default:
		if len(bitmap) == 0 || n == 0 {
			nulls = 0
		} else if nulls < 0 || n != a.Len() {
			nulls = n - bitutil.CountSetBits(bitmap, at, n)
		}
		if nulls == 0 {
			f.add(nil)
		} else {
			f.bits(bitmap, at, n)
		}
	}
	f.nodes = append(f.nodes, pair{int64(n), int64(nulls)})
}

func (f *flattener) bits(bitmap []byte, at, n int) {
	switch size := (n + 7) / 8; {
	case n == 0:
		f.add(nil)
	case at%8 == 0:
		f.add(bitmap[at/8:][:size])
	default:
		shifted := arena.Make[byte](&f.message.scratch, size)
		shifted[size-1] = 0
		bitutil.CopyBitmap(bitmap, at, n, shifted, 0)
		f.add(shifted)
	}
}

// fixed returns n values of the given width from a's i-th buffer.
func fixed(a arrow.ArrayData, i, at, n, width int) []byte {
	if n == 0 {
		return nil
	}
	return bytesOf(a, i)[at*width : (at+n)*width]
}

// addOffsets adds offsets that start at zero, and returns the range that they covered.
func addOffsets[T offsetType](f *flattener, a arrow.ArrayData, at, n int) (lo, hi int) {
	if n == 0 {
		f.add(arena.Bytes(arena.Cast[T](zeros[:])[:1]))
		return 0, 0
	}
	offsets := valuesOf[T](a, 1)[at : at+n+1]
	first, last := offsets[0], offsets[n]
	if first != 0 {
		moved := arena.Make[T](&f.message.scratch, n+1)
		for i, offset := range offsets {
			moved[i] = offset - first
		}
		offsets = moved
	}
	f.add(arena.Bytes(offsets))
	return int(first), int(last)
}

func addListViews[T offsetType](f *flattener, a arrow.ArrayData, at, n int) {
	var offsets, sizes []T
	if n > 0 {
		offsets, sizes = valuesOf[T](a, 1)[at:at+n], valuesOf[T](a, 2)[at:at+n]
	}
	lo, hi := T(a.Children()[0].Len()), T(0)
	for i, size := range sizes {
		if size > 0 {
			lo, hi = min(lo, offsets[i]), max(hi, offsets[i]+size)
		}
	}
	lo = min(lo, hi)
	moved := arena.Make[T](&f.message.scratch, n)
	for i, offset := range offsets {
		moved[i] = min(max(offset, lo), hi) - lo
	}
	f.add(arena.Bytes(moved))
	f.add(arena.Bytes(sizes))
	f.children(a, int(lo), int(hi-lo))
}

// views adds a view array. If its data buffers are mostly unused, as after slicing,
// the values are gathered into a new one.
func (f *flattener) views(a arrow.ArrayData, at, n int) {
	views := fixed(a, 1, at, n, viewBytes)
	isLong := func(i int) bool { return le.Uint32(views[viewBytes*i:]) > viewInline && isValid(a, at-a.Offset()+i) }
	var used, held int
	for i := range n {
		if isLong(i) {
			used += int(le.Uint32(views[viewBytes*i:]))
		}
	}
	for i := 2; i < len(a.Buffers()); i++ {
		held += len(bytesOf(a, i))
	}
	if used >= held-held/8 || used > math.MaxInt32 {
		f.add(views)
		for i := 2; i < len(a.Buffers()); i++ {
			f.add(bytesOf(a, i))
		}
		f.variadic = append(f.variadic, int64(len(a.Buffers())-2))
		return
	}
	moved, data := f.copyOf(views), arena.Make[byte](&f.message.scratch, used)[:0]
	for i := range n {
		if view := moved[viewBytes*i:][:viewBytes]; isLong(i) {
			value, _ := viewed(a, view)
			le.PutUint64(view[8:], uint64(len(data))<<32)
			data = append(data, value...)
		} else if le.Uint32(view) > viewInline {
			clear(view)
		}
	}
	f.add(moved)
	f.add(data)
	f.variadic = append(f.variadic, 1)
}

func (f *flattener) denseUnion(a arrow.ArrayData, dt arrow.UnionType, at, n int) {
	codes, offsets := fixed(a, 1, at, n, 1), arrow.GetData[int32](fixed(a, 2, at, n, 4))
	var used [int(arrow.MaxUnionTypeCode) + 1]struct{ lo, hi int32 }
	for i, code := range codes {
		if u := &used[code]; u.hi == 0 {
			u.lo, u.hi = offsets[i], offsets[i]+1
		} else {
			u.lo, u.hi = min(u.lo, offsets[i]), max(u.hi, offsets[i]+1)
		}
	}
	moved := arena.Make[int32](&f.message.scratch, n)
	for i, code := range codes {
		moved[i] = offsets[i] - used[code].lo
	}
	f.add(codes)
	f.add(arena.Bytes(moved))
	for i, code := range dt.TypeCodes() {
		f.array(a.Children()[i], int(used[code].lo), int(used[code].hi-used[code].lo))
	}
}

func (f *flattener) runs(a arrow.ArrayData, at, n int) {
	ends := a.Children()[0]
	first, end := RunsOf(ends, at, at+n)
	count := end - first
	width := bitWidth(ends.DataType()) / 8
	moved := arena.Make[byte](&f.message.scratch, count*width+8)
	for i := range count {
		le.PutUint64(moved[i*width:], uint64(min(RunEnd(ends, first+i)-at, n)))
	}
	f.nodes = append(f.nodes, pair{int64(count), 0})
	f.add(nil)
	f.add(moved[:count*width])
	f.array(a.Children()[1], first, count)
}
