// Package arena lends pointer-free memory that is all given back at once.
//
// A scan fills thousands of short-lived buffers a batch. Taking them from reused
// slabs spares the collector, the zeroing and the page faults of fresh memory.
package arena

import (
	"sync"
	"unsafe"
)

const (
	slabBytes = 1 << 20
	alignment = 16
)

var slabs = sync.Pool{New: func() any { return new([slabBytes]byte) }}

// Scalar is a type that the collector need not trace.
type Scalar interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Arena is a set of loans. The zero value is ready, and a nil Arena lends from the heap.
// It is not safe for concurrent use.
type Arena struct {
	slabs []*[slabBytes]byte
	free  []byte
}

// Make returns n values of unspecified content, valid until a.Release.
func Make[T Scalar](a *Arena, n int) []T {
	size := (n*int(unsafe.Sizeof(T(0))) + alignment - 1) &^ (alignment - 1)
	if a == nil || n == 0 || size > slabBytes {
		return make([]T, n)
	}
	if size > len(a.free) {
		slab := slabs.Get().(*[slabBytes]byte)
		a.slabs, a.free = append(a.slabs, slab), slab[:]
	}
	loan := a.free
	a.free = a.free[size:]
	return unsafe.Slice((*T)(unsafe.Pointer(&loan[0])), n)
}

// Release takes back every loan. The arena can be used again.
func (a *Arena) Release() {
	for _, slab := range a.slabs {
		slabs.Put(slab)
	}
	*a = Arena{}
}

// Bytes returns the memory of s.
func Bytes[T Scalar](s []T) []byte { return Cast[byte](s) }

// Cast returns the memory of s as values of another type.
func Cast[To, From Scalar](s []From) []To {
	n := len(s) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}
