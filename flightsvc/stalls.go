package flightsvc

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
)

// A client may pause for as long as it likes, as a notebook does between batches,
// until others need what its call holds. Then the calls that stood longest are ended.

var errStalled = fault.Exhausted.Errorf("the server ended this call because it stood still while others needed its memory or stream: " +
	"try again, and read or write without long pauses")

// waitForClient marks the call as standing until done is called.
func (c *call) waitForClient() (done func()) {
	since := new(time.Now())
	if !c.waitingSince.CompareAndSwap(nil, since) { // a put may wait both ways at once
		return func() {}
	}
	return func() { c.waitingSince.Store(nil) }
}

// watchStalls frees the memory of stalled calls whenever others wait for it.
func (g *gate) watchStalls(ctx context.Context) {
	ticks := time.Tick(g.stall / 8)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if wanted := g.memory.Wanted(); wanted > 0 {
				g.reclaim(wanted)
			}
		}
	}
}

func (g *gate) reclaim(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.stalled() {
		if held := c.account.Held(); held > 0 && bytes > 0 {
			bytes -= held
			g.evict(c)
		}
	}
}

// stalled returns the calls that have stood too long, the longest first. The caller holds g.mu.
func (g *gate) stalled() []*call {
	since := map[*call]time.Time{}
	for c := range g.calls {
		if t := c.waitingSince.Load(); t != nil && time.Since(*t) > g.stall {
			since[c] = *t
		}
	}
	return slices.SortedFunc(maps.Keys(since), func(a, b *call) int { return since[a].Compare(since[b]) })
}

// evict ends a call. That cancels its context, so its handler returns. The caller holds g.mu.
func (g *gate) evict(c *call) {
	delete(g.calls, c)
	c.evicted.Store(true)
	g.metrics.evictions.Inc()
	_ = c.transport.WriteStatus(wire.Status(errStalled)) // it fails only if the call is over
}
