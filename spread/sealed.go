package spread

import (
	"context"

	"github.com/flightd/flightd/ioplan"
)

// ReadSealed reads whole spreads of a file, and checks every checksum in them.
func ReadSealed(ctx context.Context, f *ioplan.File, entries []Entry) ([]*Sealed, error) {
	spreads, parts := make([]*Sealed, len(entries)), make([]ioplan.Part, len(entries))
	for i, e := range entries {
		spreads[i] = &Sealed{Bytes: make([]byte, e.Size), Entry: e, file: f}
		parts[i] = ioplan.Part{Offset: e.Offset, Into: spreads[i].Bytes}
	}
	if err := read(ctx, f, parts, nil); err != nil {
		return nil, err
	}
	for _, s := range spreads {
		if err := s.check(); err != nil {
			return nil, err
		}
	}
	return spreads, nil
}

// check tests the checksums, and fills in the summary and the bounds.
func (s *Sealed) check() error {
	r, err := s.Open()
	if err != nil {
		return err
	}
	defer r.Release()
	for i := summaryBlock; i < len(r.blocks); i++ {
		if _, err := checked(r.stored[i]); err != nil {
			return damaged(r.file.Name(), "a block", r.start+r.blocks[i].offset, err)
		}
	}
	s.Bounds = r.bounds()
	s.Summary, err = r.summary()
	return err
}

// Open returns a reader that has already fetched everything.
func (s *Sealed) Open() (*Reader, error) {
	r := &Reader{file: s.file, start: s.Entry.Offset + s.Entry.HeaderSize}
	if r.file == nil {
		r.file = ioplan.FromBytes("a new spread", s.Bytes)
	}
	if err := r.parse(s.Bytes[:s.Entry.HeaderSize], s.Entry); err != nil {
		return nil, err
	}
	r.prepare()
	for i := summaryBlock; i < len(r.blocks); i++ {
		r.stored[i] = s.Bytes[s.Entry.HeaderSize+r.blocks[i].offset:][:r.blocks[i].size]
	}
	return r, nil
}

// Verify decodes every column.
func (s *Sealed) Verify() error {
	r, err := s.Open()
	if err != nil {
		return err
	}
	defer r.Release()
	_, err = r.Decode(Everything, r.All())
	return err
}
