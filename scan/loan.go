package scan

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
)

// loan is the memory of one batch. It is the allocator of the batch's buffers,
// and is reused once the last of them has been released.
type loan struct {
	memory.GoAllocator
	arena   arena.Arena
	holders atomic.Int64
}

func newLoan() *loan {
	l := new(loan)
	l.holders.Store(1)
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
		l.arena.Release()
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
