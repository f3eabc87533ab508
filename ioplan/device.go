package ioplan

import (
	"cmp"
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/flightd/flightd/fault"
)

const (
	defaultInFlight = 64 << 20
	maxRequests     = 64 // reads under way at once on one device
)

// Source is a file's bytes. It must allow concurrent calls.
type Source interface {
	// ReadAt fills each buffer in turn with the bytes from offset on.
	// It returns [io.ErrUnexpectedEOF] if the file ends first.
	ReadAt(ctx context.Context, offset int64, into [][]byte) error
}

// Options tune a [Device]. The zero value measures the device and caches nothing.
type Options struct {
	Gap      *int64 // the most unwanted bytes between two ranges of a read; 0 reads exactly the wanted bytes
	Cap      int64  // the most bytes in a read of several ranges; 1 turns coalescing off
	Cache    int64  // the most bytes kept for later reads
	InFlight int64  // the most bytes being read at once; 64 MiB if 0
	Remote   bool   // until it is measured, expect a network and not the page cache
}

// Device is the storage that a set of files shares. It is safe for concurrent use.
type Device struct {
	options  Options
	meter    meter
	cache    *cache // nil if there is none
	inFlight *semaphore.Weighted
}

// NewDevice returns a Device, or an error if an option is negative.
func NewDevice(o Options) (*Device, error) {
	if o.Gap != nil && *o.Gap < 0 {
		return nil, fault.Invalid.Errorf("the read gap is %d: give 0 or more bytes", *o.Gap)
	}
	if min(o.Cap, o.Cache, o.InFlight) < 0 {
		return nil, fault.Invalid.Errorf("the read cap (%d), cache (%d) and bytes in flight (%d) cannot be negative",
			o.Cap, o.Cache, o.InFlight)
	}
	o.InFlight = cmp.Or(o.InFlight, defaultInFlight)
	d := &Device{options: o, inFlight: semaphore.NewWeighted(o.InFlight)}
	d.meter.start(o.Remote)
	if o.Cache > 0 {
		d.cache = &cache{limit: o.Cache}
	}
	return d, nil
}

// File returns the file whose bytes come from source. They must never change.
// Cached bytes belong to the File, so keep it for as long as they are of use.
func (d *Device) File(name string, source Source) *File {
	return &File{name: name, source: source, device: d}
}

// policy returns the gap and cap now in force.
func (d *Device) policy() policy {
	e := d.meter.estimate.Load()
	p := policy{Gap: e.gap(), Cap: cmp.Or(d.options.Cap, e.cap())}
	if d.options.Gap != nil {
		p.Gap = *d.options.Gap
	}
	p.Cap = min(p.Cap, d.options.InFlight)
	return p
}

// fetch issues one read, once there is room for it.
func (d *Device) fetch(ctx context.Context, source Source, r byteRange, into [][]byte) error {
	// A least weight makes one semaphore bound both the bytes and the requests.
	weight := min(max(r.Len(), d.options.InFlight/maxRequests), d.options.InFlight)
	if err := d.inFlight.Acquire(ctx, weight); err != nil {
		return err
	}
	defer d.inFlight.Release(weight)
	began := d.meter.now()
	if err := source.ReadAt(ctx, r.Start, into); err != nil {
		return err
	}
	d.meter.observe(r.Len(), d.meter.now()-began)
	return nil
}
