package scalar

import (
	"cmp"
	"math"
	"time"
)

const (
	second        = int64(time.Second)
	secondsPerDay = 86400
)

// Instant is a time since the epoch or since midnight, or a duration. Unlike an int64
// of any one unit, it holds every Arrow temporal value.
type Instant struct {
	Seconds int64
	Nanos   int64 // from 0 to a second
}

// InstantOf returns the instant of so many units, each of the given nanoseconds.
func InstantOf(count, unit int64) Instant {
	if unit >= second {
		return Instant{Seconds: count * (unit / second)}
	}
	seconds, rest := FloorDivide(count, second/unit)
	return Instant{seconds, rest * unit}
}

// Floor returns how many whole units, each of the given nanoseconds, t is; whether it is
// no more than that; and whether the count fits an int64.
func (t Instant) Floor(unit int64) (count int64, exact, fits bool) {
	if unit >= second {
		count, rest := FloorDivide(t.Seconds, unit/second)
		return count, t.Nanos == 0 && rest == 0, true
	}
	low, high := InstantOf(math.MinInt64, unit), InstantOf(math.MaxInt64, unit)
	return t.Seconds*(second/unit) + t.Nanos/unit, t.Nanos%unit == 0, t.Compare(low) >= 0 && t.Compare(high) <= 0
}

// Compare orders instants.
func (t Instant) Compare(other Instant) int {
	return cmp.Or(cmp.Compare(t.Seconds, other.Seconds), cmp.Compare(t.Nanos, other.Nanos))
}

// Midnight reports whether t is the start of a day.
func (t Instant) Midnight() bool { return t.Nanos == 0 && t.Seconds%secondsPerDay == 0 }

// FloorDivide divides by a positive b and rounds down, so that the remainder is never negative.
func FloorDivide(a, b int64) (quotient, remainder int64) {
	if a%b < 0 {
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}

// ParseInstant reads an ISO 8601 date, with or without a time of day and an offset.
// Text without an offset is a time in zone, or in UTC if that is nil.
func ParseInstant(text []byte, zone *time.Location) (Instant, bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return Instant{}, false
	}
	century, year, month, day := pair(text), pair(text[2:]), pair(text[5:]), pair(text[8:])
	days, ok := daysSinceEpoch(100*century+year, month, day)
	if !ok || century|year < 0 {
		return Instant{}, false
	}
	var t Instant
	if text = text[10:]; len(text) > 0 {
		separator := text[0]
		if t, text, ok = cutClock(text[1:]); !ok || separator|0x20 != 't' && separator != ' ' {
			return t, false
		}
	}
	t.Seconds += days * secondsPerDay
	if len(text) > 0 {
		offset, ok := parseOffset(text)
		return Instant{t.Seconds - offset, t.Nanos}, ok
	}
	if zone != nil {
		t.Seconds = time.Date(1970, 1, 1, 0, 0, int(t.Seconds), 0, zone).Unix()
	}
	return t, true
}

// ParseClock reads an ISO 8601 time of day.
func ParseClock(text []byte) (Instant, bool) {
	t, rest, ok := cutClock(text)
	return t, ok && len(rest) == 0
}

func cutClock(text []byte) (t Instant, rest []byte, ok bool) {
	if len(text) < 5 || text[2] != ':' {
		return t, nil, false
	}
	hour, minute, seconds := pair(text), pair(text[3:]), int64(0)
	if text = text[5:]; len(text) > 0 && text[0] == ':' {
		seconds, text = pair(text[1:]), text[min(3, len(text)):]
		if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
			var digits []byte
			digits, text = CutDigits(text[1:])
			unit := second
			for _, digit := range digits {
				if unit /= 10; unit == 0 && digit != '0' {
					return t, nil, false
				}
				t.Nanos += unit * int64(digit-'0')
			}
			if len(digits) == 0 {
				return t, nil, false
			}
		}
	}
	t.Seconds = 3600*hour + 60*minute + seconds
	return t, text, uint64(hour) < 24 && uint64(minute) < 60 && uint64(seconds) < 60
}

// parseOffset reads Z, +01, +0100 or +01:00, as seconds.
func parseOffset(text []byte) (int64, bool) {
	if len(text) == 1 {
		return 0, text[0]|0x20 == 'z'
	}
	hours, minutes := pair(text[1:]), int64(0)
	switch {
	case len(text) == 5 || len(text) == 6 && text[3] == ':':
		minutes = pair(text[len(text)-2:])
	case len(text) != 3:
		return 0, false
	}
	offset := 3600*hours + 60*minutes
	if text[0] == '-' {
		offset = -offset
	}
	return offset, (text[0] == '+' || text[0] == '-') && uint64(hours) < 24 && uint64(minutes) < 60
}

// pair returns the number of the two digits that start text, or -1.
func pair(text []byte) int64 {
	if len(text) < 2 || text[0]-'0' > 9 || text[1]-'0' > 9 {
		return -1
	}
	return int64(text[0]-'0')*10 + int64(text[1]-'0')
}

func daysSinceEpoch(year, month, day int64) (int64, bool) {
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	valid := month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date.Day() == int(day))
	return date.Unix() / secondsPerDay, valid
}
