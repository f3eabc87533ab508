package record

import (
	"encoding/binary"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/scalar"
)

const (
	secondsPerDay = 86400
	millisPerDay  = 1000 * secondsPerDay
)

// Date is a day of the proleptic Gregorian calendar, in no time zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// String returns the date in ISO 8601, such as 2026-03-04.
func (d Date) String() string { return string(d.appendText(nil)) }

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return d.appendText(nil), nil }

// dateOf returns the date so many days after 1970-01-01. The calendar repeats
// every 400 years, which brings any count within the range of package time.
func dateOf(days int64) Date {
	const daysPerEra = 146097
	year, month, day := time.Unix(days%daysPerEra*secondsPerDay, 0).UTC().Date()
	return Date{year + int(days/daysPerEra)*400, month, day}
}

func (d Date) appendText(dst []byte) []byte {
	year := d.Year
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = appendPadded(dst, uint64(year), 4)
	dst = appendTwoDigits(append(dst, '-'), uint64(d.Month))
	return appendTwoDigits(append(dst, '-'), uint64(d.Day))
}

// TimeOfDay is the time since midnight.
type TimeOfDay time.Duration

// String returns the time in ISO 8601, such as 05:06:07.250.
func (t TimeOfDay) String() string {
	return string(AppendTemporal(nil, arrow.FixedWidthTypes.Time64ns, int64(t)))
}

// MarshalText implements [encoding.TextMarshaler].
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// AppendTemporal appends v, a date, time, timestamp or duration of type t, in
// ISO 8601 and without quotes. A timestamp with a zone carries its offset.
func AppendTemporal(dst []byte, t arrow.DataType, v int64) []byte {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return appendTimestamp(dst, t, v)
	case *arrow.Date32Type:
		return dateOf(v).appendText(dst)
	case *arrow.Date64Type:
		if v%millisPerDay != 0 { // not valid, but found in real files: lose nothing
			return appendTimestamp(dst, &arrow.TimestampType{Unit: arrow.Millisecond}, v)
		}
		return dateOf(v / millisPerDay).appendText(dst)
	}
	if v < 0 {
		dst = append(dst, '-')
	}
	seconds, nanos := magnitude(v, t.(arrow.TemporalWithUnit).TimeUnit())
	if t.ID() != arrow.DURATION {
		return appendClock(dst, seconds, nanos)
	}
	return appendTimeSpan(append(dst, 'P'), "", seconds, nanos)
}

func appendTimestamp(dst []byte, t *arrow.TimestampType, v int64) []byte {
	at := scalar.InstantOf(v, int64(t.Unit.Multiplier()))
	offset := int64(0)
	if t.TimeZone != "" && t.TimeZone != "UTC" {
		// ISO 8601 cannot spell the odd seconds of old local times, so those stay in UTC.
		if _, east := time.Unix(at.Seconds, 0).In(ZoneOf(t)).Zone(); east%60 == 0 {
			offset = int64(east)
		}
	}
	days, clock := scalar.FloorDivide(at.Seconds, secondsPerDay)
	carry, clock := scalar.FloorDivide(clock+offset, secondsPerDay)
	dst = appendClock(append(dateOf(days+carry).appendText(dst), 'T'), uint64(clock), uint64(at.Nanos))
	switch {
	case t.TimeZone == "":
		return dst
	case offset == 0:
		return append(dst, 'Z')
	case offset < 0:
		dst, offset = append(dst, '-'), -offset
	default:
		dst = append(dst, '+')
	}
	return appendTwoDigits(append(appendTwoDigits(dst, uint64(offset/3600)), ':'), uint64(offset/60%60))
}

// zones holds each known zone by its name.
var zones sync.Map

// ZoneOf returns the zone of a timestamp type. It gives UTC for one of unknown name, which leaves the instant right.
//
// It asks a copy of t: GetZone writes to its type, and arrow.TypeEqual then tells a dictionary of it from its twin.
func ZoneOf(t *arrow.TimestampType) *time.Location {
	if t.TimeZone == "" || t.TimeZone == "UTC" {
		return time.UTC
	}
	if zone, ok := zones.Load(t.TimeZone); ok {
		return zone.(*time.Location)
	}
	zone, err := (&arrow.TimestampType{TimeZone: t.TimeZone}).GetZone()
	if err != nil {
		return time.UTC
	}
	zones.Store(strings.Clone(t.TimeZone), zone)
	return zone
}

// AppendInterval appends an interval of type t, given as the bytes that Arrow
// stores, in ISO 8601 and without quotes. Each part has its own sign: P1M-2DT3H.
func AppendInterval(dst []byte, t arrow.DataType, raw []byte) []byte {
	int32At := func(at int) int64 { return int64(int32(binary.LittleEndian.Uint32(raw[at:]))) }
	var months, days, nanos int64
	switch t.ID() {
	case arrow.INTERVAL_MONTHS:
		months = int32At(0)
	case arrow.INTERVAL_DAY_TIME:
		days, nanos = int32At(0), int32At(4)*int64(time.Millisecond)
	default:
		months, days, nanos = int32At(0), int32At(4), int64(binary.LittleEndian.Uint64(raw[8:]))
	}
	dst = append(dst, 'P')
	if months != 0 {
		dst = append(strconv.AppendInt(dst, months, 10), 'M')
	}
	if days != 0 || months == 0 && nanos == 0 {
		dst = append(strconv.AppendInt(dst, days, 10), 'D')
	}
	if nanos == 0 {
		return dst
	}
	sign := ""
	if nanos < 0 {
		sign = "-"
	}
	seconds, fraction := magnitude(nanos, arrow.Nanosecond)
	return appendTimeSpan(dst, sign, seconds, fraction)
}

// appendTimeSpan appends T1H2M3S, with the sign before each number.
func appendTimeSpan(dst []byte, sign string, seconds, nanos uint64) []byte {
	dst = append(dst, 'T')
	if hours := seconds / 3600; hours != 0 {
		dst = append(strconv.AppendUint(append(dst, sign...), hours, 10), 'H')
	}
	if minutes := seconds / 60 % 60; minutes != 0 {
		dst = append(strconv.AppendUint(append(dst, sign...), minutes, 10), 'M')
	}
	if seconds%60 != 0 || nanos != 0 || seconds == 0 {
		dst = append(appendFraction(strconv.AppendUint(append(dst, sign...), seconds%60, 10), nanos), 'S')
	}
	return dst
}

func appendClock(dst []byte, seconds, nanos uint64) []byte {
	dst = appendPadded(dst, seconds/3600, 2)
	dst = appendTwoDigits(append(dst, ':'), seconds/60%60)
	return appendFraction(appendTwoDigits(append(dst, ':'), seconds%60), nanos)
}

// appendFraction appends none, three, six or nine digits: as few as are exact.
func appendFraction(dst []byte, nanos uint64) []byte {
	if nanos == 0 {
		return dst
	}
	digits := 9
	for ; nanos%1000 == 0; digits -= 3 {
		nanos /= 1000
	}
	return appendPadded(append(dst, '.'), nanos, digits)
}

func appendPadded(dst []byte, n uint64, digits int) []byte {
	for bound := uint64(10); digits > 1; bound, digits = bound*10, digits-1 {
		if n < bound {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendUint(dst, n, 10)
}

func appendTwoDigits(dst []byte, n uint64) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// magnitude splits the absolute value of a count of units.
func magnitude(v int64, unit arrow.TimeUnit) (seconds, nanos uint64) {
	count, perSecond := uint64(v), uint64(time.Second/unit.Multiplier())
	if v < 0 {
		count = -count
	}
	return count / perSecond, count % perSecond * uint64(unit.Multiplier())
}
