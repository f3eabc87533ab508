package ingest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/limits"
)

// syntax is RFC 4180 with its characters chosen. A row ends at CR, LF or both. A quote
// is special only at the start of a cell, so 5" is an ordinary cell.
//
// A row is split into bounds: the offset before its first cell, and then the offset
// after each cell. Cell i is text[bounds[i]+1 : bounds[i+1]], quotes and all.
type syntax struct {
	delimiter     byte
	quote, escape byte // 0 for none
	comment       string
	trim          bool
	keepBlank     bool // a line of nothing but delimiters is a row
}

const unclosedQuote = "a quote is never closed: for text in which quotes mean nothing, give --quote none"

var tooManyCells = fmt.Sprintf("the row has over %d cells", limits.Columns)

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *syntax) isQuote(c byte) bool { return c == s.quote && c != 0 }

func (s *syntax) isSpace(c byte) bool { return (c == ' ' || c == '\t') && c != s.delimiter }

// escapes reports whether text[at] makes the next character literal. Before
// a character that is literal anyway, an escape is itself.
func (s *syntax) escapes(text []byte, at int) bool {
	if s.escape == 0 || text[at] != s.escape || at+1 == len(text) {
		return false
	}
	c := text[at+1]
	return c == s.escape || c == s.delimiter || s.isQuote(c) || c == '\n'
}

// lineEnd returns the offset of the first CR or LF from at, or len(text).
func lineEnd(text []byte, at int) int {
	for at < len(text) && !isLineEnd(text[at]) {
		at++
	}
	return at
}

// nextLine returns the offset after the line end at text[at].
func nextLine(text []byte, at int) int {
	if at+1 < len(text) && text[at] == '\r' && text[at+1] == '\n' {
		at++
	}
	return min(at+1, len(text))
}

// noRow reports whether the line at text[at] is a comment, or has only spaces and delimiters.
func (s *syntax) noRow(text []byte, at int) (end int, ok bool) {
	if s.comment != "" && bytes.HasPrefix(text[at:], []byte(s.comment)) {
		return lineEnd(text, at), true
	}
	for at < len(text) && (text[at] == s.delimiter && !s.keepBlank || s.isSpace(text[at])) {
		at++
	}
	return at, at == len(text) || isLineEnd(text[at])
}

// split appends the bounds of the row at text[at], and returns where it ends. A row that
// has a flaw still has an end.
func (s *syntax) split(bounds []int32, text []byte, at int) (_ []int32, end int, flaw string) {
	bounds = append(bounds, int32(at-1))
	for cells := 1; ; cells++ {
		for s.trim && at < len(text) && s.isSpace(text[at]) {
			at++
		}
		quoted := at < len(text) && s.isQuote(text[at])
		if quoted {
			if at = s.closingQuote(text, at+1); at < 0 {
				return bounds, len(text), unclosedQuote
			}
			at++
		}
		for ; at < len(text) && text[at] != s.delimiter && !isLineEnd(text[at]); at++ {
			if quoted && !s.isSpace(text[at]) {
				flaw = "a cell goes on after its closing quote: double the quotes inside it, or give --escape or --quote none"
			}
			if s.escapes(text, at) {
				at++
			}
		}
		if cells <= limits.Columns {
			bounds = append(bounds, int32(at))
		} else {
			flaw = tooManyCells
		}
		if at == len(text) || text[at] != s.delimiter {
			return bounds, at, flaw
		}
		at++
	}
}

// closingQuote returns the offset of the quote that ends a cell whose content starts at at, or -1.
func (s *syntax) closingQuote(text []byte, at int) int {
	for ; at < len(text); at++ {
		if s.escape == 0 {
			at = indexFrom(text, at, s.quote)
		}
		switch {
		case at == len(text):
		case s.escapes(text, at), text[at] == s.quote && at+1 < len(text) && text[at+1] == s.quote:
			at++
		case text[at] == s.quote:
			return at
		}
	}
	return -1
}

// indexFrom returns the offset of the first c from at, or len(text).
func indexFrom(text []byte, at int, c byte) int {
	if at+8 <= len(text) { // a call costs more than most cells are long
		if found := matches(binary.LittleEndian.Uint64(text[at:]), c); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	if i := bytes.IndexByte(text[at:], c); i >= 0 {
		return at + i
	}
	return len(text)
}

// splitPlain is split for a row that is known to have no quote or escape, and to end at end.
func splitPlain(bounds []int32, text []byte, at, end int, delimiter byte) []int32 {
	return append(kernel.AppendPlaces(append(bounds, int32(at-1)), text[:end], at, delimiter), int32(end))
}

// content returns a cell without its quotes and escapes, in *scratch if it had to be rewritten.
func (s *syntax) content(cell []byte, scratch *[]byte) (text []byte, quoted bool) {
	if s.trim {
		cell = bytes.Trim(cell, " \t")
	}
	// Most quoted cells end at their second quote. The search may pass the end of
	// cell, into the text after it, so that a short one is searched as a word.
	if n := len(cell); n >= 2 && s.isQuote(cell[0]) && s.escape == 0 && indexFrom(cell[:min(n+8, cap(cell))], 1, s.quote) == n-1 {
		return cell[1 : n-1], true
	}
	if quoted = len(cell) > 0 && s.isQuote(cell[0]); quoted {
		cell = cell[1:bytes.LastIndexByte(cell, s.quote)]
	}
	if (!quoted || bytes.IndexByte(cell, s.quote) < 0) && (s.escape == 0 || bytes.IndexByte(cell, s.escape) < 0) {
		return cell, quoted
	}
	text = (*scratch)[:0]
	for at := 0; at < len(cell); at++ {
		if s.escape == 0 {
			plain := indexFrom(cell, at, s.quote)
			if text, at = append(text, cell[at:plain]...), plain; at == len(cell) {
				break
			}
		}
		if s.escapes(cell, at) || quoted && cell[at] == s.quote {
			at++
		}
		text = append(text, cell[at])
	}
	*scratch = text
	return text, quoted
}

// cut is the cutter of delimited text. It visits only the quotes, where it can.
func (s *syntax) cut(text []byte, eof bool) (int, bool, error) {
	if eof {
		return len(text), true, nil
	}
	if s.comment != "" || s.escape != 0 {
		return s.cutByRows(text), false, nil
	}
	n := 0
	for at := 0; at < len(text); {
		open := len(text)
		if s.quote != 0 {
			open = indexFrom(text, at, s.quote)
		}
		for i := open; i > at; i-- {
			if isLineEnd(text[i-1]) {
				n = i
				break
			}
		}
		if at = open + 1; open < len(text) && s.startsCell(text, open) {
			if at = s.closingQuote(text, at) + 1; at == 0 {
				break
			}
		}
	}
	return n, false, nil
}

func (s *syntax) startsCell(text []byte, at int) bool {
	for s.trim && at > 0 && s.isSpace(text[at-1]) {
		at--
	}
	return at == 0 || text[at-1] == s.delimiter || isLineEnd(text[at-1])
}

func (s *syntax) cutByRows(text []byte) (n int) {
	var bounds []int32
	for {
		end, ok := s.noRow(text, n)
		if !ok {
			bounds, end, _ = s.split(bounds[:0], text, n)
		}
		if end == len(text) {
			return n
		}
		n = end + 1
	}
}
