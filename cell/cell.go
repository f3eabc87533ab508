// Package cell says what the cells of delimited text mean.
//
// A cell is stored as its text, and typed when it is read. Each cell gives evidence about
// its column, its [Traits], which merge by OR. So the column's type depends on all of its
// cells, and not on their order or on how they were split into loads.
//
// Nothing is guessed. A spelling with two readings, such as 03/04/2026 or 1,234, is settled
// by another cell of its column or by the load's [Dialect]. Failing both, it stays text.
package cell

import (
	"bytes"
	"strings"

	"github.com/flightd/flightd/fault"
)

// Dialect is what a load was told about the spelling of its cells. The zero value knows nothing.
type Dialect struct {
	Decimal   string `json:"decimal,omitempty"`    // "." or ","
	DateOrder string `json:"date_order,omitempty"` // "dmy", "mdy" or "ymd"
}

// NewDialect checks a decimal mark and a date format, either of which may be empty.
// The format is an order, such as dmy, or a pattern that shows one: %d/%m/%Y, DD.MM.YYYY.
func NewDialect(decimal, dateFormat string) (Dialect, error) {
	if decimal != "" && decimal != "." && decimal != "," {
		return Dialect{}, fault.Invalid.Errorf(`the decimal mark is %q: give "." or ","`, decimal)
	}
	var order []rune
	for _, r := range strings.ToLower(dateFormat) {
		if r == 'b' { // %b, the month's name
			r = 'm'
		}
		if strings.ContainsRune("dmy", r) && !strings.ContainsRune(string(order), r) {
			order = append(order, r)
		}
	}
	d := Dialect{Decimal: decimal, DateOrder: string(order)}
	separated := len(dateFormat) == 3 || strings.ContainsAny(dateFormat, "/.- ")
	if dateFormat != "" && (!separated || d.DateOrder != "dmy" && d.DateOrder != "mdy" && d.DateOrder != "ymd") {
		return Dialect{}, fault.Invalid.Errorf("the date format is %q: give dmy, mdy or ymd, or a pattern with separators, such as %%d/%%m/%%Y", dateFormat)
	}
	return d, nil
}

// Class is the JSON kind of a cell's value.
type Class uint8

// The classes of cell.
const (
	Empty  Class = iota // nothing, or only spaces
	Bool                // true or false
	Number              // a JSON number, NaN, Infinity or -Infinity
	Text                // all else, dates and times too
)

// Traits returns the evidence that one cell gives about its column.
func (d *Dialect) Traits(text []byte) Traits {
	text = trim(text)
	if len(text) == 0 {
		return 0
	}
	if _, ok := parseBool(text); ok {
		return isBool
	}
	if t := d.numberTraits(text); t != 0 {
		return t
	}
	if m, ok := d.parseMoment(text); ok {
		return m.traits
	}
	return isText
}

// Read appends to dst the cell as JSON would have it: true or false, a number, ISO 8601
// text for a date or a time, and otherwise the text itself. It reads each cell on its own
// merits, whatever the column's type; column only settles what is ambiguous.
func (d *Dialect) Read(dst, text []byte, column Traits) ([]byte, Class) {
	value := trim(text)
	if len(value) == 0 {
		return dst, Empty
	}
	if word, ok := parseBool(value); ok {
		return append(dst, word...), Bool
	}
	if n, ok := d.readNumber(value, column); ok {
		return n.appendJSON(dst), Number
	}
	if m, ok := d.parseMoment(value); ok && m.settle(column) {
		return m.appendISO(dst, column.has(hasClock)), Text
	}
	return append(dst, text...), Text
}

func parseBool(text []byte) (word string, ok bool) {
	for _, word := range [...]string{"true", "false"} {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return word, true
		}
	}
	return "", false
}

func trim(text []byte) []byte {
	if n := len(text); n > 0 && text[0] != ' ' && text[n-1] != ' ' {
		return text
	}
	return bytes.Trim(text, " ")
}

// cutPrefix removes prefix from *text, if it is there.
func cutPrefix(text *[]byte, prefix string) bool {
	if len(*text) < len(prefix) || string((*text)[:len(prefix)]) != prefix {
		return false
	}
	*text = (*text)[len(prefix):]
	return true
}
