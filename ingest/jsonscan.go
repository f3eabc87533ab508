package ingest

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matches returns a word with the high bit set in each byte where word has c.
func matches(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	return ^(x&^highBits + ^uint64(highBits) | x) & highBits
}

// nesting follows the brackets and strings of a JSON value, and checks nothing else.
type nesting struct {
	depth             int
	inString, escaped bool
}

// scan returns where in text the value ends, or -1 if it goes on. The value is
// an object, an array or a string, and may have started in an earlier text.
func (s *nesting) scan(text []byte) int {
	for at := 0; at < len(text); {
		if s.depth > 0 && !s.escaped {
			at = s.skipWords(text, at)
		}
		for end := min(at+8, len(text)); at < end; at++ {
			switch c := text[at]; {
			case s.escaped:
				s.escaped = false
			case c == '"':
				s.inString = !s.inString
			case s.inString:
				s.escaped = c == '\\'
			case c|0x20 == '{':
				s.depth++
			case c|0x20 == '}':
				s.depth--
			}
			if s.depth <= 0 && !s.inString {
				return at + 1
			}
		}
	}
	return -1
}

// skipWords goes eight bytes at a time, up to a word that has an escape or might end the value.
func (s *nesting) skipWords(text []byte, at int) int {
	depth, inString := s.depth, uint64(0)
	if s.inString {
		inString = highBits
	}
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// Multiplying sums the quotes up to each byte; an odd sum is inside a string.
		inside := (matches(word, '"')*lowBits ^ inString) & highBits
		folded := word | lowBits*0x20 // [ and ] become { and }
		closed := bits.OnesCount64(matches(folded, '}') &^ inside)
		if closed >= depth || matches(word, '\\') != 0 {
			break
		}
		depth += bits.OnesCount64(matches(folded, '{')&^inside) - closed
		inString = uint64(int64(inside)>>63) & highBits
	}
	s.depth, s.inString = depth, inString != 0
	return at
}

// opens reports whether c starts a value that [nesting] can follow.
func opens(c byte) bool { return c == '{' || c == '[' || c == '"' }

// valueEnd returns where the value at text[at] ends, or -1 if it may go on.
func valueEnd(text []byte, at int) int {
	if opens(text[at]) {
		if n := new(nesting).scan(text[at:]); n >= 0 {
			return at + n
		}
	} else if n := bytes.IndexAny(text[at+1:], ",]} \t\r\n"); n >= 0 {
		return at + 1 + n
	}
	return -1
}

// rowBreak reports whether the line feed at text[at] has } before it and { after it, white
// space aside. Valid JSON has that only between documents, as no string holds a line feed.
// It also returns the bounds of the white space.
func rowBreak(text []byte, at int) (lo, hi int, ok bool) {
	lo, hi = len(bytes.TrimRight(text[:at], jsonSpace)), len(text)-len(bytes.TrimLeft(text[at:], jsonSpace))
	return lo, hi, lo > 0 && hi < len(text) && text[lo-1] == '}' && text[hi] == '{'
}

const jsonSpace = " \t\r\n"
