package arrowipc

import (
	"bufio"
	"io"
	"slices"

	"github.com/flightd/flightd/internal/limits"
)

// NewFileReader reads a file by its footer. Input that is no IPC file is read as [NewReader] does.
func NewFileReader(f io.ReaderAt, size int64) (*Reader, error) {
	var head [len(fileMagic)]byte
	if _, err := f.ReadAt(head[:], 0); err != nil || string(head[:]) != fileMagic {
		return NewReader(io.NewSectionReader(f, 0, size)), nil
	}
	footer, err := readFooter(f, size)
	if err != nil {
		return nil, err
	}
	const blockBytes = 24
	blocks := slices.Concat(footer.vector(footerDictionaries, blockBytes), footer.vector(footerBatches, blockBytes))
	r := new(Reader)
	schema := footer.table(footerSchema)
	if !schema.present() {
		return nil, malformed("the file's footer has no schema")
	}
	if err := r.decoder.setSchema(schema); err != nil {
		return nil, err
	}
	r.unseen = r.decoder.Schema()
	unread := size // blocks do not overlap, so a footer cannot make a small file long
	r.next = func() (header, body []byte, err error) {
		if len(blocks) == 0 {
			return nil, nil, io.EOF
		}
		at := int64(le.Uint64(blocks))
		if blocks = blocks[blockBytes:]; at < 0 || at >= size {
			return nil, nil, malformed("the file's footer points outside it")
		}
		s := stream{in: bufio.NewReader(io.NewSectionReader(f, at, size-at)), proven: int(size / 8)}
		header, body, err = s.message()
		if unread -= int64(len(header) + len(body)); err == nil && unread < 0 {
			err = malformed("the file's footer lists overlapping batches")
		}
		return header, body, err
	}
	return r, nil
}

func readFooter(f io.ReaderAt, size int64) (table, error) {
	var tail [4 + len(fileMagic)]byte
	end := size - int64(len(tail))
	if end < 8 {
		return table{}, errCutShort
	}
	if _, err := io.ReadFull(io.NewSectionReader(f, end, size-end), tail[:]); err != nil {
		return table{}, err
	}
	length := int64(le.Uint32(tail[:]))
	if string(tail[4:]) != fileMagic || length > min(end, limits.ArrowHeaderBytes) {
		return table{}, errCutShort
	}
	footer := make([]byte, length)
	if _, err := f.ReadAt(footer, end-length); err != nil {
		return table{}, err
	}
	return rootOf(footer), nil
}
