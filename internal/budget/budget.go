// Package budget shares a fixed amount of memory among concurrent scans and uploads.
//
// Work states what it is about to hold and waits its turn, so that load shows as
// delay and then as a clear refusal, never as the process running out of memory.
//
// An upload holds its input while it asks for the memory to work on it. So that such
// callers cannot block each other for good, inputs together get three quarters of
// the budget, and no other loan counts for more than the last quarter.
package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/flightd/flightd/fault"
)

// Budget is an account on an amount of memory, which is lent in order of asking.
// A nil Budget lends without limit.
type Budget struct {
	*pool

	mu           sync.Mutex
	held, inputs int64 // inputs are part of held
	closed       bool
}

type pool struct {
	size             int64
	patience         time.Duration
	free, freeInputs *semaphore.Weighted
	used, wanted     atomic.Int64
}

// New returns a budget of size bytes whose callers wait at most patience.
func New(size int64, patience time.Duration) *Budget {
	p := &pool{size: size, patience: patience, free: semaphore.NewWeighted(size)}
	p.freeInputs = semaphore.NewWeighted(p.LargestInput())
	return &Budget{pool: p}
}

// Account returns a new account on the same memory, for one call.
func (b *Budget) Account() *Budget { return &Budget{pool: b.pool} }

// Close gives back all of the account's loans. Later ones end as soon as they are made.
func (b *Budget) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.repay(b.held, b.inputs)
}

// Acquire takes bytes from the budget until release is called, which may be done more
// than once. It waits for others to give memory back, and then fails with [fault.Exhausted].
//
// A caller that waits while holding memory can block others who do the same:
// take all but the first loan with [Budget.TryAcquire].
func (b *Budget) Acquire(ctx context.Context, bytes int64) (release func(), err error) {
	if release, ok := b.TryAcquire(bytes); ok {
		return release, nil
	}
	bytes = b.clamp(bytes)
	if err := b.wait(ctx, b.free, bytes); err != nil {
		return nil, err
	}
	return b.lend(bytes, 0), nil
}

// TryAcquire is [Budget.Acquire] without waiting. It fails while others wait.
func (b *Budget) TryAcquire(bytes int64) (release func(), ok bool) {
	if b == nil || bytes <= 0 {
		return func() {}, true
	}
	if bytes = b.clamp(bytes); !b.free.TryAcquire(bytes) {
		return nil, false
	}
	return b.lend(bytes, 0), true
}

// AcquireInput is [Budget.Acquire] for an upload's message, which may be held while acquiring more.
func (b *Budget) AcquireInput(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes > b.LargestInput() {
		return nil, fault.Exhausted.Errorf("a batch of %d MiB is over this server's limit of %d MiB: send smaller batches "+
			"(in pyarrow, write_table(table, max_chunksize=...)), or raise --memory", bytes>>20, b.LargestInput()>>20)
	}
	if err := b.wait(ctx, b.freeInputs, bytes); err != nil {
		return nil, err
	}
	if err := b.wait(ctx, b.free, bytes); err != nil {
		b.freeInputs.Release(bytes)
		return nil, err
	}
	return b.lend(bytes, bytes), nil
}

// Held returns the bytes on loan to this account.
func (b *Budget) Held() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held
}

func (b *Budget) lend(bytes, inputs int64) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used.Add(bytes)
	if b.held, b.inputs = b.held+bytes, b.inputs+inputs; b.closed {
		b.repay(bytes, inputs)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if !b.closed {
			b.repay(bytes, inputs)
			bytes, inputs = 0, 0
		}
	}
}

func (b *Budget) repay(bytes, inputs int64) {
	b.held, b.inputs = b.held-bytes, b.inputs-inputs
	b.used.Add(-bytes)
	b.free.Release(bytes)
	b.freeInputs.Release(inputs)
}

// LargestInput returns the most that [Budget.AcquireInput] lends.
func (p *pool) LargestInput() int64 { return p.size - p.size/4 }

// Used returns the bytes on loan to all accounts.
func (p *pool) Used() int64 { return p.used.Load() }

// Wanted returns the bytes that callers are waiting for.
func (p *pool) Wanted() int64 { return p.wanted.Load() }

func (p *pool) clamp(bytes int64) int64 { return min(bytes, p.size/4) }

func (p *pool) wait(ctx context.Context, s *semaphore.Weighted, bytes int64) error {
	if s.TryAcquire(bytes) {
		return nil
	}
	p.wanted.Add(bytes)
	defer p.wanted.Add(-bytes)
	patient, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	if s.Acquire(patient, bytes) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault.Exhausted.Errorf("the server's memory budget of %d MiB stayed full for %v: try again later, or raise --memory",
		p.size>>20, p.patience)
}

type contextKey struct{}

// With returns a context whose work draws on b.
func With(ctx context.Context, b *Budget) context.Context {
	return context.WithValue(ctx, contextKey{}, b)
}

// From returns the budget of ctx, which is nil, and so unlimited, if none was set.
func From(ctx context.Context) *Budget {
	b, _ := ctx.Value(contextKey{}).(*Budget)
	return b
}
