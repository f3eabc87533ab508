// Package shred parses JSON straight into the columns of a spread.
//
// There are no tokens and no tree of values in between. Each key remembers the key that
// last followed it, so most keys cost one comparison with the input, and no hashing.
package shred

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

// Error says why text is not a row.
type Error struct {
	Offset    int // in the text
	Cause     string
	Truncated bool // the text ended before the row did
}

func (e *Error) Error() string { return e.Cause }

// failed is the position that a parsing method returns after an error. It has then appended nothing.
const failed = -1

// Shredder appends JSON values to a tree of columns. It is not safe for concurrent use.
type Shredder struct {
	root *path

	text      []byte
	depth     int
	pending   []int32 // the keys of all open objects
	unescaped []byte
	repeats   bool // whether an object of this value has a key twice
	err       *Error

	extraKeys, extraValues []string
	scratch                *Shredder // for values that repeat a key
}

// New returns a Shredder with an empty tree.
func New() *Shredder { return &Shredder{root: &path{node: new(spread.Node)}} }

// Root returns the tree, which is valid until Reset.
func (s *Shredder) Root() *spread.Node { return s.root.node }

// Reset empties the tree and keeps its memory.
func (s *Shredder) Reset() {
	s.root.node.Reset()
	s.root = &path{node: s.root.node}
}

// SetExtra gives each following row these further keys, with these strings.
func (s *Shredder) SetExtra(keys, values []string) { s.extraKeys, s.extraValues = keys, values }

// Row appends the object that starts at text[at], and returns where it ends.
// After an error, which is an [*Error], the tree has the rows that it had.
func (s *Shredder) Row(text []byte, at int) (end int, err error) {
	if at < len(text) && text[at] != '{' {
		return at, &Error{Offset: at, Cause: "a row must be a JSON object, but this is " + describe(text[at:])}
	}
	return s.Value(text, at)
}

// Value is [Shredder.Row] for a value of any kind.
func (s *Shredder) Value(text []byte, at int) (end int, err error) {
	if end = s.parse(text, at); end == failed {
		return at, s.err
	}
	if s.repeats {
		s.keepLastValues(text, at)
	}
	return end, nil
}

func (s *Shredder) parse(text []byte, at int) int {
	s.text, s.depth, s.pending, s.repeats = text, 0, s.pending[:0], false
	return s.value(s.root, at)
}

// SkipSpace returns the first position from at on that is not JSON white space.
func SkipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' && 1<<text[at]&uint64(1<<' '|1<<'\t'|1<<'\n'|1<<'\r') != 0 {
		at++
	}
	return at
}

// next returns the first byte from i on that is not white space, or 0 at the end, and its position.
func next(text []byte, i int) (byte, int) {
	if uint(i) < uint(len(text)) && text[i] > ' ' {
		return text[i], i
	}
	return nextAfterSpace(text, i)
}

//go:noinline
func nextAfterSpace(text []byte, i int) (byte, int) {
	if i = SkipSpace(text, i); i < len(text) {
		return text[i], i
	}
	return 0, i
}

// value appends the value at or after i to p, and returns its end.
func (s *Shredder) value(p *path, i int) int {
	n, text := p.node, s.text
	var c byte
	if uint(i) < uint(len(text)) && text[i] > ' ' {
		c = text[i]
	} else {
		c, i = nextAfterSpace(text, i)
	}
	switch c {
	case '"':
		return s.string(n, i+1)
	case '{':
		return s.object(p, i)
	case '[':
		return s.array(p, i)
	case 'n':
		if hasWord(text, i, "null") {
			n.Mark(spread.Null)
			return i + 4
		}
	case 't':
		if hasWord(text, i, "true") {
			n.Bools = append(n.Bools, 1)
			n.Mark(spread.Bool)
			return i + 4
		}
	case 'f':
		if hasWord(text, i, "false") {
			n.Bools = append(n.Bools, 0)
			n.Mark(spread.Bool)
			return i + 5
		}
	default:
		return s.number(n, i)
	}
	return s.word(n, i)
}

func hasWord(text []byte, i int, word string) bool {
	return len(text)-i >= len(word) && string(text[i:i+len(word)]) == word
}

// word takes the numbers that Python writes as words, and refuses all other words.
func (s *Shredder) word(n *spread.Node, i int) int {
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if hasWord(s.text, i, word) {
			return s.spelled(n, i, i+len(word))
		}
	}
	for _, word := range []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if hasWord([]byte(word), 0, string(s.text[i:min(i+len(word), len(s.text))])) {
			return s.expected("a value", len(s.text))
		}
	}
	return s.expected("a value", i)
}

func (s *Shredder) array(p *path, i int) int {
	if s.depth++; s.depth > limits.Nesting {
		return s.tooDeep(i)
	}
	if p.elem == nil {
		p.elem = &path{node: p.node.Elements()}
	}
	elem, text := p.elem, s.text
	before := elem.node.Len
	c, i := next(text, i+1)
	for c != ']' {
		if i = s.value(elem, i); i != failed {
			if uint(i) < uint(len(text)) && text[i] > ' ' {
				c = text[i]
			} else {
				c, i = nextAfterSpace(text, i)
			}
			if c == ',' {
				i++
				continue
			}
			if c == ']' {
				break
			}
			s.expected("',' or ']'", i)
		}
		for elem.node.Len > before {
			elem.node.Pop()
		}
		return failed
	}
	p.node.AppendArray()
	s.depth--
	return i + 1
}

func (s *Shredder) tooDeep(i int) int {
	return s.fail(i, fmt.Sprintf("values nest more than %d deep", limits.Nesting))
}

func (s *Shredder) expected(what string, i int) int {
	if i >= len(s.text) {
		return s.fail(i, "the text ends where "+what+" should follow")
	}
	r, _ := utf8.DecodeRune(s.text[i:])
	return s.fail(i, "expected "+what+", found "+strconv.QuoteRune(r))
}

func (s *Shredder) fail(i int, cause string) int {
	s.err = &Error{Offset: min(i, len(s.text)), Cause: cause, Truncated: i >= len(s.text)}
	return failed
}

// describe says what text starts with.
func describe(text []byte) string {
	switch c := text[0]; {
	case c == '[':
		return "an array"
	case c == '"':
		return "a string"
	case c == '-' || c-'0' <= 9:
		return "a number"
	case hasWord(text, 0, "null"):
		return "null"
	case hasWord(text, 0, "true") || hasWord(text, 0, "false"):
		return "a boolean"
	}
	r, _ := utf8.DecodeRune(text)
	return "text that starts with " + strconv.QuoteRune(r)
}

func load(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i:]) }
