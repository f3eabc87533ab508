package ioplan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/fault"
)

// Part asks for len(Into) bytes from Offset, in the caller's memory.
type Part struct {
	Offset int64
	Into   []byte
}

func (p Part) end() int64 { return p.Offset + int64(len(p.Into)) }

// Stats counts what was asked for and what it took.
type Stats struct {
	RangesWanted, Reads, BytesWanted, BytesRead atomic.Int64
}

// File is one immutable file. It is safe for concurrent use, and needs no closing.
type File struct {
	name    string
	source  Source
	device  *Device
	extents []*extent // sorted and disjoint; guarded by the device's cache
}

// Name returns the name that errors give the file.
func (f *File) Name() string { return f.name }

// Slow reports whether a round trip costs more than decoding, so that reading far ahead pays.
func (f *File) Slow() bool { return f.device.meter.estimate.Load().slow() }

// Read fills the parts, which may come in any order and overlap in the file.
// Nothing writes to them once it has returned. The stats may be nil.
func (f *File) Read(ctx context.Context, parts []Part, stats *Stats) error {
	j := jobs.Get().(*job)
	defer j.release()
	wanted, err := j.gather(f, parts)
	if err != nil {
		return err
	}
	if len(j.pieces) > 0 {
		j.plan(f)
	}
	if stats != nil {
		stats.RangesWanted.Add(int64(len(parts)))
		stats.BytesWanted.Add(wanted)
		stats.Reads.Add(int64(len(j.reads)))
		for _, r := range j.reads {
			stats.BytesRead.Add(r.Len())
		}
	}
	if err := j.run(ctx, f); err != nil {
		return err
	}
	for _, r := range j.repeats {
		copy(r.to, r.from)
	}
	return nil
}

// job is the working memory of one Read.
type job struct {
	pieces              []Part   // what is wanted, sorted and with no byte twice
	repeats             []repeat // the bytes that are wanted twice
	extents             []*extent
	wanted, held, reads []byteRange
	vector              vector
}

type repeat struct{ to, from []byte }

var jobs = sync.Pool{New: func() any { return new(job) }}

// release keeps the job's capacity, and no pointer to the caller's memory.
func (j *job) release() {
	clear(j.pieces)
	clear(j.repeats)
	clear(j.extents)
	j.pieces, j.repeats, j.extents = j.pieces[:0], j.repeats[:0], j.extents[:0]
	j.wanted, j.held, j.reads = j.wanted[:0], j.held[:0], j.reads[:0]
	jobs.Put(j)
}

// gather splits the parts into pieces and repeats, and returns their size in all.
func (j *job) gather(f *File, parts []Part) (size int64, err error) {
	for _, p := range parts {
		if p.Offset < 0 || p.Offset > math.MaxInt64-int64(len(p.Into)) {
			return 0, fault.Corrupt.Errorf("%s has no offset %d: run `flightd verify`", f.name, p.Offset)
		}
		size += int64(len(p.Into))
	}
	j.pieces = append(j.pieces, parts...)
	slices.SortFunc(j.pieces, func(a, b Part) int { return cmp.Compare(a.Offset, b.Offset) })

	kept := 0
	var farthest Part // of the parts so far, the one that ends last
	for _, p := range j.pieces {
		piece := p
		if shared := min(farthest.end(), p.end()) - p.Offset; shared > 0 {
			j.repeats = append(j.repeats, repeat{to: p.Into[:shared], from: farthest.Into[p.Offset-farthest.Offset:]})
			piece = Part{p.Offset + shared, p.Into[shared:]}
		}
		if len(piece.Into) > 0 {
			j.pieces[kept], farthest = piece, p
			kept++
		}
	}
	clear(j.pieces[kept:])
	j.pieces = j.pieces[:kept]
	return size, nil
}

// plan fills what it can from the cache, and decides the reads for the rest.
func (j *job) plan(f *File) {
	for _, p := range j.pieces {
		j.wanted = append(j.wanted, byteRange{p.Offset, p.end()})
	}
	if c := f.device.cache; c != nil {
		j.extents = c.within(j.extents, f, byteRange{j.wanted[0].Start, j.wanted[len(j.wanted)-1].End})
		for _, e := range j.extents {
			e.fill(j.pieces)
			j.held = append(j.held, e.byteRange)
		}
	}
	j.reads = planReads(j.reads, j.wanted, j.held, f.device.policy())
}

func (j *job) run(ctx context.Context, f *File) error {
	if len(j.reads) <= 1 || !f.Slow() {
		for _, r := range j.reads {
			if err := f.read(ctx, r, j.pieces, &j.vector); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, r := range j.reads {
		group.Go(func() error { return f.read(ctx, r, j.pieces, new(vector)) })
	}
	return group.Wait()
}

// read carries out one planned read.
func (f *File) read(ctx context.Context, r byteRange, pieces []Part, v *vector) (err error) {
	if c := f.device.cache; c.admits(r) {
		e := &extent{byteRange: r, bytes: make([]byte, r.Len()), file: f}
		if err = f.device.fetch(ctx, f.source, r, [][]byte{e.bytes}); err == nil {
			e.fill(pieces)
			c.add(e)
		}
	} else {
		err = f.device.fetch(ctx, f.source, r, v.aim(r, pieces))
		clear(v.buffers)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && fault.KindOf(err) == fault.Internal {
		return fault.Corrupt.Errorf("%s ends before byte %d: it was cut short, so restore it from a backup", f.name, r.End)
	}
	return err
}

// touching returns the run of sorted, disjoint pieces that share a byte with r.
func touching(pieces []Part, r byteRange) []Part {
	pieces = pieces[sort.Search(len(pieces), func(i int) bool { return pieces[i].end() > r.Start }):]
	return pieces[:sort.Search(len(pieces), func(i int) bool { return pieces[i].Offset >= r.End })]
}

// vector scatters a read straight into the caller's memory, and its gaps into a sink.
type vector struct {
	buffers [][]byte
	sink    []byte
}

func (v *vector) aim(r byteRange, pieces []Part) [][]byte {
	v.buffers = v.buffers[:0]
	at := r.Start
	for _, p := range touching(pieces, r) {
		for at < p.Offset {
			if v.sink == nil {
				v.sink = make([]byte, 32<<10)
			}
			skip := min(p.Offset-at, int64(len(v.sink)))
			v.buffers, at = append(v.buffers, v.sink[:skip]), at+skip
		}
		end := min(p.end(), r.End)
		v.buffers, at = append(v.buffers, p.Into[at-p.Offset:end-p.Offset]), end
	}
	return v.buffers
}
