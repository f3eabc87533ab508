package ingest

import (
	"runtime"
	"sync"
	"time"
)

// stockLife is how long an unused stock keeps its items.
const stockLife = 5 * time.Second

// stock keeps large things for reuse. A sync.Pool hides an item from all but the
// processor that put it there, which would double the number of these in memory.
type stock[T any] struct {
	mu     sync.Mutex
	items  []T
	expiry *time.Timer
}

func (s *stock[T]) take() (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.items) - 1; last >= 0 {
		item, s.items[last] = s.items[last], item
		s.items, ok = s.items[:last], true
	}
	return item, ok
}

func (s *stock[T]) put(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.items) <= runtime.GOMAXPROCS(0) {
		s.items = append(s.items, item)
	}
	if s.expiry == nil {
		s.expiry = time.AfterFunc(stockLife, s.clear)
	}
	s.expiry.Reset(stockLife)
}

func (s *stock[T]) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = nil
}
