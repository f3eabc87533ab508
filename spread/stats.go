package spread

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread/column"
)

// StatsPrefix is how many leading bytes of strings the statistics cover.
const StatsPrefix = 32

// Stats bounds some values of one path. The zero value knows nothing.
type Stats struct {
	// Kinds has each kind that occurs, and Null unless every row has exactly one other value.
	Kinds KindSet
	// Cells is whether the values are text cells, whose strings may yet turn out to be numbers or dates.
	Cells bool
	// Min and Max bound the numbers, to within rounding, and temporal values as seconds.
	// A Max of +Inf also admits NaN.
	Min, Max float64
	// MinText and MaxText bound the first StatsPrefix bytes of the strings.
	MinText, MaxText string
}

const measured = KindSet(1<<Int | 1<<Decimal | 1<<Number | 1<<Float | 1<<Temporal)

// statsOf bounds values lo to hi of each of n's columns. strings stands in for n.Strings.
func statsOf(n *Node, lo, hi *[KindCount]int, strings *column.Text) Stats {
	s := Stats{Cells: n.Cells != nil, Min: math.Inf(1), Max: math.Inf(-1)}
	for k := range n.Kinds.All() {
		from, to := lo[k], hi[k]
		if from == to {
			continue
		}
		s.Kinds |= k.Set()
		switch k {
		case Int:
			low, high := kernel.Extremes(n.Ints[from:to])
			s.admit(float64(low), float64(high))
			n.sealing.admit(low, high)
		case Temporal:
			low, high := kernel.Extremes(n.Times[from:to])
			s.admit(float64(low)*Seconds(n.Type), float64(high)*Seconds(n.Type))
		case Decimal:
			s.admitDecimals(n.Mantissas[from:to], n.Scales[from:to])
		case Number:
			s.admit(math.Inf(-1), math.Inf(1))
		case Float:
			s.admitFloats(n.Floats[from:to])
		case String:
			if strings.Codes != nil {
				from, to = 0, strings.Entries()
			}
			s.boundText(strings, from, to)
		}
	}
	return s
}

func (s *Stats) admit(low, high float64) { s.Min, s.Max = min(s.Min, low), max(s.Max, high) }

func (s *Stats) admitFloats(values []float64) {
	low, high := s.Min, s.Max
	for _, v := range values {
		if v < low {
			low = v
		}
		if !(v <= high) {
			if high = v; math.IsNaN(v) {
				high = math.Inf(1)
			}
		}
	}
	s.admit(low, high)
}

func (s *Stats) admitDecimals(mantissas []int64, scales []uint8) {
	low, high := s.Min, s.Max
	for i, m := range mantissas {
		v := float64(m) * math.Pow10(-int(scales[i]))
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	s.admit(low, high)
}

func (s *Stats) boundText(t *column.Text, lo, hi int) {
	low, high := t.Entry(lo), t.Entry(lo)
	for i := lo + 1; i < hi; i++ {
		if entry := t.Entry(i); bytes.Compare(entry, high) > 0 {
			high = entry
		} else if bytes.Compare(entry, low) < 0 {
			low = entry
		}
	}
	s.MinText, s.MaxText = string(low[:min(len(low), StatsPrefix)]), string(high[:min(len(high), StatsPrefix)])
}

// Seconds returns the length of one unit of a temporal type.
func Seconds(t arrow.DataType) float64 { return float64(Nanos(t)) / 1e9 }

// Nanos returns the length of one unit of a temporal type.
func Nanos(t arrow.DataType) int64 {
	switch t := Storage(t).(type) {
	case arrow.TemporalWithUnit:
		return int64(t.TimeUnit().Multiplier())
	case *arrow.Date32Type:
		return 86400e9
	default:
		return 1e6
	}
}

// union returns the statistics of the values of both.
func (s Stats) union(other Stats) Stats {
	if s.Kinds == 0 || other.Kinds == 0 {
		return Stats{}
	}
	switch {
	case !s.Kinds.Has(String):
		s.MinText, s.MaxText = other.MinText, other.MaxText
	case other.Kinds.Has(String):
		s.MinText, s.MaxText = min(s.MinText, other.MinText), max(s.MaxText, other.MaxText)
	}
	s.admit(other.Min, other.Max)
	s.Kinds, s.Cells = s.Kinds|other.Kinds, s.Cells || other.Cells
	return s
}

// apart reports whether some range of values meets one of the two and not the other.
func (s *Stats) apart(other *Stats) bool {
	return s.Kinds != other.Kinds || s.Max < other.Min && s.Kinds&measured != 0 || s.MaxText < other.MinText
}

const cellsFlag = 1 << 15

func (s *Stats) appendTo(dst []byte) []byte {
	flags := s.Kinds
	if s.Cells {
		flags |= cellsFlag
	}
	dst = column.AppendInt(dst, flags)
	if s.Kinds&measured != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.Min))
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.Max))
	}
	if s.Kinds.Has(String) {
		dst = column.AppendBytes(column.AppendBytes(dst, s.MinText), s.MaxText)
	}
	return dst
}

func readStats(c *column.Cursor) Stats {
	flags := KindSet(c.Int(math.MaxUint16))
	s := Stats{Kinds: flags &^ cellsFlag, Cells: flags&cellsFlag != 0, Min: math.Inf(1), Max: math.Inf(-1)}
	c.Require(s.Kinds < KindCount.Set())
	if s.Kinds&measured != 0 {
		s.Min, s.Max = math.Float64frombits(c.Fixed()), math.Float64frombits(c.Fixed())
	}
	if s.Kinds.Has(String) {
		s.MinText, s.MaxText = string(c.Bytes()), string(c.Bytes())
	}
	return s
}

// Bounds holds the statistics of a few paths over a whole file, so that a scan can skip it unread.
type Bounds []Bound

// Bound is the statistics of the path of some keys.
type Bound struct {
	Keys []string
	Stats
}

const maxBounds = 32

// Find returns the statistics of a path, which know nothing if it is not listed.
func (b Bounds) Find(keys []string) Stats {
	for _, bound := range b {
		if slices.Equal(bound.Keys, keys) {
			return bound.Stats
		}
	}
	return Stats{}
}

// union returns the bounds of the paths that both list.
func (b Bounds) union(other Bounds) Bounds {
	var both Bounds
	for _, bound := range b {
		if bound.Stats = bound.union(other.Find(bound.Keys)); bound.Kinds != 0 {
			both = append(both, bound)
		}
	}
	return both
}

// bounds lists the shallowest paths that every row has.
func (h *Header) bounds() Bounds {
	type level struct {
		keys []string
		*Outline
	}
	var bounds Bounds
	for queue := []level{{nil, h.Root}}; len(queue) > 0 && len(bounds) < maxBounds; queue = queue[1:] {
		for i, child := range queue[0].Children {
			if child.Len != h.Root.Len || child.opaque || len(bounds) == maxBounds {
				continue
			}
			keys := append(slices.Clip(queue[0].keys), queue[0].Key(i))
			if child.Stats.Kinds&(measured|String.Set()) != 0 {
				bounds = append(bounds, Bound{keys, child.Stats})
			}
			queue = append(queue, level{keys, child})
		}
	}
	return bounds
}
