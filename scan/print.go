package scan

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/record"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// printer writes the values of one node as JSON, straight off its columns.
type printer struct {
	frame *frame
	node  *spread.Node
	ranks []int32
	// quoted is the entries of the strings as JSON, if they repeat.
	quoted *column.Text

	elem     *printer
	children []*printer // by key id
	labels   [][]byte   // by key id: a comma, the quoted key and a colon
	uniform  []int32    // the keys, if all objects have the same and each has a node of its own

	union, isJSON bool
	declared      []declaredField // of an Arrow struct, all of which are printed
	places        []int32         // by key id, scratch for one such struct
}

type declaredField struct {
	label []byte
	key   int32 // or missing
}

func (f *frame) printer(n *spread.Node) *printer {
	return memo(&f.printers, n, func() *printer {
		p := &printer{frame: f, node: n, ranks: n.Ranks()}
		if n.Type != nil {
			p.union, p.isJSON = arrow.IsUnion(spread.Storage(n.Type).ID()), spread.IsJSON(n.Type)
		}
		if text := &n.Strings; len(text.Codes) > 2*text.Entries() && !p.isJSON {
			p.quoted = quoteEntries(text)
		}
		if n.Elem != nil {
			p.elem = f.printer(n.Elem)
		}
		return p
	})
}

func quoteEntries(text *column.Text) *column.Text {
	quoted := &column.Text{Data: make([]byte, 0, text.Size()+2*text.Entries()+kernel.Slack)}
	for i := range text.Entries() {
		quoted.Data = record.AppendString(quoted.Data, text.Entry(i))
		quoted.End()
	}
	return quoted
}

// appendJSON appends value i.
func (p *printer) appendJSON(dst []byte, i int) []byte {
	n := p.node
	kind := n.Kind(i)
	if p.ranks != nil {
		i = int(p.ranks[i])
	}
	switch kind {
	case spread.String:
		if p.quoted != nil {
			return kernel.Append(dst, p.quoted.Entry(int(n.Strings.Codes[i])))
		}
		if p.isJSON {
			return appendCompact(dst, n.Strings.At(i))
		}
		return record.AppendString(dst, n.Strings.At(i))
	case spread.Int:
		return scalar.AppendDecimal(dst, n.Ints[i], 0)
	case spread.Decimal:
		return scalar.AppendDecimal(dst, n.Mantissas[i], n.Scales[i])
	case spread.Array:
		return p.appendArray(dst, i)
	case spread.Object:
		if p.union {
			return p.appendMember(dst, i)
		}
		start := len(dst)
		return enclose(p.appendEntries(dst, i), start)
	case spread.Null:
		return append(dst, "null"...)
	case spread.Bool:
		if n.Bools[i] != 0 {
			return append(dst, "true"...)
		}
		return append(dst, "false"...)
	case spread.Number:
		return append(dst, n.Numbers.At(i)...)
	}
	return p.appendArrow(dst, kind, i)
}

// appendArrow appends a value of a kind that only Arrow has.
func (p *printer) appendArrow(dst []byte, kind spread.Kind, i int) []byte {
	n := p.node
	switch {
	case kind == spread.Coded:
		return p.elem.appendJSON(dst, int(n.Codes[i]))
	case kind == spread.Float:
		return record.AppendFloat(dst, n.Floats[i], floatBits(n.Type))
	case kind == spread.Temporal && p.frame.plan.rawTime:
		return scalar.AppendDecimal(dst, n.Times[i], 0)
	case kind == spread.Temporal:
		dst = record.AppendTemporal(append(dst, '"'), bare(n.Type), n.Times[i])
	case isUUID(n.Type):
		dst = record.AppendUUID(append(dst, '"'), n.Binaries.At(i))
	case isInterval(bare(n.Type)):
		dst = record.AppendInterval(append(dst, '"'), bare(n.Type), n.Binaries.At(i))
	default:
		dst = base64.StdEncoding.AppendEncode(append(dst, '"'), n.Binaries.At(i))
	}
	return append(dst, '"')
}

func isUUID(t arrow.DataType) bool {
	_, ok := t.(*extensions.UUIDType)
	return ok
}

// appendCompact appends JSON text on one line, or as a string if it is not JSON after all.
func appendCompact(dst, text []byte) []byte {
	out := bytes.NewBuffer(dst)
	if json.Compact(out, text) != nil {
		return record.AppendString(dst, text)
	}
	return out.Bytes()
}

func (p *printer) appendArray(dst []byte, i int) []byte {
	lo, hi := int(p.node.Offsets[i]), int(p.node.Offsets[i+1])
	if lo == hi {
		return append(dst, "[]"...)
	}
	if p.elem == nil { // its elements were not asked for, and this is for a message
		return append(dst, "[…]"...)
	}
	dst = p.elem.appendEach(append(dst, '['), lo, hi)
	dst[len(dst)-1] = ']'
	return dst
}

// alike returns the kind of values lo to hi and the place of the first in its column, or KindCount if they differ.
func (p *printer) alike(lo, hi int) (kind spread.Kind, first int) {
	if kind = p.node.Kind(lo); p.ranks == nil {
		return kind, lo
	}
	if first = int(p.ranks[lo]); p.node.Tags[hi-1] != kind || int(p.ranks[hi-1])-first != hi-1-lo {
		kind = spread.KindCount
	}
	return kind, first
}

// appendEach appends values lo to hi, with a comma after each. Arrays of
// fractions, as coordinates and vectors are, need no call for each value.
func (p *printer) appendEach(dst []byte, lo, hi int) []byte {
	switch kind, first := p.alike(lo, hi); kind {
	case spread.Decimal:
		return scalar.AppendDecimals(dst, p.node.Mantissas[first:][:hi-lo], p.node.Scales[first:], 0)
	case spread.Array:
		return p.appendArrays(dst, first, first+hi-lo)
	}
	for i := lo; i < hi; i++ {
		dst = append(p.appendJSON(dst, i), ',')
	}
	return dst
}

// appendArrays appends arrays lo to hi, with a comma after each.
func (p *printer) appendArrays(dst []byte, lo, hi int) []byte {
	bounds := p.node.Offsets[lo : hi+1]
	if width := commonWidth(bounds); width > 0 && p.elem != nil {
		if kind, first := p.elem.alike(int(bounds[0]), int(bounds[hi-lo])); kind == spread.Decimal {
			n := p.elem.node
			dst = scalar.AppendDecimals(append(dst, '['), n.Mantissas[first:][:width*(hi-lo)], n.Scales[first:], width)
			return dst[:len(dst)-1]
		}
	}
	for i := lo; i < hi; i++ {
		dst = append(p.appendArray(dst, i), ',')
	}
	return dst
}

// commonWidth returns the length that some arrays all have, or 0.
func commonWidth(bounds []int32) int {
	width := bounds[1] - bounds[0]
	for i, end := range bounds[1:] {
		if end-bounds[i] != width {
			return 0
		}
	}
	return int(width)
}

// enclose makes an object of the entries from start on, each of which follows a comma.
func enclose(dst []byte, start int) []byte {
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{'
	return append(dst, '}')
}

// appendLabel appends a comma, a quoted key and a colon.
func appendLabel[T string | []byte](dst []byte, key T) []byte {
	return append(record.AppendString(append(dst, ','), spread.FieldName([]byte(key))), ':')
}

// appendEntries appends the entries of an object, each after a comma.
func (p *printer) appendEntries(dst []byte, object int) []byte {
	if p.children == nil {
		p.prepareObjects()
	}
	if p.uniform != nil {
		for _, key := range p.uniform {
			dst = p.children[key].appendJSON(kernel.Append(dst, p.labels[key]), object)
		}
		return dst
	}
	shape, places := p.node.Shape(p.node.ShapeIDs[object]), p.node.Members().Of(object)
	if p.declared != nil {
		return p.appendDeclared(dst, shape, places)
	}
	for slot, key := range shape {
		dst = p.children[key].appendJSON(kernel.Append(dst, p.labels[key]), int(places[slot]))
	}
	return dst
}

func (p *printer) appendDeclared(dst []byte, shape, places []int32) []byte {
	for slot, key := range shape {
		p.places[key] = places[slot]
	}
	for _, f := range p.declared {
		if dst = append(dst, f.label...); f.key == missing || p.places[f.key] == missing {
			dst = append(dst, "null"...)
			continue
		}
		dst, p.places[f.key] = p.children[f.key].appendJSON(dst, int(p.places[f.key])), missing
	}
	return dst
}

// appendMember appends the value of a union.
func (p *printer) appendMember(dst []byte, object int) []byte {
	shape := p.node.Shape(p.node.ShapeIDs[object])
	if len(shape) == 0 {
		return append(dst, "null"...)
	}
	return p.frame.printer(p.node.Child(shape[0])).appendJSON(dst, int(p.node.Members().Of(object)[0]))
}

func (p *printer) prepareObjects() {
	n := p.node
	p.children, p.labels = make([]*printer, n.Keys.Entries()), make([][]byte, n.Keys.Entries())
	text := make([]byte, 0, n.Keys.Size()+4*len(p.labels)+kernel.Slack)
	var last *printer
	for id := range p.children {
		start := len(text)
		text = appendLabel(text, n.Keys.Entry(id))
		p.labels[id] = text[start:]
		if child := n.Child(int32(id)); child != nil && (last == nil || last.node != child) {
			last = p.frame.printer(child)
		}
		p.children[id] = last
	}
	if n.Shapes.Entries() == 1 && n.Rest == nil && n.Type == nil {
		p.uniform = n.Shape(0)
	}
	if t, ok := bare(n.Type).(*arrow.StructType); ok {
		p.places = repeated(nil, len(p.children), missing)
		for _, key := range spread.FieldKeys(t.Fields()) {
			p.declared = append(p.declared, declaredField{appendLabel(nil, key), n.Keys.Find([]byte(key))})
		}
	}
}
