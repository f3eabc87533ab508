package spread

import (
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread/column"
)

// Unseal returns a spread's header and blocks without their checksums and outer compression.
func Unseal(s *Sealed) (header, blocks []byte) {
	r, _ := s.Open()
	defer r.Release()
	for i := summaryBlock; i < len(r.blocks); i++ {
		plain, _ := r.block(i, new(column.Decoder))
		blocks = append(blocks, plain...)
	}
	c := column.Cursor{Rest: s.Bytes[leadSize:]}
	return append(column.AppendInt(nil, s.Entry.Size-s.Entry.HeaderSize), expand(&c)...), blocks
}

// OpenUnsealed reads what Unseal returned.
func OpenUnsealed(header, blocks []byte) (*Reader, error) {
	c := column.Cursor{Rest: header}
	size := c.Int(1 << 30)
	data := column.AppendInt(append([]byte(spreadMagic), Version, 0, 0, 0, 0), len(c.Rest))
	h, err := parseHeader(appendChecksum(column.AppendPlainStream(data, c.Rest), 0), int64(size))
	if err != nil {
		return nil, err
	}
	r := &Reader{Header: h, file: ioplan.FromBytes("fuzzed", nil)}
	r.prepare()
	c = column.Cursor{Rest: blocks}
	for i := summaryBlock; i < len(r.blocks); i++ {
		r.plain[i].once.Do(func() { r.plain[i].data = c.Take(r.blocks[i].plainSize) })
	}
	return r, c.Err
}
