package arrowipc

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/limits"
)

// load wraps the body of a RecordBatch table as validated arrays, and returns the memory that they hold.
func (d *Decoder) load(t table, body []byte, loan *arena.Loan, version int64, columns []column) (arrays []arrow.Array, rows, bytes int64, err error) {
	rows = t.int(batchLength, 8, 0)
	l := loader{table: t, loan: loan, version: version, nodes: t.vector(batchNodes, 16), variadic: t.vector(batchVariadicCounts, 8)}
	if rows < 0 || rows > math.MaxInt32 {
		t.fail("a batch claims %d rows", rows)
	}
	if l.buffers, bytes, err = d.buffers(t, body); err != nil {
		return nil, 0, 0, err
	}
	defer func() { release(l.made) }()
	l.mostValues = max(rows, 8*bytes+limits.ArrowUnbackedValues)
	validator := newValidator(false)
	arrays = make([]arrow.Array, len(columns))
	for i, c := range columns {
		data := l.array(c)
		if t.err != nil {
			return nil, 0, 0, t.err
		}
		if err := validator.column(c.name, data, rows); err != nil {
			return nil, 0, 0, err
		}
		arrays[i] = array.MakeFromData(data)
	}
	if len(l.nodes) != 0 || len(l.buffers) != 0 {
		t.fail("a batch has more arrays or buffers than its schema")
	}
	return arrays, rows, bytes, t.err
}

// buffers cuts a body into the buffers that t lists, and returns the memory that they hold.
func (d *Decoder) buffers(t table, body []byte) (buffers [][]byte, bytes int64, err error) {
	if uintptr(unsafe.Pointer(unsafe.SliceData(body)))%8 != 0 {
		body = append(aligned(len(body))[:0], body...)
	}
	listed, compression := t.vector(batchBuffers, 16), t.table(batchCompression)
	codec, method := compression.int(0, 1, 0), compression.int(1, 1, 0)
	if t.err != nil {
		return nil, 0, t.err
	}
	buffers = make([][]byte, len(listed)/16)
	for i := range buffers {
		at, size := le.Uint64(listed[16*i:]), le.Uint64(listed[16*i+8:])
		if size == 0 {
			continue
		}
		if at%8 != 0 || at > uint64(len(body)) || size > uint64(len(body))-at {
			return nil, 0, malformed("a buffer of %d bytes at offset %d is unaligned, or outside the body of %d bytes", size, at, len(body))
		}
		buffers[i] = body[at : at+size : at+size]
	}
	if !compression.present() {
		return buffers, int64(len(body)), nil
	}
	if method != 0 || codec < 0 || codec > 1 {
		return nil, 0, fault.Unsupported.Errorf("this Arrow data has an unknown compression: use lz4, zstd or none")
	}
	bytes, err = d.inflater.inflateAll(buffers, LZ4+Compression(codec), d.Reserve)
	return buffers, bytes + int64(len(body)), err
}

// aligned returns n zero bytes that can be read as numbers of any width.
func aligned(n int) []byte { return arrow.GetBytes(make([]uint64, (n+7)/8))[:n] }

// loader deals a batch's nodes and buffers out to its arrays, in schema order.
type loader struct {
	table
	version         int64
	nodes, variadic []byte
	buffers         [][]byte
	mostValues      int64
	loan            *arena.Loan
	made            []interface{ Release() } // parts that the finished arrays hold by themselves
}

func release[T interface{ Release() }](all []T) {
	for _, one := range all {
		one.Release()
	}
}

// keep notes a part as made, and returns it.
func keep[T interface{ Release() }](l *loader, part T) T {
	l.made = append(l.made, part)
	return part
}

func (l *loader) array(c column) *array.Data {
	if len(l.nodes) == 0 {
		l.fail("a batch has no array for field %q", c.name)
		return nil
	}
	length, nulls := int64(le.Uint64(l.nodes)), int64(le.Uint64(l.nodes[8:]))
	l.nodes = l.nodes[16:]
	if length < 0 || length > min(l.mostValues, math.MaxInt32) || nulls < 0 || nulls > length {
		l.fail("field %q claims %d values and %d nulls, which its message cannot hold", c.name, length, nulls)
		return nil
	}
	storage := Storage(c.dataType)
	buffers := l.arrayBuffers(storage, length, nulls)
	if l.err != nil {
		return nil
	}
	if storage.ID() == arrow.NULL {
		nulls = length
	}
	if c.values != nil {
		values, err := c.values.current()
		if err != nil {
			l.err = err
			return nil
		}
		return keep(l, array.NewDataWithDictionary(c.dataType, int(length), buffers, int(nulls), 0, values.(*array.Data)))
	}
	children := make([]arrow.ArrayData, len(c.children))
	for i, child := range c.children {
		if children[i] = l.array(child); l.err != nil {
			return nil
		}
	}
	return keep(l, array.NewData(c.dataType, int(length), buffers, children, int(nulls), 0))
}

func (l *loader) arrayBuffers(storage arrow.DataType, length, nulls int64) []*memory.Buffer {
	id := storage.ID()
	count := bufferCount(id)
	if id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW {
		if len(l.variadic) == 0 || le.Uint64(l.variadic) > uint64(len(l.buffers)) {
			l.fail("a view array has a missing or false count of buffers")
			return nil
		}
		count, l.variadic = count+int(le.Uint64(l.variadic)), l.variadic[8:]
	}
	buffers := make([]*memory.Buffer, count)
	// Unions had a bitmap until version 5.
	if hasBitmap(id) || arrow.IsUnion(id) && l.version == versionV4 {
		if bitmap := l.next(); nulls > 0 {
			buffers[0] = keep(l, l.loan.Buffer(bitmap))
		}
	}
	for i := 1; i < count; i++ {
		if b := l.next(); len(b) == 0 && length == 0 {
			buffers[i] = emptyBuffer(storage, i)
		} else {
			buffers[i] = keep(l, l.loan.Buffer(b))
		}
	}
	return buffers
}

func (l *loader) next() (buffer []byte) {
	if len(l.buffers) == 0 {
		l.fail("a batch has fewer buffers than its schema needs")
		return nil
	}
	buffer, l.buffers = l.buffers[0], l.buffers[1:]
	return buffer
}
