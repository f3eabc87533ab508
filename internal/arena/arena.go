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
	slabBits   = 18
	pooledBits = 23
	alignment  = 16
)

var (
	// pools holds free slabs by the power of two of their size.
	pools [pooledBits + 1]sync.Pool
	// largeSlabs holds those that are too large to round up so far.
	largeSlabs Stock[*[]byte]
)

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
	var slab *[]byte
	if class := max(bits.Len(uint(size-1)), slabBits); class <= pooledBits {
		slab, _ = pools[class].Get().(*[]byte)
		size = 1 << class
	} else {
		slab, _ = largeSlabs.Take(func(slab *[]byte) bool { return size <= len(*slab) && len(*slab) <= 4*size })
		size += size / 8 &^ (alignment - 1) // the next may be a little larger
	}
	if slab == nil {
		slab = new(make([]byte, size))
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
		if class := bits.Len(uint(len(*slab) - 1)); class <= pooledBits {
			pools[class].Put(slab)
		} else {
			largeSlabs.Put(slab)
		}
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
