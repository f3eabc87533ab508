package ioplan

import (
	"errors"
	"io"
	"os"
	"sync"
)

// ReadVectored is [Source.ReadAt] for an open file: one preadv where the system has it.
// It may change the elements of into.
func ReadVectored(f *os.File, offset int64, into [][]byte) error {
	if len(into) == 1 {
		return readFull(f, offset, into[0])
	}
	return readScattered(f, offset, into)
}

func readFull(f *os.File, offset int64, into []byte) error {
	_, err := f.ReadAt(into, offset)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

const stagingBytes = 128 << 10

var stagings = sync.Pool{New: func() any { return new([stagingBytes]byte) }}

// readStaged is the portable twin of preadv. Runs of small buffers share a read
// and are copied out; a large buffer gets a read of its own.
func readStaged(f *os.File, offset int64, into [][]byte) error {
	staging := stagings.Get().(*[stagingBytes]byte)
	defer stagings.Put(staging)
	for len(into) > 0 {
		n, size := 0, 0
		for n < len(into) && len(into[n]) < stagingBytes/8 && size+len(into[n]) <= stagingBytes {
			n, size = n+1, size+len(into[n])
		}
		target := staging[:size]
		if n <= 1 {
			n, target = 1, into[0]
		}
		if err := readFull(f, offset, target); err != nil {
			return err
		}
		offset += int64(len(target))
		if n > 1 {
			for _, buffer := range into[:n] {
				target = target[copy(buffer, target):]
			}
		}
		into = into[n:]
	}
	return nil
}
