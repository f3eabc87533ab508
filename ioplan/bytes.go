package ioplan

import (
	"context"
	"io"
	"sync"
)

// memoryDevice reads no gaps: a copy has no latency to save.
var memoryDevice = sync.OnceValue(func() *Device {
	d, _ := NewDevice(Options{Gap: new(int64)}) // valid options
	return d
})

// FromBytes returns a File that holds b, which must not change afterwards.
func FromBytes(name string, b []byte) *File { return memoryDevice().File(name, bytesSource(b)) }

type bytesSource []byte

func (b bytesSource) ReadAt(_ context.Context, offset int64, into [][]byte) error {
	rest := b[min(offset, int64(len(b))):]
	for _, buffer := range into {
		if len(buffer) > len(rest) {
			return io.ErrUnexpectedEOF
		}
		rest = rest[copy(buffer, rest):]
	}
	return nil
}
