package query

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

// The rules in this file read what follows the name of a type that holds other types.

func (p *parser) element() arrow.Field {
	p.expect("<")
	defer p.expect(">")
	return p.optionallyNamedField("item")
}

func (p *parser) fixedSizeList() arrow.DataType {
	element := p.element()
	return arrow.FixedSizeListOfField(p.size(), element)
}

func (p *parser) structType() arrow.DataType {
	p.expect("<")
	defer p.expect(">")
	return arrow.StructOf(p.fields(p.field)...)
}

func (p *parser) mapType() arrow.DataType {
	// pyarrow notes unusual names of a map's parts as ('name'). They are no part of the type.
	skipName := func() {
		if p.take("(") {
			p.quoted("'")
			p.expect(")")
		}
	}
	p.expect("<")
	key := p.optionallyNamedField("key")
	skipName()
	p.expect(",")
	value := p.optionallyNamedField("value")
	skipName()
	key.Nullable = false
	t := arrow.MapOfFields(key, value)
	if t.KeysSorted = p.take(","); t.KeysSorted {
		p.expectKeyword("KEYS_SORTED")
	}
	skipName()
	p.expect(">")
	return t
}

func (p *parser) union(mode arrow.UnionMode) arrow.DataType {
	var codes []arrow.UnionTypeCode
	p.expect("<")
	fields := p.fields(func() arrow.Field {
		start, f, code := p.mark(), p.field(), int64(len(codes))
		if p.take("=") {
			code = p.integer("a type code", 0, int64(arrow.MaxUnionTypeCode))
		}
		if code > int64(arrow.MaxUnionTypeCode) || slices.Contains(codes, arrow.UnionTypeCode(code)) {
			p.failAt(start, "each member of a union needs a type code of its own, from 0 to %d", arrow.MaxUnionTypeCode)
		}
		codes = append(codes, arrow.UnionTypeCode(code))
		return f
	})
	if p.expect(">"); p.err != nil {
		return arrow.Null
	}
	return arrow.UnionOf(mode, fields, codes)
}

func (p *parser) dictionary() arrow.DataType {
	p.expect("<")
	p.label("values", "=")
	start := p.mark()
	t := &arrow.DictionaryType{ValueType: p.dataType(), IndexType: arrow.PrimitiveTypes.Int32}
	if t.ValueType.ID() == arrow.DICTIONARY {
		p.failAt(start, "a dictionary's values cannot be a dictionary")
	}
	if p.take(",") {
		p.label("indices", "=")
		start = p.mark()
		if t.IndexType = p.dataType(); !arrow.IsInteger(t.IndexType.ID()) {
			p.failAt(start, "a dictionary's indices must be of an integer type")
		}
	}
	if p.take(",") {
		p.label("ordered", "=")
		t.Ordered = p.integer("ordered", 0, 1) == 1
	}
	p.expect(">")
	return t
}

func (p *parser) runEndEncoded() arrow.DataType {
	p.expect("<")
	p.label("run_ends", ":")
	start := p.mark()
	ends := p.dataType()
	if !slices.Contains([]arrow.Type{arrow.INT16, arrow.INT32, arrow.INT64}, ends.ID()) {
		p.failAt(start, "run ends must be int16, int32 or int64")
	}
	p.expect(",")
	values := p.optionallyNamedField("values")
	p.expect(">")
	t := arrow.RunEndEncodedOf(ends, values.Type)
	t.ValueNullable = values.Nullable
	return t
}

// extension reads pyarrow's <arrow.uuid>, or the full <name, storage type, 'metadata'>.
func (p *parser) extension() arrow.DataType {
	p.expect("<")
	defer p.expect(">")
	start := p.mark()
	name := p.dottedName()
	if name == "arrow.opaque" && p.take("[") {
		return p.opaque()
	}
	if !p.take(",") {
		for _, plain := range plainTypes {
			if t, ok := plain.DataType.(arrow.ExtensionType); ok && t.ExtensionName() == name {
				return t
			}
		}
		p.failAt(start, "this does not say how %.60q is stored; write extension<name, storage type, 'metadata'>, or send schema_ipc", name)
		return arrow.Null
	}
	storage, metadata := p.dataType(), ""
	if p.take(",") {
		metadata = p.quoted("'")
	}
	registered := arrow.GetExtensionType(name)
	if registered == nil {
		p.failAt(start, "unknown extension type %.60q; ask for its storage type, or send schema_ipc", name)
	}
	if p.err != nil {
		return arrow.Null
	}
	t, err := registered.Deserialize(storage, metadata)
	if err != nil {
		p.failAt(start, "%.200q", err)
		return arrow.Null
	}
	return t
}

func (p *parser) dottedName() string {
	if p.sees(`"`) {
		return p.quoted(`"`)
	}
	return p.span(isDottedRune)
}

func isDottedRune(r rune) bool { return isWordRune(r) || r == '.' || r == '-' }

func (p *parser) opaque() arrow.DataType {
	p.label("storage_type", "=")
	storage := p.dataType()
	p.expect(",")
	p.label("type_name", "=")
	name := p.dottedName()
	p.expect(",")
	p.label("vendor_name", "=")
	vendor := p.dottedName()
	if name == "" || vendor == "" {
		p.failAt(p.mark(), "an opaque type needs a type_name and a vendor_name")
	}
	p.expect("]")
	return extensions.NewOpaqueType(storage, name, vendor)
}
