// Package arena lends pointer-free memory that is all given back at once.
//
// A scan fills thousands of short-lived buffers a batch. Taking them from reused
// slabs spares the collector, the zeroing and the page faults of fresh memory.
package arena

import (
	"math/bits"
	"sync"
	"unsafe"
)

const (
	slabBits  = 18
	alignment = 16
)

// pools holds free slabs by the power of two of their size.
var pools [bits.UintSize]sync.Pool

// Scalar is a type that the collector need not trace.
type Scalar interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Arena is a set of loans. The zero value is ready, and a nil Arena lends from the heap.
// It is not safe for concurrent use.
type Arena struct {
	slabs []*[]byte
	free  []byte
}

// Make returns n values of unspecified content, valid until a.Release.
func Make[T Scalar](a *Arena, n int) []T {
	size := (n*Size[T]() + alignment - 1) &^ (alignment - 1)
	if a == nil || n == 0 {
		return make([]T, n)
	}
	loan := a.free
	if size > len(loan) {
		loan = a.slab(size)
	}
	if left := loan[size:]; size <= len(a.free) || len(left) > len(a.free) {
		a.free = left
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&loan[0])), n)
}

func (a *Arena) slab(size int) []byte {
	class := max(bits.Len(uint(size-1)), slabBits)
	slab, ok := pools[class].Get().(*[]byte)
	if !ok {
		slab = new(make([]byte, 1<<class))
	}
	a.slabs = append(a.slabs, slab)
	return *slab
}

// Adopt makes the loans of another arena a's own.
func (a *Arena) Adopt(other *Arena) {
	a.slabs = append(a.slabs, other.slabs...)
	*other = Arena{}
}

// Release takes back every loan. The arena can be used again.
func (a *Arena) Release() {
	for _, slab := range a.slabs {
		pools[bits.Len(uint(len(*slab)-1))].Put(slab)
	}
	*a = Arena{}
}

// Bytes returns the memory of s.
func Bytes[T Scalar](s []T) []byte { return Cast[byte](s) }

// Cast returns the memory of s as values of another type.
func Cast[To, From Scalar](s []From) []To {
	n := len(s) * Size[From]() / Size[To]()
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Size returns the bytes of one value.
func Size[T Scalar]() int { return int(unsafe.Sizeof(T(0))) }

// Clone returns a copy of s, valid until a.Release.
func Clone[T Scalar](a *Arena, s []T) []T { return append(Make[T](a, len(s))[:0], s...) }
