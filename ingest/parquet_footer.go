package ingest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/flightd/flightd/internal/limits"
)

// checkFooter makes sure that the footer's lists are as long as they say, and that its schema
// is a tree of bounded depth. arrow-go allocates and recurses by them unchecked.
func checkFooter(content *io.SectionReader) error {
	var tail [8]byte
	if _, err := content.ReadAt(tail[:], content.Size()-8); err != nil || string(tail[4:]) != "PAR1" {
		return errors.New("it does not end in PAR1, so it is cut short, encrypted or of another format")
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > min(content.Size()-8, limits.RowBytes) {
		return fmt.Errorf("its footer claims %d bytes", size)
	}
	footer := make([]byte, size)
	if _, err := content.ReadAt(footer, content.Size()-8-size); err != nil {
		return err
	}
	const schemaField = 2
	r := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}, nil)
	if err := readStruct(r, thriftFields{schemaField: {thrift.LIST, func() error { return checkSchemaTree(r, size) }}}); err != nil {
		return fmt.Errorf("in its footer: %w", err)
	}
	return nil
}

func checkSchemaTree(r thrift.TProtocol, footerSize int64) error {
	const childrenField = 5
	ctx := context.Background()
	_, elements, err := r.ReadListBegin(ctx)
	var awaited []int32 // by depth, how many more children each open group has
	for ; err == nil && elements > 0; elements-- {
		var children int32
		err = readStruct(r, thriftFields{childrenField: integerField(r, &children)})
		for len(awaited) > 0 && awaited[len(awaited)-1] == 0 {
			awaited = awaited[:len(awaited)-1]
		}
		if len(awaited) > 0 {
			awaited[len(awaited)-1]--
		}
		if awaited = append(awaited, children); children < 0 || int64(children) > footerSize || len(awaited) > limits.Nesting {
			return fmt.Errorf("its schema is damaged, or nests deeper than %d", limits.Nesting)
		}
	}
	return err
}

// thriftField takes the value of a field, if it is of this kind.
type thriftField struct {
	kind thrift.TType
	read func() error
}

type thriftFields map[int16]thriftField

func integerField(r thrift.TProtocol, into *int32) thriftField {
	return thriftField{thrift.I32, func() (err error) { *into, err = r.ReadI32(context.Background()); return err }}
}

// readStruct passes a Thrift struct, and takes the values of some fields.
func readStruct(r thrift.TProtocol, fields thriftFields) error {
	ctx := context.Background()
	_, err := r.ReadStructBegin(ctx)
	for err == nil {
		var k thrift.TType
		var id int16
		switch _, k, id, err = r.ReadFieldBegin(ctx); {
		case err != nil:
		case k == thrift.STOP:
			return r.ReadStructEnd(ctx)
		case k == fields[id].kind:
			err = fields[id].read()
		default:
			err = r.Skip(ctx, k)
		}
	}
	return err
}
