package query

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// ParseSchema reads schema text: fields such as
//
//	id: int64 not null, at: timestamp[us, tz=UTC], "odd name": list<string>
//
// with commas or line breaks between them. It takes pyarrow's spellings of types too.
func ParseSchema(text string) (*arrow.Schema, error) {
	fields, err := parse(text, func(p *parser) []arrow.Field {
		fields := p.fields(p.field)
		if !p.atEnd() {
			p.expected(`"," or the end`)
		}
		return fields
	})
	if err == nil {
		err = checkWidth(fields...)
	}
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(fields, nil), nil
}

// ParseType reads one type of schema text.
func ParseType(text string) (arrow.DataType, error) {
	t, err := parse(text, (*parser).dataType)
	if err == nil {
		err = checkWidth(arrow.Field{Type: t})
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// fields reads a list that ends with the text or at a ">".
func (p *parser) fields(field func() arrow.Field) []arrow.Field {
	var fields []arrow.Field
	for !p.atEnd() && !p.sees(">") {
		fields = append(fields, field())
		p.skipChildLines()
		if !p.take(",") && !p.atLineStart() {
			break
		}
	}
	return fields
}

func (p *parser) atLineStart() bool {
	return strings.HasSuffix(strings.TrimRight(p.text[:p.mark()], " \t"), "\n")
}

// skipChildLines passes over the lines "child 0, ..." in which pyarrow repeats a nested type.
func (p *parser) skipChildLines() {
	for p.atLineStart() {
		ahead := *p
		if !ahead.keyword("CHILD") || ahead.span(isDigit) == "" {
			return
		}
		_, rest, _ := strings.Cut(p.text[p.at:], "\n")
		p.at = len(p.text) - len(rest)
	}
}

func (p *parser) field() arrow.Field {
	name := p.name("a field's name")
	if !p.take(":") {
		p.failf(`expected ":" and a type, found %s; %s`, p.found(), oddNameAdvice)
	}
	return p.typedField(name)
}

func (p *parser) typedField(name string) arrow.Field {
	f := arrow.Field{Name: name, Type: p.dataType(), Nullable: true}
	if ahead := *p; ahead.keyword("NOT") && ahead.keyword("NULL") {
		p.at, f.Nullable = ahead.at, false
	}
	return f
}

// optionallyNamedField reads "name: type" or "type".
func (p *parser) optionallyNamedField(defaultName string) arrow.Field {
	if ahead := *p; ahead.sees(`"`) || ahead.word() != "" && ahead.sees(":") {
		return p.field()
	}
	return p.typedField(defaultName)
}

// checkWidth refuses fixed-size types so wide that even a row of nulls would be over the limit.
func checkWidth(fields ...arrow.Field) error {
	if fixedBytes(fields) > limits.RowBytes {
		return fault.Invalid.Errorf("the fixed-size types make each row larger than the limit of %d bytes; use list or binary", limits.RowBytes)
	}
	return nil
}

// fixedBytes is the size of one null of each field, or of a list's element. As a float it cannot overflow.
func fixedBytes(fields []arrow.Field) float64 {
	var total float64
	for _, f := range fields {
		switch t := f.Type.(type) {
		case arrow.ExtensionType:
			total += fixedBytes([]arrow.Field{{Type: t.StorageType()}})
		case *arrow.DictionaryType:
			total += fixedBytes([]arrow.Field{{Type: t.ValueType}})
		case *arrow.FixedSizeListType:
			total += max(1, float64(t.Len())) * max(1, fixedBytes(t.Fields()))
		case arrow.NestedType:
			total += fixedBytes(t.Fields())
		case arrow.FixedWidthDataType:
			total += float64(t.BitWidth()) / 8
		default:
			total += 4
		}
	}
	return total
}
