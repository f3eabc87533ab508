package ioplan

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Past slowLatency a round trip costs more than decoding what it brings.
	slowLatency = 250 * time.Microsecond

	maxGap         = 1 << 20
	minCap, maxCap = 1 << 20, 16 << 20
)

// estimate models a read's duration as latency + size/bandwidth, in seconds and bytes.
type estimate struct{ latency, bandwidth float64 }

var (
	pageCache   = estimate{latency: 1e-6, bandwidth: 4e9}
	objectStore = estimate{latency: 20e-3, bandwidth: 100e6}
)

func (e *estimate) slow() bool { return e.latency > slowLatency.Seconds() }

// breakEven is how many bytes take as long to move as a read takes to start.
func (e *estimate) breakEven() int64 { return int64(e.latency * e.bandwidth) }

// gap stays under breakEven, so that an error in the estimate does not make
// coalescing a loss. On a slow device requests overlap, and one more costs only a
// share of its latency.
func (e *estimate) gap() int64 {
	if e.slow() {
		return min(e.breakEven()/8, maxGap)
	}
	return min(e.breakEven()/2, maxGap)
}

// cap is where latency has become a small part of a read, and a second read in
// parallel gains more than a longer one.
func (e *estimate) cap() int64 { return min(max(2*e.breakEven(), minCap), maxCap) }

// meter learns latency from short reads and bandwidth from long ones.
type meter struct {
	estimate atomic.Pointer[estimate]
	epoch    time.Time

	mu                 sync.Mutex
	latency, byteTimes window
}

func (m *meter) start(remote bool) {
	m.epoch = time.Now()
	if remote {
		m.estimate.Store(&objectStore)
	} else {
		m.estimate.Store(&pageCache)
	}
}

// now reads only the monotonic clock, at half the price of [time.Now].
func (m *meter) now() time.Duration { return time.Since(m.epoch) }

func (m *meter) observe(size int64, took time.Duration) {
	if !m.mu.TryLock() {
		return // a lost sample is cheaper than a wait
	}
	defer m.mu.Unlock()
	e, seconds, bytes := *m.estimate.Load(), took.Seconds(), float64(size)
	var full bool
	switch {
	case seconds <= 0: // a coarse clock
	case size <= max(e.gap(), 16<<10):
		e.latency, full = m.latency.add(max(seconds-bytes/e.bandwidth, seconds/4))
	case size >= max(e.breakEven()/2, 64<<10):
		var perByte float64
		perByte, full = m.byteTimes.add(max(seconds-e.latency, seconds/4) / bytes)
		e.bandwidth = 1 / perByte
	}
	if full {
		m.estimate.Store(new(e))
	}
}

// window gathers durations and gives the lower quartile of each batch: being
// descheduled makes a read look slow, and nothing makes one look fast.
type window struct {
	samples [16]float64
	n       int
}

func (w *window) add(sample float64) (quartile float64, full bool) {
	w.samples[w.n] = sample
	if w.n++; w.n < len(w.samples) {
		return 0, false
	}
	w.n = 0
	slices.Sort(w.samples[:])
	return w.samples[len(w.samples)/4], true
}
