package scan

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
)

// loan is memory that is reused once the last of its holders is done: that of a decoded
// spread, or of one batch, whose buffers have it as their allocator.
type loan struct {
	memory.GoAllocator
	arena   arena.Arena
	source  *loan // that this one points into, if any
	holders atomic.Int64
}

func newLoan(source *loan) *loan {
	l := &loan{source: source}
	if l.holders.Store(1); source != nil {
		source.holders.Add(1)
	}
	return l
}

// buffer wraps memory of the arena.
func (l *loan) buffer(data []byte) *memory.Buffer {
	l.holders.Add(1)
	return memory.NewBufferWithAllocator(data, l)
}

// Free is called for each buffer that is released.
func (l *loan) Free([]byte) {
	if l.holders.Add(-1) == 0 {
		if l.arena.Release(); l.source != nil {
			l.source.Free(nil)
		}
	}
}

// sharedZeros stands behind every buffer of nulls, so that an encoder can send them once.
var sharedZeros [4 * (maxBatchRows + 16)]byte

func zeros(size int) *memory.Buffer {
	if size > len(sharedZeros) {
		return memory.NewBufferBytes(make([]byte, size))
	}
	return memory.NewBufferBytes(sharedZeros[:size:size])
}
