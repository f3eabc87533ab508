package arrowipc

import (
	"bytes"
	"errors"
	"io"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// pipedFile reads the messages of a file without its footer. Most files hold a plain stream,
// but polars gives the schema no length, and writes dictionaries after the batches that use them.
type pipedFile struct {
	*stream
	decoder *Decoder

	ended     bool
	held      [][2][]byte // headers and bodies of the batches from the first that lacked a dictionary
	heldBytes int
}

func (f *pipedFile) next() (header, body []byte, err error) {
	// A schema's length is larger than this, and a flatbuffer's offset of its root smaller.
	const shortestSchema = 32
	if word, _ := f.in.Peek(4); f.decoder.schema == nil && len(word) == 4 && le.Uint32(word) < shortestSchema {
		header, err = f.unframedSchema()
		return header, nil, err
	}
	for !f.ended {
		switch header, body, err = f.message(); {
		case err != nil:
			return nil, nil, err
		case header == nil:
			if err := f.skipFooter(); err != nil {
				return nil, nil, err
			}
			f.ended = true
		case rootOf(header).int(messageKind, 1, 0) != batchMessage || f.held == nil && f.decoder.hasDictionaries():
			return header, body, nil
		default:
			f.held = append(f.held, [2][]byte{header, body})
			if f.heldBytes += len(header) + len(body); f.heldBytes > limits.ArrowHeldBytes {
				return nil, nil, fault.Exhausted.Errorf("this Arrow file has its dictionaries after more than %d MiB of batches: "+
					"load it unpacked and straight into the store, or write it as a stream", limits.ArrowHeldBytes>>20)
			}
		}
	}
	if len(f.held) == 0 {
		return nil, nil, io.EOF
	}
	first := f.held[0]
	f.held[0], f.held = [2][]byte{}, f.held[1:]
	return first[0], first[1], nil
}

// hasDictionaries reports whether every dictionary of the schema has come.
func (d *Decoder) hasDictionaries() bool {
	for _, dict := range d.dictionaries {
		if len(dict.parts) == 0 {
			return false
		}
	}
	return true
}

// unframedSchema reads up to the start of the next message.
func (f *pipedFile) unframedSchema() (header []byte, err error) {
	for len(header) < limits.ArrowHeaderBytes {
		word, err := f.in.Peek(4)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || le.Uint32(word) == continuation {
			return header, err
		}
		header = append(header, word...)
		_, _ = f.in.Discard(len(word))
	}
	return nil, errCutShort
}

// skipFooter checks that the rest of the input ends as a file does.
func (f *pipedFile) skipFooter() error {
	const tail, padding = 4 + len(fileMagic), 64
	footer, err := io.ReadAll(io.LimitReader(f.in, limits.ArrowHeaderBytes))
	switch {
	case err != nil:
		return err
	case len(footer) < tail || !bytes.HasSuffix(footer, []byte(fileMagic)):
		return errCutShort
	case int(le.Uint32(footer[len(footer)-tail:])) < len(footer)-tail-padding:
		return malformed("more data follows the file's footer: load joined files one by one")
	}
	return nil
}
