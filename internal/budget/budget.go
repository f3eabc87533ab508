// Package budget shares a fixed amount of memory among concurrent scans and uploads.
//
// Work states what it is about to hold and waits its turn, so that load shows as
// delay and then as a clear refusal, never as the process running out of memory.
package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/flightd/flightd/fault"
)

// Budget is an amount of memory, lent in order of asking. A nil Budget is unlimited.
type Budget struct {
	size     int64
	patience time.Duration
	free     *semaphore.Weighted
	used     atomic.Int64
	waiting  atomic.Int64
}

// New returns a budget of size bytes whose callers wait at most patience.
func New(size int64, patience time.Duration) *Budget {
	return &Budget{size: size, patience: patience, free: semaphore.NewWeighted(size)}
}

// Acquire takes bytes from the budget until release is called, which may be done
// more than once. It waits for others to give memory back, and then fails with
// [fault.Exhausted]. A request above the whole budget takes the whole budget.
//
// A caller that waits while holding memory can block others who do the same:
// take all but the first loan with [Budget.TryAcquire].
func (b *Budget) Acquire(ctx context.Context, bytes int64) (release func(), err error) {
	if release, ok := b.TryAcquire(bytes); ok {
		return release, nil
	}
	bytes = min(bytes, b.size)
	b.waiting.Add(1)
	defer b.waiting.Add(-1)
	patient, cancel := context.WithTimeout(ctx, b.patience)
	defer cancel()
	if b.free.Acquire(patient, bytes) == nil {
		return b.lend(bytes), nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, fault.Exhausted.Errorf("the server's memory budget of %d MiB stayed full for %v: try again later, or raise --memory",
		b.size>>20, b.patience)
}

// TryAcquire is [Budget.Acquire] without waiting. It fails while others wait.
func (b *Budget) TryAcquire(bytes int64) (release func(), ok bool) {
	if b == nil || bytes <= 0 {
		return func() {}, true
	}
	bytes = min(bytes, b.size)
	if !b.free.TryAcquire(bytes) {
		return nil, false
	}
	return b.lend(bytes), true
}

func (b *Budget) lend(bytes int64) (release func()) {
	b.used.Add(bytes)
	return sync.OnceFunc(func() {
		b.used.Add(-bytes)
		b.free.Release(bytes)
	})
}

// Used returns the bytes now on loan.
func (b *Budget) Used() int64 { return b.used.Load() }

// Waiting returns how many callers are waiting for memory.
func (b *Budget) Waiting() int64 { return b.waiting.Load() }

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
