package ioplan

import (
	"container/list"
	"slices"
	"sort"
	"sync"
)

// extentOverhead is what an extent costs beside its bytes.
const extentOverhead = 128

// extent is a cached range of a file. Its bytes never change.
type extent struct {
	byteRange
	bytes []byte
	file  *File
	use   *list.Element
}

// cache keeps the most recently used extents of a device's files.
// Its lock also guards each [File]'s extents.
type cache struct {
	limit int64

	mu   sync.Mutex
	size int64
	uses list.List // of *extent, the most recent first
}

// admits keeps one long read from emptying the cache.
func (c *cache) admits(r byteRange) bool { return c != nil && r.Len() <= c.limit/8 }

// within appends f's extents that touch span, in order.
func (c *cache) within(found []*extent, f *File, span byteRange) []*extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range f.extents[firstEndingAfter(f.extents, span.Start):] {
		if e.Start >= span.End {
			break
		}
		c.uses.MoveToFront(e.use)
		found = append(found, e)
	}
	return found
}

// add keeps e, unless a concurrent read has cached some of its bytes.
func (c *cache) add(e *extent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := e.file
	at := firstEndingAfter(f.extents, e.Start)
	if at < len(f.extents) && f.extents[at].Start < e.End {
		return
	}
	f.extents, e.use = slices.Insert(f.extents, at, e), c.uses.PushFront(e)
	for c.size += e.Len() + extentOverhead; c.size > c.limit; {
		old := c.uses.Remove(c.uses.Back()).(*extent)
		at := firstEndingAfter(old.file.extents, old.Start)
		old.file.extents = slices.Delete(old.file.extents, at, at+1)
		c.size -= old.Len() + extentOverhead
	}
}

func firstEndingAfter(extents []*extent, offset int64) int {
	return sort.Search(len(extents), func(i int) bool { return extents[i].End > offset })
}

// fill copies e's bytes to the pieces that want them. The pieces are sorted and disjoint.
func (e *extent) fill(pieces []Part) {
	for _, p := range touching(pieces, e.byteRange) {
		start := max(p.Offset, e.Start)
		copy(p.Into[start-p.Offset:], e.bytes[start-e.Start:])
	}
}
