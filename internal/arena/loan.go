package arena

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Loan is an arena that is released once the last of its holders is done. It is the
// allocator of the Arrow buffers that point into it, each of which is a holder.
type Loan struct {
	Arena
	memory.GoAllocator
	source  *Loan
	holders atomic.Int64
}

// NewLoan returns a loan that its caller holds. It holds source, unless that is nil.
func NewLoan(source *Loan) *Loan {
	l := &Loan{source: source}
	if l.holders.Store(1); source != nil {
		source.holders.Add(1)
	}
	return l
}

// Buffer wraps memory of the loan or of its source. With a nil loan, that is the collector's.
func (l *Loan) Buffer(data []byte) *memory.Buffer {
	if l == nil {
		return memory.NewBufferBytes(data)
	}
	l.holders.Add(1)
	return memory.NewBufferWithAllocator(data, l)
}

// Release takes a holder away.
func (l *Loan) Release() {
	if l != nil && l.holders.Add(-1) == 0 {
		l.Arena.Release()
		l.source.Release()
	}
}

// Free is called for each buffer that is released.
func (l *Loan) Free([]byte) { l.Release() }
