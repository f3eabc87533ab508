package cell

import (
	"bytes"
	"time"

	"github.com/flightd/flightd/internal/scalar"
)

// moment is a date, perhaps with a time of day and an offset from UTC.
type moment struct {
	traits               Traits
	year, month, day     int // with eitherOrder, as if the day came first
	hour, minute, second int
	fraction             []byte
	offset               int // minutes east of UTC
}

// part is one of the three parts of a date. A month's name has no digits.
type part struct{ value, digits int }

// parseMoment parses a date of three parts and an optional time.
func (d *Dialect) parseMoment(text []byte) (m moment, ok bool) {
	parts, text, ok := cutDate(text)
	if !ok || !m.order(parts, d.DateOrder) {
		return m, false
	}
	if m.year < 1678 || m.year > 2261 {
		m.traits |= pastNanos
	}
	if len(text) > 0 && !m.parseClock(text) {
		return m, false
	}
	if !m.traits.has(zoned) {
		m.traits |= unzoned
	}
	m.traits |= isMoment
	return m, true
}

// cutDate takes three parts: numbers with the same separator twice, or a month's name among them.
func cutDate(text []byte) (parts [3]part, rest []byte, ok bool) {
	var separators [2]byte
	for i := range parts {
		if i > 0 {
			if cutPrefix(&text, ", ") || cutPrefix(&text, ". ") {
				separators[i-1] = ' '
			} else if len(text) > 0 && (text[0]-'-' <= '/'-'-' || text[0] == ' ') {
				separators[i-1], text = text[0], text[1:]
			} else {
				return parts, nil, false
			}
		}
		if parts[i], text, ok = cutPart(text); !ok {
			return parts, nil, false
		}
	}
	a, b, c := parts[0].digits, parts[1].digits, parts[2].digits
	if a == 0 || b == 0 {
		return parts, text, a+b > 0 && c > 0
	}
	// 2024.1.5 and 1.2.10 are more likely versions.
	version := separators[0] == '.' && c != 4 && min(a, b, c) < 2
	return parts, text, c > 0 && separators[0] == separators[1] && separators[0] != ' ' && !version
}

func cutPart(text []byte) (p part, rest []byte, ok bool) {
	if digits, rest := scalar.CutDigits(text); len(digits) > 0 {
		return part{atoi(digits), len(digits)}, rest, len(digits) <= 2 || len(digits) == 4
	}
	n := 0
	for n < len(text) && text[n]|0x20-'a' < 26 {
		n++
	}
	for month := time.January; n >= 3 && month <= time.December; month++ {
		name := month.String()
		short := n == 3 || n == 4 && month == time.September
		if (short || n == len(name)) && bytes.EqualFold(text[:n], []byte(name[:n])) {
			return part{value: int(month)}, text[n:], true
		}
	}
	return p, nil, false
}

// order decides which part is which, and reports whether they make a date.
func (m *moment) order(parts [3]part, told string) bool {
	a, b, c := parts[0], parts[1], parts[2]
	switch {
	case a.digits == 4:
		return m.setDate(a, b, c)
	case c.digits != 4 && told == "":
		m.traits = shortYear
		return m.setDate(c, b, a) || m.setDate(c, a, b) || m.setDate(a, b, c)
	case c.digits != 4 && told == "ymd":
		return m.setDate(a, b, c)
	case b.digits == 0:
		return m.setDate(c, b, a)
	case a.digits == 0 || told == "mdy":
		return m.setDate(c, a, b)
	case told == "dmy" || a.value == b.value:
		return m.setDate(c, b, a)
	case b.value > 12:
		m.traits = monthFirst
		return m.setDate(c, a, b)
	case a.value > 12:
		m.traits = dayFirst
	default:
		m.traits = eitherOrder
	}
	return m.setDate(c, b, a)
}

func (m *moment) setDate(year, month, day part) bool {
	m.year, m.month, m.day = year.value, month.value, day.value
	if year.digits == 2 { // 1969 to 2068, as strptime has it
		m.year = 1969 + (m.year+31)%100
	}
	return year.digits >= 2 && month.digits <= 2 && (day.digits == 1 || day.digits == 2) &&
		m.year > 0 && 1 <= m.month && m.month <= 12 && 1 <= m.day &&
		(m.day <= 28 || m.day <= time.Date(m.year, time.Month(m.month+1), 0, 0, 0, 0, 0, time.UTC).Day())
}

// parseClock parses what follows the date: hh:mm, with optional seconds, AM or PM, and offset.
func (m *moment) parseClock(text []byte) bool {
	if !cutPrefix(&text, "T") && !cutPrefix(&text, " ") && !cutPrefix(&text, ", ") {
		return false
	}
	hour, text := scalar.CutDigits(text)
	if len(hour) == 0 || len(hour) > 2 || !cutPrefix(&text, ":") || !cutPair(&text, &m.minute) {
		return false
	}
	m.hour = atoi(hour)
	m.traits |= hasClock
	if cutPrefix(&text, ":") {
		if !cutPair(&text, &m.second) {
			return false
		}
		if len(text) > 1 && (text[0] == '.' || text[0] == ',') && text[1]-'0' <= 9 {
			m.fraction, text = scalar.CutDigits(text[1:])
			m.fraction = bytes.TrimRight(m.fraction, "0")
		}
	}
	if len(m.fraction) > 6 {
		m.traits |= hasNanos
	}
	cutPrefix(&text, " ")
	if len(text) >= 2 && text[1]|0x20 == 'm' && (text[0]|0x20 == 'a' || text[0]|0x20 == 'p') {
		if m.hour < 1 || m.hour > 12 {
			return false
		}
		if m.hour %= 12; text[0]|0x20 == 'p' {
			m.hour += 12
		}
		text = text[2:]
		cutPrefix(&text, " ")
	}
	return m.hour < 24 && len(m.fraction) <= 9 && (len(text) == 0 || m.parseOffset(text))
}

func (m *moment) parseOffset(text []byte) bool {
	m.traits |= zoned
	if zone := string(text); zone == "Z" || zone == "UTC" || zone == "GMT" {
		return true
	}
	var hours, minutes int
	west := cutPrefix(&text, "-")
	if !west && !cutPrefix(&text, "+") || !cutPair(&text, &hours) {
		return false
	}
	if (cutPrefix(&text, ":") || len(text) > 0) && !cutPair(&text, &minutes) {
		return false
	}
	if m.offset = hours*60 + minutes; west {
		m.offset = -m.offset
	}
	return len(text) == 0 && hours < 24
}

// settle lets the column decide the order of day and month, and reports whether the date is known.
func (m *moment) settle(column Traits) bool {
	if !m.traits.has(eitherOrder) {
		return !m.traits.has(shortYear)
	}
	order := column & (dayFirst | monthFirst)
	if order == monthFirst {
		m.day, m.month = m.month, m.day
	}
	return order == dayFirst || order == monthFirst
}

// appendISO appends m in ISO 8601. With clock, a date gets the time of midnight.
func (m *moment) appendISO(dst []byte, clock bool) []byte {
	dst = appendPair(appendPair(dst, m.year/100), m.year%100)
	dst = appendPair(append(dst, '-'), m.month)
	dst = appendPair(append(dst, '-'), m.day)
	if !clock && !m.traits.has(hasClock) {
		return dst
	}
	dst = appendPair(append(dst, 'T'), m.hour)
	dst = appendPair(append(dst, ':'), m.minute)
	dst = appendPair(append(dst, ':'), m.second)
	if len(m.fraction) > 0 {
		dst = append(append(dst, '.'), m.fraction...)
	}
	sign, offset := byte('+'), m.offset
	switch {
	case !m.traits.has(zoned):
		return dst
	case offset == 0:
		return append(dst, 'Z')
	case offset < 0:
		sign, offset = '-', -offset
	}
	dst = appendPair(append(dst, sign), offset/60)
	return appendPair(append(dst, ':'), offset%60)
}

// cutPair takes two digits that make a number below 60.
func cutPair(text *[]byte, v *int) bool {
	s := *text
	if len(s) < 2 || s[0]-'0' > 5 || s[1]-'0' > 9 {
		return false
	}
	*v, *text = atoi(s[:2]), s[2:]
	return true
}

func appendPair(dst []byte, v int) []byte { return append(dst, byte('0'+v/10), byte('0'+v%10)) }

func atoi(digits []byte) (v int) {
	for _, c := range digits {
		v = v*10 + int(c-'0')
	}
	return v
}
