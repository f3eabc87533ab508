package scan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/spread"
)

// fixed builds an array of values of one width. Those that are stored as the
// target has them are copied a column at a time; the others convert one by one.
func (b *builder) fixed(t *target, v vector) arrow.ArrayData {
	bits := t.storage.(arrow.FixedWidthDataType).BitWidth()
	width := (bits + 7) / 8
	natural := naturalKind(t, v.node)
	picked, strays := v.pick(b.scratch, natural)
	if picked.node == nil {
		return b.array(t, v.slots, b.validity(picked), nil, b.zeros((v.slots*bits+7)/8))
	}
	out := allocate[byte](b, v.slots*width)
	if b.err != nil {
		return nil
	}
	copyNatural(out, width, natural, picked, t.storage.ID())
	convert := converterFor(t)
	for _, slot := range strays {
		into := out[int(slot)*width:][:width]
		if convert(into, v.value(int(slot))) {
			picked.at[slot] = 0
		} else {
			clear(into)
			b.refuse(t, v, slot)
		}
	}
	if bits == 1 {
		out = packBools(out)
	}
	return b.array(t, v.slots, b.validity(picked), nil, bufferOf(b, out))
}

// naturalKind returns the kind of n's values that need no test to become t's, or KindCount.
func naturalKind(t *target, n *spread.Node) spread.Kind {
	if n == nil {
		return spread.KindCount
	}
	id := t.storage.ID()
	own := n.Type != nil && arrow.TypeEqual(spread.Storage(n.Type), t.storage)
	for _, candidate := range []struct {
		kind spread.Kind
		fits bool
	}{
		{spread.Bool, id == arrow.BOOL},
		{spread.Decimal, id == arrow.FLOAT64 || own && id == arrow.DECIMAL128},
		{spread.Int, id == arrow.INT64 || own && arrow.IsInteger(id)},
		{spread.Float, id == arrow.FLOAT64 || own && id == arrow.FLOAT32},
		{spread.Temporal, own},
	} {
		if candidate.fits && n.Kinds.Has(candidate.kind) {
			return candidate.kind
		}
	}
	return spread.KindCount
}

// copyNatural fills out with the picked values, and with zeros where there are none.
func copyNatural(out []byte, width int, kind spread.Kind, picked vector, id arrow.Type) {
	n := picked.node
	switch {
	case kind == spread.Bool:
		gather(out, n.Bools, picked)
	case kind == spread.Int:
		gatherInts(out, width, n.Ints, picked)
	case kind == spread.Temporal:
		gatherInts(out, width, n.Times, picked)
	case kind == spread.Float && id == arrow.FLOAT32:
		gather(arena.Cast[float32](out), n.Floats, picked)
	case kind == spread.Float:
		gather(arena.Cast[float64](out), n.Floats, picked)
	case kind == spread.Decimal && id == arrow.FLOAT64:
		floats := arena.Cast[float64](out)
		for slot, at := range picked.at {
			if floats[slot] = 0; at != missing {
				floats[slot] = scalar.DecimalFloat(n.Mantissas[at], n.Scales[at])
			}
		}
	case kind == spread.Decimal:
		words := arena.Cast[int64](out)
		for slot, at := range picked.at {
			var mantissa int64
			if at != missing {
				mantissa = n.Mantissas[at]
			}
			words[2*slot], words[2*slot+1] = mantissa, mantissa>>63
		}
	default:
		clear(out)
	}
}

func gatherInts(out []byte, width int, values []int64, picked vector) {
	switch width {
	case 1:
		gather(arena.Cast[int8](out), values, picked)
	case 2:
		gather(arena.Cast[int16](out), values, picked)
	case 4:
		gather(arena.Cast[int32](out), values, picked)
	default:
		gather(arena.Cast[int64](out), values, picked)
	}
}

func gather[To, From arena.Scalar](out []To, values []From, picked vector) {
	if same, ok := any(values).([]To); ok && picked.run {
		copy(out, same[picked.at[0]:])
		return
	}
	if out = out[:len(picked.at)]; len(values) == 0 {
		clear(out)
		return
	}
	for slot, at := range picked.at {
		v := To(values[max(at, 0)])
		if at == missing {
			v = 0
		}
		out[slot] = v
	}
}

// packBools makes each byte a bit, in place.
func packBools(bools []byte) []byte {
	for i := 0; i < len(bools); i += 8 {
		var packed byte
		for bit, b := range bools[i:min(i+8, len(bools))] {
			packed |= b << bit
		}
		bools[i/8] = packed
	}
	return bools[:(len(bools)+7)/8]
}
