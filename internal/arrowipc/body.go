package arrowipc

import (
	"unsafe"

	"github.com/flightd/flightd/internal/arena"
)

const (
	// bufferAlignment suits the widest values that readers load whole: decimals and views.
	bufferAlignment = 16

	// smallPiece is the size below which copying a buffer costs less than handing it on.
	smallPiece = 4 << 10
)

var zeros [bufferAlignment]byte

// address identifies buffers that can be sent as one.
type address struct {
	start *byte
	size  int // set only under compression, where a prefix cannot be shared
}

// layOut builds the message's body, with each distinct buffer once, and notes every buffer's place in it.
func (f *flattener) layOut(c Compression) {
	for _, b := range f.buffers {
		if len(b) == 0 {
			f.places = append(f.places, pair{})
			continue
		}
		key := address{start: &b[0]}
		if c != Uncompressed {
			key.size = len(b)
		}
		i, seen := f.index[key]
		if !seen {
			i = len(f.distinct)
			f.index[key], f.distinct = i, append(f.distinct, b)
		} else if len(b) > len(f.distinct[i]) {
			f.distinct[i] = b
		}
		f.places = append(f.places, pair{int64(i), int64(len(b))})
	}
	if c != Uncompressed {
		for i, b := range f.distinct {
			f.spare = c.appendCompressed(f.spare[:0], b)
			f.distinct[i] = f.copyOf(f.spare)
		}
	}
	starts := f.writeBody()
	for i, place := range f.places {
		if place[1] == 0 {
			continue
		}
		if f.places[i][0] = starts[place[0]]; c != Uncompressed {
			f.places[i][1] = int64(len(f.distinct[place[0]]))
		}
	}
}

// writeBody returns where each distinct buffer starts.
func (f *flattener) writeBody() []int64 {
	m, copied := f.message, 0
	for _, b := range f.distinct {
		if copied += bufferAlignment; len(b) < smallPiece {
			copied += len(b)
		}
	}
	starts, run := arena.Make[int64](&m.scratch, len(f.distinct)), arena.Make[byte](&m.scratch, copied)[:0]
	endRun := func() {
		if len(run) > 0 {
			m.Body, run = append(m.Body, run), run[len(run):]
		}
	}
	for i, b := range f.distinct {
		if len(b) < smallPiece {
			run = append(run, b...)
		} else {
			endRun()
			m.Body = append(m.Body, b)
		}
		size := padded(len(b), bufferAlignment)
		run = append(run, zeros[:size-len(b)]...)
		starts[i] = int64(m.BodyBytes)
		m.BodyBytes += size
	}
	endRun()
	return starts
}

func (f *flattener) copyOf(b []byte) []byte {
	return append(arena.Make[byte](&f.message.scratch, len(b))[:0], b...)
}

func rawBytes(pairs []pair) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(pairs))), 16*len(pairs))
}
