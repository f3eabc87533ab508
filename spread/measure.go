package spread

import (
	"bytes"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

const zoneRows = 2 << 10 // the least in a zone

// measure gives statistics to the nodes that predicates are likely to test.
func (e *Encoder) measure(o *Outline, n *Node, strings *column.Text, at place) {
	rare := !at.loose && 16*n.Len < e.rows || at.arrays > 0 && 2*n.Len < e.rows
	if n.Len == 0 || rare || at.arrays > 1 || o.opaque || o.kinds.Has(Coded) {
		return
	}
	var lo, hi [KindCount]int
	dense := !at.loose && n.Len == e.rows
	zones := min(n.Len/zoneRows, maxZones)
	if !dense || zones < 2 || o.kinds&measured == 0 && (strings == nil || strings.Codes != nil) {
		for k := range hi {
			hi[k] = int(o.Counts[k])
		}
		if o.Stats = statsOf(n, &lo, &hi, strings); !dense {
			o.Stats.Kinds |= Null.Set()
		}
		return
	}
	for i := range zones {
		rows := zone(n.Len, i, zones)
		lo = hi
		for k := range o.kinds.All() {
			hi[k] += n.CountIn(k, rows)
		}
		stats := statsOf(n, &lo, &hi, strings)
		if o.Zones = append(o.Zones, stats); i == 0 {
			o.Stats = stats
		}
		o.Stats = o.Stats.union(stats)
	}
	first, last := &o.Zones[0], &o.Zones[zones-1]
	if !first.apart(last) && !last.apart(first) && !first.apart(&o.Zones[zones/2]) {
		o.Zones = nil
	}
}

// CountIn returns how many of some values are of a kind that n has.
func (n *Node) CountIn(k Kind, values Span) int {
	if len(n.Tags) == 0 {
		return values.Hi - values.Lo
	}
	return bytes.Count(arena.Bytes(n.Tags[values.Lo:values.Hi]), []byte{byte(k)})
}
