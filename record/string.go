package record

import (
	"encoding/binary"
	"math/bits"
)

// AppendString appends valid UTF-8 as a JSON string, escaping only what JSON requires.
func AppendString(dst, s []byte) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return append(dst, '"')
		}
		dst, s = appendEscape(dst, s[n]), s[n+1:]
	}
}

// plainPrefix returns how many bytes of s need no escape. It tests eight at a
// time, and covers the tail with a word that overlaps the one before.
func plainPrefix(s []byte) int {
	n := len(s)
	if n < 8 {
		for i, c := range s {
			if escapes[c] != 0 {
				return i
			}
		}
		return n
	}
	for i := 0; i < n-8; i += 8 {
		if found := needEscape(binary.LittleEndian.Uint64(s[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return n - 8 + bits.TrailingZeros64(needEscape(binary.LittleEndian.Uint64(s[n-8:])))/8
}

// needEscape sets the high bit of the first byte of word that is a control
// character, a quote or a backslash, and perhaps of later ones.
func needEscape(word uint64) uint64 {
	const ones = 0x0101010101010101
	// Flipping bit 1 keeps controls below 0x20 and puts the quote at 0x20, so one test finds both.
	controlOrQuote := (word ^ 2*ones) - 0x21*ones
	backslash := (word ^ '\\'*ones) - ones
	return (controlOrQuote | backslash) &^ word & (0x80 * ones)
}

// escapes holds the letter after the backslash for each byte that needs one.
var escapes = func() (table [256]byte) {
	for c := range ' ' {
		table[c] = 'u'
	}
	table['\b'], table['\f'], table['\n'], table['\r'], table['\t'] = 'b', 'f', 'n', 'r', 't'
	table['"'], table['\\'] = '"', '\\'
	return table
}()

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	if letter := escapes[c]; letter != 'u' {
		return append(dst, '\\', letter)
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}
