package arena

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// stockLife is how long an unused stock keeps its items.
const stockLife = 5 * time.Second

// Stock keeps a few large things for reuse. A sync.Pool hides an item from all but the
// processor that put it there, which would double the number of these in memory.
type Stock[T any] struct {
	mu     sync.Mutex
	items  []T // the latest first
	expiry *time.Timer
}

// Take returns the latest item that fits, if one does.
func (s *Stock[T]) Take(fits func(T) bool) (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.items, fits)
	if i >= 0 {
		item = s.items[i]
		s.items = slices.Delete(s.items, i, i+1)
	}
	return item, i >= 0
}

// Put adds an item, in the place of the oldest if the stock is full.
func (s *Stock[T]) Put(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = slices.Insert(s.items, 0, item)
	s.items = slices.Delete(s.items, min(len(s.items), 2*runtime.GOMAXPROCS(0)+2), len(s.items))
	if s.expiry == nil {
		s.expiry = time.AfterFunc(stockLife, s.clear)
	}
	s.expiry.Reset(stockLife)
}

func (s *Stock[T]) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = nil
}
