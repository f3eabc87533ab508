package shred

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

const ones = 0x0101010101010101

// special marks, by its high bit, the first byte of a word that is a quote, a
// backslash, a control character or not ASCII. Marks after the first mean nothing.
func special(word uint64) uint64 {
	quoteOrControl := (word ^ ones*2) - ones*0x21 // flipping bit 1 moves the quote next to the controls
	backslash := (word ^ ones*'\\') - ones
	return (quoteOrControl | backslash | word) & (ones * 0x80)
}

// plainEndPortable returns the first position from i on that holds a special byte, or the end.
func plainEndPortable(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if marks := special(load(text, i)); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(text) && special(uint64(text[i]))&0x80 == 0 {
		i++
	}
	return i
}

// string appends the string whose first byte is at i to n, and returns its end.
func (s *Shredder) string(n *spread.Node, i int) int {
	text, t := s.text, &n.Strings
	end := plainEnd(text, i)
	switch size, at := end-i, len(t.Data); {
	case end >= len(text) || text[end] != '"':
		var data []byte
		if data, end = s.unescape(t.Data, i); end == failed {
			return failed
		}
		t.Data = data
		end--
	default:
		t.Data = column.Room(t.Data, size)[:at+size]
		kernel.Move(t.Data[at:], text[i:end])
	}
	t.End()
	n.Mark(spread.String)
	return end + 1
}

// unescape appends to dst the string whose first byte is at i, and returns its end.
func (s *Shredder) unescape(dst []byte, i int) ([]byte, int) {
	text := s.text
	for i != failed {
		end := plainEnd(text, i)
		dst, i = append(column.Room(dst, end-i), text[i:end]...), end
		switch {
		case i == len(text):
			return dst, s.expected("the end of a string", i)
		case text[i] == '"':
			return dst, i + 1
		case text[i] == '\\':
			dst, i = s.escape(dst, i+1)
		case text[i] == '\n':
			i = s.fail(i, `a string runs past the end of its line: close it, or write the line break as \n`)
		case text[i] < ' ':
			i = s.fail(i, "a string holds the control character "+strconv.QuoteRune(rune(text[i]))+", which must be escaped")
		default:
			for end < len(text) && text[end] >= utf8.RuneSelf {
				end++
			}
			if end < len(text) && !utf8.Valid(text[i:end]) {
				return dst, s.fail(i, "a string is not valid UTF-8")
			}
			dst, i = append(dst, text[i:end]...), end
		}
	}
	return dst, failed
}

// escape appends the character whose escape follows the backslash before i.
func (s *Shredder) escape(dst []byte, i int) ([]byte, int) {
	text := s.text
	if i < len(text) {
		if at := strings.IndexByte(`"\/nrtbf`, text[i]); at >= 0 {
			return append(dst, "\"\\/\n\r\t\b\f"[at]), i + 1
		}
	}
	if i == len(text) || text[i] != 'u' {
		return dst, s.expected("an escape after the backslash", i)
	}
	r, end := hex(text, i+1)
	if end < i+5 {
		return dst, s.expected("a hex digit", end)
	}
	if utf16.IsSurrogate(r) && hasWord(text, end, `\u`) {
		low, after := hex(text, end+2)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r, end = pair, after
		}
	}
	return utf8.AppendRune(dst, r), end // a lone surrogate becomes U+FFFD
}

// hex reads up to four hex digits.
func hex(text []byte, i int) (r rune, end int) {
	for end = i; end < min(i+4, len(text)); end++ {
		switch c := text[end]; {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return r, end
		}
	}
	return r, end
}
