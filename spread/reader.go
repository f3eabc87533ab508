package spread

import (
	"context"
	"fmt"
	"sync"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread/column"
)

// Span is the rows or values from Lo up to, but not including, Hi.
type Span = column.Span

// Reader reads one spread. It is not safe for concurrent use.
type Reader struct {
	*Header
	// PagesRead and PagesSkipped count the pages of the columns decoded.
	PagesRead, PagesSkipped int

	file   *ioplan.File
	start  int64    // of the blocks, in the file
	stored [][]byte // by block, once fetched
	plain  []plainBlock
	memory arena.Arena

	fetchedBytes int
}

// plainBlock is a fetched block, checked and expanded by the first goroutine to need it.
type plainBlock struct {
	once sync.Once
	data []byte
	err  error
}

// Open reads the headers of some spreads of a file, in one go. stats may be nil.
func Open(ctx context.Context, f *ioplan.File, entries []Entry, cache *HeaderCache, stats *ioplan.Stats) ([]*Reader, error) {
	readers := make([]*Reader, len(entries))
	var parts []ioplan.Part
	for i, e := range entries {
		readers[i] = &Reader{Header: cache.get(headerKey{f.Name(), e.Offset}), file: f, start: e.Offset + e.HeaderSize}
		if readers[i].Header == nil {
			parts = append(parts, ioplan.Part{Offset: e.Offset, Into: make([]byte, e.HeaderSize)})
		}
	}
	if err := read(ctx, f, parts, stats); err != nil {
		return nil, err
	}
	for i, r := range readers {
		if r.Header == nil {
			if err := r.parse(parts[0].Into, entries[i]); err != nil {
				return nil, err
			}
			cache.put(headerKey{f.Name(), entries[i].Offset}, r.Header)
			parts = parts[1:]
		}
	}
	return readers, nil
}

func read(ctx context.Context, f *ioplan.File, parts []ioplan.Part, stats *ioplan.Stats) error {
	if len(parts) == 0 {
		return nil
	}
	return f.Read(ctx, append([]ioplan.Part(nil), parts...), stats)
}

func (r *Reader) parse(header []byte, e Entry) (err error) {
	r.Header, err = parseHeader(header, e.Size-e.HeaderSize)
	switch {
	case fault.KindOf(err) == fault.Unsupported:
		return fmt.Errorf("%s: %w", r.file.Name(), err)
	case err == nil && int64(r.Root.Len) != e.Rows:
		err = column.ErrMalformed
		fallthrough
	case err != nil:
		return damaged(r.file.Name(), "a spread's header", e.Offset, err)
	}
	return nil
}

// Release gives back the memory of all that r has read and decoded.
func (r *Reader) Release() {
	r.stored, r.plain = nil, nil
	r.memory.Release()
}

// HandOver is Release, but what r has decoded stays valid until the new owner releases it.
func (r *Reader) HandOver(owner *arena.Arena) {
	owner.Adopt(&r.memory)
	r.Release()
}

// Fetch reads, in one go, the blocks that p needs of some spreads of one file.
func Fetch(ctx context.Context, readers []*Reader, p *Projection, stats *ioplan.Stats) error {
	return fetch(ctx, readers, stats, func(r *Reader, want func(block int)) {
		p.Walk(r.Root, func(o *Outline) {
			for _, col := range o.Columns {
				if col.role != filterRole {
					want(col.block)
				}
			}
		})
	})
}

// FetchFilters reads, in one go, the membership filters of the nodes that pick returns.
// It reports whether there were any.
func FetchFilters(ctx context.Context, readers []*Reader, pick func(*Header) []*Outline, stats *ioplan.Stats) (found bool, err error) {
	err = fetch(ctx, readers, stats, func(r *Reader, want func(block int)) {
		for _, o := range pick(r.Header) {
			if col := o.column(filterRole); col != nil {
				want(col.block)
				found = true
			}
		}
	})
	return found, err
}

func fetch(ctx context.Context, readers []*Reader, stats *ioplan.Stats, list func(r *Reader, want func(block int))) error {
	if len(readers) == 0 {
		return nil
	}
	var parts []ioplan.Part
	for _, r := range readers {
		r.prepare()
		list(r, func(i int) {
			if i != inlineBlock && r.stored[i] == nil {
				r.stored[i] = arena.Make[byte](&r.memory, int(r.blocks[i].size))
				parts = append(parts, ioplan.Part{Offset: r.start + r.blocks[i].offset, Into: r.stored[i]})
				r.fetchedBytes += len(r.stored[i])
			}
		})
	}
	return read(ctx, readers[0].file, parts, stats)
}

func (r *Reader) prepare() {
	if r.stored == nil {
		r.stored, r.plain = make([][]byte, len(r.blocks)), make([]plainBlock, len(r.blocks))
	}
}

// MayContain reports whether s may be among the strings of a node. It knows only from a fetched filter.
func (r *Reader) MayContain(o *Outline, s []byte) bool {
	col := o.column(filterRole)
	if col == nil || r.stored == nil || r.stored[col.block] == nil {
		return true
	}
	filter, err := r.columnBytes(col, &column.Decoder{Memory: &r.memory})
	return err != nil || column.MayContain(filter, s) // the strings themselves may well be sound
}

// block returns the content of a fetched block, which d may have to expand.
func (r *Reader) block(i int, d *column.Decoder) ([]byte, error) {
	if i == inlineBlock {
		return r.inline, nil
	}
	b := &r.plain[i]
	b.once.Do(func() {
		if b.data, b.err = checked(r.stored[i]); b.err == nil && r.blocks[i].packed {
			c, size := column.Cursor{Rest: b.data}, r.blocks[i].plainSize
			b.data = arena.Make[byte](d.Memory, size+kernel.Slack)[:size]
			d.Stream(&c, b.data)
			b.err = c.End()
		}
	})
	return b.data, b.err
}

func (r *Reader) columnBytes(col *Column, d *column.Decoder) ([]byte, error) {
	data, err := r.block(col.block, d)
	if err != nil {
		return nil, err
	}
	return data[col.offset:][:col.size], nil
}

// summary decodes the fetched summary block.
func (r *Reader) summary() (*Summary, error) {
	data, err := r.block(summaryBlock, new(column.Decoder))
	c, s := column.Cursor{Rest: data, Err: err}, new(Summary)
	if s.readTree(&c, 0); c.End() != nil {
		return nil, damaged(r.file.Name(), "a spread's summary", r.start, c.Err)
	}
	s.declare(r.Origin)
	return s, nil
}

// ReadSummaries reads the summaries of some spreads of a file.
func ReadSummaries(ctx context.Context, f *ioplan.File, entries []Entry) ([]*Summary, error) {
	readers, err := Open(ctx, f, entries, nil, nil)
	if err != nil {
		return nil, err
	}
	parts := make([]ioplan.Part, len(readers))
	for i, r := range readers {
		r.prepare()
		r.stored[summaryBlock] = make([]byte, r.blocks[summaryBlock].size)
		parts[i] = ioplan.Part{Offset: r.start, Into: r.stored[summaryBlock]}
	}
	if err := read(ctx, f, parts, nil); err != nil {
		return nil, err
	}
	summaries := make([]*Summary, len(readers))
	for i, r := range readers {
		summaries[i], err = r.summary()
		if r.Release(); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}
