package spread

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/spread/column"
)

// These flags follow the kinds of a summary, in one number.
const (
	hasElemFlag = 1 << (KindCount + iota)
	hasRestFlag
)

// MarshalBinary encodes the summary of a root.
func (s *Summary) MarshalBinary() ([]byte, error) {
	data := s.appendTree([]byte{Version})
	var declared []arrow.Field
	for _, f := range s.Fields {
		declared = append(declared, f.Declared...)
	}
	if len(declared) == 0 && s.Metadata.Len() == 0 {
		return data, nil
	}
	for _, f := range s.Fields {
		data = column.AppendInt(data, len(f.Declared))
	}
	return column.AppendBytes(data, arrowipc.EncodeSchema(arrow.NewSchema(declared, &s.Metadata))), nil
}

// UnmarshalBinary decodes what MarshalBinary gave.
func (s *Summary) UnmarshalBinary(data []byte) error {
	*s = Summary{}
	c := column.Cursor{Rest: data}
	if err := checkVersion(c.Byte()); err != nil {
		return err
	}
	if s.readTree(&c, 0); len(c.Rest) > 0 {
		s.readDeclared(&c)
	}
	if err := c.End(); err != nil {
		return fault.Corrupt.Errorf("a type summary is damaged: %w", err)
	}
	return nil
}

func (s *Summary) readDeclared(c *column.Cursor) {
	counts := make([]int, len(s.Fields))
	for i := range counts {
		counts[i] = c.Count()
	}
	schema, err := arrowipc.DecodeSchema(c.Bytes())
	if !c.Require(err == nil) {
		return
	}
	declared := schema.Fields()
	s.Metadata = schema.Metadata()
	for i, count := range counts {
		if !c.Require(count <= len(declared)) {
			return
		}
		s.Fields[i].Declared, declared = declared[:count:count], declared[count:]
	}
}

// appendTree appends all but what declare adds.
func (s *Summary) appendTree(dst []byte) []byte {
	flags := 0
	for k, count := range s.Counts {
		if count > 0 {
			flags |= 1 << k
		}
	}
	if s.Elem != nil {
		flags |= hasElemFlag
	}
	if s.Rest != nil {
		flags |= hasRestFlag
	}
	dst = column.AppendInt(column.AppendInt(dst, flags), int(s.Traits))
	for _, count := range s.Counts {
		if count > 0 {
			dst = column.AppendInt(dst, count)
		}
	}
	if s.Counts[Object] > 0 {
		dst = column.AppendInt(dst, s.Counts[Object]-s.Filled)
	}
	if s.Counts[String] > 0 {
		dst = column.AppendInt(dst, s.Repeated)
	}
	if s.Traits&HasCell != 0 {
		dst = binary.AppendUvarint(dst, uint64(s.Cells))
	}
	dst = column.AppendInt(dst, len(s.Fields))
	for _, f := range s.Fields {
		dst = f.appendTree(column.AppendBytes(dst, f.Key))
	}
	for _, under := range []*Summary{s.Elem, s.Rest} {
		if under != nil {
			dst = under.appendTree(dst)
		}
	}
	return dst
}

func (s *Summary) readTree(c *column.Cursor, depth int) {
	flags := c.Int(2*hasRestFlag - 1)
	s.Traits = Traits(c.Int(2*int(PartlyInRest) - 1))
	for k := range KindSet(flags & (hasElemFlag - 1)).All() {
		s.Counts[k] = c.Int64()
	}
	if objects := s.Counts[Object]; objects > 0 {
		s.Filled = objects - int64(c.Int(int(objects)))
	}
	if s.Counts[String] > 0 {
		s.Repeated = c.Int64()
	}
	if s.Traits&HasCell != 0 {
		s.Cells = cell.Traits(c.Uvarint())
	}
	for fields := c.Count(); fields > 0 && c.Require(depth < maxDepth); fields-- {
		s.field(string(c.Bytes())).readTree(c, depth+1)
	}
	if flags&hasElemFlag != 0 && c.Require(depth < maxDepth) {
		s.elements().readTree(c, depth+1)
	}
	if flags&hasRestFlag != 0 && c.Require(depth < maxDepth) {
		s.rest().readTree(c, depth+1)
	}
}
