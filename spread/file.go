package spread

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread/column"
)

const (
	fileMagic = "SPRF"
	tailSize  = 4 + len(fileMagic) + sumSize // the index's size, the magic and the checksum

	// A smaller file is read about as quickly as its bounds would be.
	minBoundedFile = 32 << 10
)

// Entry is where a spread lies in its file, and how much it holds.
type Entry struct {
	Offset, Size, HeaderSize int64
	Rows                     int64
	Weight                   int64 // about how many bytes it takes when decoded
}

// Full reports whether merging the spread with others would gain little.
func (e Entry) Full() bool { return e.Weight >= FullWeight/4 }

// Index is what a file's footer says.
type Index struct {
	Spreads []Entry
	Bounds  Bounds
}

// MarshalBinary encodes the index.
func (x Index) MarshalBinary() ([]byte, error) {
	data := column.AppendInt([]byte{Version}, len(x.Spreads))
	var end int64
	for _, e := range x.Spreads {
		data = binary.AppendVarint(data, e.Offset-end)
		for _, v := range []int64{e.Size, e.HeaderSize, e.Rows, e.Weight} {
			data = column.AppendInt(data, v)
		}
		end = e.Offset + e.Size
	}
	data = column.AppendInt(data, len(x.Bounds))
	for _, b := range x.Bounds {
		data = column.AppendInt(data, len(b.Keys))
		for _, key := range b.Keys {
			data = column.AppendBytes(data, key)
		}
		data = b.appendTo(data)
	}
	return data, nil
}

// UnmarshalBinary decodes what MarshalBinary gave.
func (x *Index) UnmarshalBinary(data []byte) error {
	c := column.Cursor{Rest: data}
	if err := checkVersion(c.Byte()); err != nil {
		return err
	}
	*x = Index{Spreads: make([]Entry, c.Count())}
	var end int64
	for i := range x.Spreads {
		e := Entry{Offset: end + c.Varint(), Size: int64(c.Int(1<<31 - 1))}
		e.HeaderSize, e.Rows, e.Weight = int64(c.Int(int(e.Size))), int64(c.Int(maxValues)), c.Int64()
		c.Require(e.Offset >= 0)
		x.Spreads[i], end = e, e.Offset+e.Size
	}
	for bounds := c.Int(maxBounds); bounds > 0; bounds-- {
		keys := make([]string, c.Count())
		for i := range keys {
			keys[i] = string(c.Bytes())
		}
		x.Bounds = append(x.Bounds, Bound{keys, readStats(&c)})
	}
	if err := c.End(); err != nil {
		return fault.Corrupt.Errorf("a file's index is damaged: %w", err)
	}
	return nil
}

// FileWriter writes a file of spreads.
type FileWriter struct {
	w     io.Writer
	index Index
	size  int64
}

// NewFileWriter starts a file.
func NewFileWriter(w io.Writer) *FileWriter { return &FileWriter{w: w} }

// Append writes a spread.
func (f *FileWriter) Append(s *Sealed) error {
	if _, err := f.w.Write(s.Bytes); err != nil {
		return err
	}
	if f.size == 0 {
		f.index.Bounds = s.Bounds
	}
	entry := s.Entry
	entry.Offset = f.size
	f.index = Index{append(f.index.Spreads, entry), f.index.Bounds.union(s.Bounds)}
	f.size += entry.Size
	return nil
}

// Finish writes the footer, and returns the file's index and size.
func (f *FileWriter) Finish() (Index, int64, error) {
	if f.size < minBoundedFile {
		f.index.Bounds = nil
	}
	footer, _ := f.index.MarshalBinary()
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), fileMagic...)
	n, err := f.w.Write(appendChecksum(footer, 0))
	return f.index, f.size + int64(n), err
}

// ReadIndex reads the footer of a file of the given size.
func ReadIndex(ctx context.Context, f *ioplan.File, size int64) (Index, error) {
	var index Index
	footer := make([]byte, tailSize)
	for range 2 { // the tail, which gives the footer's size, and then all of it
		if int64(len(footer)) > size {
			return index, damaged(f.Name(), "the footer", size, column.ErrMalformed)
		}
		if err := f.Read(ctx, []ioplan.Part{{Offset: size - int64(len(footer)), Into: footer}}, nil); err != nil {
			return index, err
		}
		if len(footer) == tailSize {
			footer = make([]byte, min(int64(tailSize)+int64(binary.LittleEndian.Uint32(footer)), size+1))
		}
	}
	body, err := checked(footer)
	if err == nil {
		err = index.UnmarshalBinary(footer[:len(footer)-tailSize])
	}
	if err == nil && string(body[len(body)-len(fileMagic):]) != fileMagic {
		err = column.ErrMalformed
	}
	if err != nil {
		return index, damaged(f.Name(), "the footer", size-int64(len(footer)), err)
	}
	return index, nil
}
