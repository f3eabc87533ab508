// Package column encodes and decodes the columns of a spread: integers, decimals,
// floats and byte strings.
//
// A column is a series of pages that decode on their own, so that a few values cost
// a few pages. Each page picks transforms that suit its values. They nest, and end in
// byte streams, which are compressed where that pays. docs/format.md gives the bytes.
package column

import (
	"iter"
	"strings"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
)

const (
	pageValues = 1 << 15
	pageBytes  = 1 << 20 // of text, unless one string is longer
	maxNesting = 16      // of transforms
)

// Encoding is a transform or a compression. The numbers are part of the format.
type Encoding uint8

const (
	plain Encoding = iota
	constant
	planes
	delta
	runs
	dictionary
	fresh
	grid
	scaled
	prefixed
	template
	huffman
	zstandard
	borrowed
	tiers
	encodingCount
)

var encodingNames = [encodingCount]string{
	"plain", "constant", "bit-packed", "delta", "run-length", "dictionary", "first-seen",
	"grid", "scaled", "prefix", "template", "huffman", "zstd", "borrowed", "tiered",
}

// Encodings is a set of encodings.
type Encodings uint16

// Names returns the names of the encodings in the set.
func (s Encodings) Names() []string {
	var names []string
	for e, name := range encodingNames {
		if s&(1<<e) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (s Encodings) String() string { return strings.Join(s.Names(), ",") }

// Span is the values or rows from Lo up to, but not including, Hi.
type Span struct{ Lo, Hi int }

// Total returns how many values the spans cover.
func Total(spans []Span) int {
	total := 0
	for _, s := range spans {
		total += s.Hi - s.Lo
	}
	return total
}

// Extend adds a span that starts no earlier than the last one ends.
func Extend(spans []Span, lo, hi int) []Span {
	switch last := len(spans) - 1; {
	case lo == hi:
	case last >= 0 && spans[last].Hi == lo:
		spans[last].Hi = hi
	default:
		spans = append(spans, Span{lo, hi})
	}
	return spans
}

// Encoder encodes columns, one at a time, in memory that it keeps. The zero value is ready.
type Encoder struct {
	// Out is what the encoded bytes are appended to.
	Out []byte
	// Used gathers the encodings chosen.
	Used Encodings
	// Uncompressed leaves streams as they are, for a column that will be compressed together with others.
	Uncompressed bool
	// Thorough compresses repeats about a twentieth smaller, in half as much time again.
	Thorough bool

	scratch
	zstd      [zstd.SpeedDefault + 1]*zstd.Encoder // by level
	huffman   huff0.Scratch
	packed    []byte
	seen      [1 << probeBits]uint32
	distinct  intTable
	skeletons Table

	// Of the dictionary being built.
	slots, spareSlots slots
	firsts            []int32 // by code, its first value
}

func (e *Encoder) begin(encoding Encoding) {
	e.Out = append(e.Out, byte(encoding))
	if encoding != plain {
		e.Used |= 1 << encoding
	}
}

// sized appends what write appends, after its length.
func (e *Encoder) sized(write func()) {
	start := len(e.Out)
	write()
	var prefix [10]byte
	size := AppendInt(prefix[:0], len(e.Out)-start)
	e.Out = append(e.Out, size...)
	copy(e.Out[start+len(size):], e.Out[start:])
	copy(e.Out[start:], size)
}

// paged calls write for each page of a column of count values.
func (e *Encoder) paged(count int, write func(lo, hi int)) {
	for lo := 0; lo < count; lo += pageValues {
		e.sized(func() { write(lo, min(lo+pageValues, count)) })
	}
}

// Decoder decodes columns, one at a time. It fails the cursor that it reads, and
// what it returns is then of no use.
type Decoder struct {
	// Memory lends what the Decoder returns.
	Memory *arena.Arena
	// Allowance is how many more values the Decoder may return, whatever sizes the input claims.
	Allowance int
	// PagesRead and PagesSkipped count pages.
	PagesRead, PagesSkipped int

	scratch
	huffman *huff0.Scratch
	depth   int
	pieces  []Span
}

// lend returns n values of the decoder's memory, or fails c and returns none.
func lend[T arena.Scalar](d *Decoder, c *Cursor, n int) []T {
	if d.Allowance -= n; !c.Require(d.Allowance >= 0) {
		return nil
	}
	return arena.Make[T](d.Memory, n)
}

// page is one that holds wanted values.
type page struct {
	Cursor
	count  int
	pieces []Span // the wanted values, counted from the page's first
	at     int    // how many wanted values come before the page
}

// pages yields those pages of a column of count values that the spans touch.
func (d *Decoder) pages(c *Cursor, count int, spans []Span) iter.Seq[*page] {
	return func(yield func(*page) bool) {
		at := 0
		for lo := 0; lo < count && c.Err == nil; lo += pageValues {
			hi, body := min(lo+pageValues, count), c.Bytes()
			if spans = d.clip(spans, lo, hi); len(d.pieces) == 0 {
				continue
			}
			p := page{Cursor{Rest: body}, hi - lo, d.pieces, at}
			if !yield(&p) || !c.Require(p.End() == nil) {
				return
			}
			at += Total(p.pieces)
		}
	}
}

// clip sets d.pieces to the parts of spans in the page from lo to hi, and counts the page as read
// or skipped. It returns the spans that go on past the page.
func (d *Decoder) clip(spans []Span, lo, hi int) []Span {
	d.pieces = d.pieces[:0]
	for len(spans) > 0 && spans[0].Lo < hi {
		d.pieces = append(d.pieces, Span{max(spans[0].Lo, lo) - lo, min(spans[0].Hi, hi) - lo})
		if spans[0].Hi > hi {
			break
		}
		spans = spans[1:]
	}
	if len(d.pieces) == 0 {
		d.PagesSkipped++
	} else {
		d.PagesRead++
	}
	return spans
}

// gather copies the wanted values of a page to their place in out.
func gather[T Integer](out []T, p *page, values []int64) {
	out = out[p.at:]
	for _, piece := range p.pieces {
		from := values[piece.Lo:piece.Hi]
		if to := out[:len(from)]; arena.Size[T]() == 4 {
			kernel.Narrow(arena.Cast[int32](to), from)
		} else {
			for i, v := range from {
				to[i] = T(v)
			}
		}
		out = out[len(from):]
	}
}

// scratch is working memory for one page.
type scratch struct {
	free  [][]int64
	plane []byte
	text  []byte
}

// borrow returns n integers, at most a page of them, to be handed to giveBack.
func (s *scratch) borrow(n int) []int64 {
	if last := len(s.free) - 1; last >= 0 {
		ints := s.free[last]
		s.free = s.free[:last]
		return resize(ints, n)
	}
	return make([]int64, n)
}

func (s *scratch) giveBack(ints ...[]int64) { s.free = append(s.free, ints...) }

// resize returns n values of unspecified content, in the memory of s if they fit.
func resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n, max(n, 2*cap(s)))
}
