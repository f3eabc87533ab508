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
	return readStruct(r, schemaField, thrift.LIST, func() error { return checkSchemaTree(r, size) })
}

func checkSchemaTree(r thrift.TProtocol, footerSize int64) error {
	const childrenField = 5
	ctx := context.Background()
	_, elements, err := r.ReadListBegin(ctx)
	var awaited []int32 // by depth, how many more children each open group has
	for ; err == nil && elements > 0; elements-- {
		var children int32
		err = readStruct(r, childrenField, thrift.I32, func() (err error) { children, err = r.ReadI32(ctx); return err })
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

// readStruct passes a Thrift struct, and lets read take the value of one field.
func readStruct(r thrift.TProtocol, field int16, kind thrift.TType, read func() error) error {
	ctx := context.Background()
	_, err := r.ReadStructBegin(ctx)
	for err == nil {
		var k thrift.TType
		var id int16
		switch _, k, id, err = r.ReadFieldBegin(ctx); {
		case err != nil:
		case k == thrift.STOP:
			return r.ReadStructEnd(ctx)
		case id == field && k == kind:
			err = read()
		default:
			err = r.Skip(ctx, k)
		}
	}
	return fmt.Errorf("in its footer: %w", err)
}
