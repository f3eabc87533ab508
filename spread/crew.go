package spread

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

const (
	maxHelpers = 3
	// helperBytes is how much fetched data is worth the waking of another core.
	helperBytes = 64 << 10
)

var decoders = sync.Pool{New: func() any { return new(column.Decoder) }}

// subtree is a node that is yet to be decoded, with all that is under it.
type subtree struct {
	node       *Node
	outline    *Outline
	projection *Projection
	spans      []Span
}

// crew shares the nodes of one spread among goroutines. A scan that finds its rows in one
// spread would otherwise use one core. Where all are busy, the helpers find nothing left to do.
type crew struct {
	*Reader
	mu      sync.Mutex
	changed sync.Cond
	waiting []subtree
	busy    int
	err     error
}

func (r *Reader) decodeAll(root subtree) error {
	c := &crew{Reader: r, waiting: []subtree{root}}
	c.changed.L = &c.mu
	var helpers sync.WaitGroup
	memory := make([]arena.Arena, min(runtime.GOMAXPROCS(0)-1, maxHelpers, r.fetchedBytes/helperBytes))
	for i := range memory {
		helpers.Go(func() { c.work(&memory[i]) })
	}
	c.work(&r.memory)
	helpers.Wait()
	for i := range memory {
		r.memory.Adopt(&memory[i])
	}
	return c.err
}

// work decodes nodes until none is left.
func (c *crew) work(memory *arena.Arena) {
	d := decoder{Reader: c.Reader, columns: decoders.Get().(*column.Decoder), memory: memory}
	// The columns hold no more than the spread weighs, but a lender is decoded for each borrower.
	d.columns.Memory, d.columns.Allowance = memory, int(min(128*c.Weight+1<<20, maxValues))
	d.columns.PagesRead, d.columns.PagesSkipped = 0, 0

	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && c.busy+len(c.waiting) > 0 {
		if len(c.waiting) == 0 {
			c.changed.Wait()
			continue
		}
		next := pop(&c.waiting)
		c.busy++
		c.mu.Unlock()
		d.guard(next)
		slices.Reverse(d.found) // so that they are taken in order: the members of a group share codes
		c.mu.Lock()
		c.busy--
		c.waiting, c.err, d.found = append(c.waiting, d.found...), cmp.Or(c.err, d.err), d.found[:0]
		c.changed.Broadcast()
	}
	c.PagesRead += d.columns.PagesRead
	c.PagesSkipped += d.columns.PagesSkipped
	if d.columns.Memory = nil; d.err == nil {
		decoders.Put(d.columns)
	}
}

// guard decodes a node. A fault on a helper's goroutine must not end a server.
func (d *decoder) guard(t subtree) {
	defer func() {
		if cause := recover(); cause != nil {
			d.err = fault.Internal.Errorf("decoding %s: %v\n%s", d.file.Name(), cause, debug.Stack())
		}
	}()
	d.node(t)
}
