package spread

import (
	"iter"
	"math/bits"
)

// Kind is what a value is. The numbers are part of the format.
type Kind uint8

// The kinds of value. JSON and text cells have only those up to Object.
const (
	Null     Kind = iota
	Bool          // in Node.Bools
	Int           // an integer spelled in the shortest way, in Node.Ints
	Decimal       // a number spelled as digits, a point and 1 to MaxScale digits; not -0.0
	Number        // any other number, as its JSON text, in Node.Numbers
	String        // valid UTF-8, in Node.Strings
	Array         // a run of the values of Node.Elem
	Object        // a shape, and a value for each of its keys
	Float         // an Arrow float of any width, in Node.Floats
	Temporal      // an Arrow date, time, timestamp or duration in its own unit, in Node.Times
	Binary        // Arrow bytes of any layout, or an interval's memory, in Node.Binaries
	Coded         // an Arrow dictionary index or run number: a position in Node.Elem

	KindCount // how many there are
)

// MaxScale is the most digits that a Decimal has after its point.
const MaxScale = 38

var kindNames = [KindCount]string{
	"null", "bool", "integer", "fraction", "number", "string",
	"array", "object", "float", "temporal", "binary", "coded",
}

func (k Kind) String() string { return kindNames[k] }

// Set returns the set of k alone.
func (k Kind) Set() KindSet { return 1 << (k & 15) }

// KindSet is a set of kinds.
type KindSet uint16

// Has reports whether k is in the set.
func (s KindSet) Has(k Kind) bool { return s&k.Set() != 0 }

// Mixed reports whether the set has more than one kind.
func (s KindSet) Mixed() bool { return s&(s-1) != 0 }

// First returns the lowest kind of a set that is not empty.
func (s KindSet) First() Kind { return Kind(bits.TrailingZeros16(uint16(s))) }

// All yields the kinds in order.
func (s KindSet) All() iter.Seq[Kind] {
	return func(yield func(Kind) bool) {
		for ; s != 0 && yield(s.First()); s &= s - 1 {
		}
	}
}
