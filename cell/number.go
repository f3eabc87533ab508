package cell

import (
	"bytes"
	"strconv"

	"github.com/flightd/flightd/internal/scalar"
)

const maxDigits = 38 // of a decimal128

// number is a cell taken apart.
type number struct {
	word     string // NaN or Infinity, in place of the digits
	sign     byte   // '-', '+' or 0
	whole    []byte // digits, and any separators of thousands
	digits   int    // in whole
	fraction []byte
	exponent []byte // from its e
	marked   bool   // it has a point or a comma
}

// numberTraits returns zero if text is no number.
func (d *Dialect) numberTraits(text []byte) Traits {
	if d.Decimal != "" {
		if n, ok := parseNumber(text, d.Decimal[0]); ok {
			return n.traits()
		}
		return 0
	}
	point, okPoint := parseNumber(text, '.')
	if okPoint && !point.marked {
		return point.traits()
	}
	comma, okComma := parseNumber(text, ',')
	switch {
	case okPoint && okComma && point.fraction == nil:
		return point.traits() | eitherMark
	case okPoint: // 1.234 too: a plain decimal means itself
		return point.traits() | decimalPoint
	case okComma && comma.fraction == nil:
		return comma.traits() | groupedPoints
	case okComma:
		return comma.traits() | decimalComma
	}
	return 0
}

// readNumber parses text with the decimal mark that the dialect, the cell or its column shows.
func (d *Dialect) readNumber(text []byte, column Traits) (number, bool) {
	if d.Decimal != "" {
		return parseNumber(text, d.Decimal[0])
	}
	point, okPoint := parseNumber(text, '.')
	if okPoint && (!point.marked || point.fraction != nil) {
		return point, true
	}
	comma, okComma := parseNumber(text, ',')
	mark := column & (decimalPoint | decimalComma)
	switch {
	case okComma && mark == decimalComma:
		return comma, true
	case okPoint:
		return point, !okComma || mark == decimalPoint
	}
	return comma, okComma && comma.fraction != nil
}

// parseNumber parses text in which mark starts the fraction, and the other of point and
// comma, or a no-break space, may separate thousands.
func parseNumber(text []byte, mark byte) (n number, ok bool) {
	switch {
	case cutPrefix(&text, "-"), cutPrefix(&text, "\u2212"):
		n.sign = '-'
	case cutPrefix(&text, "+"):
		n.sign = '+'
	}
	switch string(text) {
	case "NaN", "nan":
		return number{word: "NaN"}, true
	case "Infinity", "Inf", "inf":
		n.word = "Infinity"
		return n, true
	}
	first, rest := scalar.CutDigits(text)
	if len(first) > 1 && first[0] == '0' {
		return n, false
	}
	n.digits = len(first)
	if 0 < len(first) && len(first) <= 3 && first[0] != '0' && len(rest) > 3 {
		rest = n.cutGroups(rest, mark)
	}
	n.whole = text[:len(text)-len(rest)]
	if len(rest) > 1 && rest[0] == mark && rest[1]-'0' <= 9 {
		n.fraction, rest = scalar.CutDigits(rest[1:])
		n.marked = true
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		power := rest[1:]
		_ = cutPrefix(&power, "-") || cutPrefix(&power, "+")
		if digits, after := scalar.CutDigits(power); len(digits) > 0 {
			n.exponent, rest = rest, after
		}
	}
	return n, len(rest) == 0 && n.digits+len(n.fraction) > 0
}

// cutGroups takes the groups of three digits that start text, and returns what follows them.
func (n *number) cutGroups(text []byte, mark byte) []byte {
	separators := [...]string{",", "\u00a0", "\u202f"}
	if mark == ',' {
		separators[0] = "."
	}
	for i, separator := range separators {
		for rest := text; cutPrefix(&rest, separator); text = rest {
			var group []byte
			if group, rest = scalar.CutDigits(rest); len(group) != 3 {
				return text
			}
			n.digits += 3
			n.marked = n.marked || i == 0
		}
	}
	return text
}

func (n *number) traits() Traits {
	t := isNumber
	switch n.sign {
	case '-':
		t |= hasMinus
	case '+':
		t |= hasPlus
	}
	if n.word != "" {
		return t | hasFraction
	}
	var buf [48]byte
	if n.fraction != nil || n.exponent != nil {
		if len(bytes.TrimLeft(n.exponent, "eE+-")) > 2 || n.digits+len(n.fraction) > 200 { // else well within a double
			v, err := strconv.ParseFloat(string(n.appendJSON(buf[:0])), 64)
			if err != nil || v == 0 && len(bytes.Trim(n.whole, "0"))+len(bytes.Trim(n.fraction, "0")) > 0 {
				return isText
			}
		}
		return t | hasFraction
	}
	if n.digits > maxDigits {
		return isText
	}
	if n.digits > 15 {
		v, err := strconv.ParseInt(string(n.appendJSON(buf[:0])), 10, 64)
		if err != nil {
			t |= pastInt64
		}
		if v > 1<<53 || v < -1<<53 {
			t |= pastDouble
		}
	}
	return t
}

func (n *number) appendJSON(dst []byte) []byte {
	if n.sign == '-' {
		dst = append(dst, '-')
	}
	if n.word != "" {
		return append(dst, n.word...)
	}
	if n.digits == 0 {
		dst = append(dst, '0')
	}
	for _, c := range n.whole {
		if c-'0' <= 9 {
			dst = append(dst, c)
		}
	}
	if n.fraction != nil {
		dst = append(append(dst, '.'), n.fraction...)
	}
	return append(dst, n.exponent...)
}
