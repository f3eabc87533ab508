package ingest

import (
	"bufio"
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	utf8BOM     = "\xef\xbb\xbf"
	replacement = "\uFFFD"
)

// decodeText makes in UTF-8 without a byte order mark.
func (l *Loader) decodeText(in *input) {
	e, name, mark := l.settings.encoding, l.settings.Encoding, 0
	switch {
	case in.startsWith(utf8BOM):
		e, mark = nil, len(utf8BOM)
	case in.startsWith("\xff\xfe"):
		e, name, mark = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "utf-16le", 2
	case in.startsWith("\xfe\xff"):
		e, name, mark = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "utf-16be", 2
	}
	_, _ = in.Discard(mark) // it is buffered
	if e != nil {
		spelled, _ := e.NewEncoder().Bytes([]byte(replacement)) // most encodings have none
		in.Reader = bufio.NewReader(transform.NewReader(in.Reader, &strictDecoder{Decoder: e.NewDecoder(), name: name, spelled: spelled}))
	}
}

// strictDecoder fails where a decoder would put U+FFFD for bytes that it cannot read.
type strictDecoder struct {
	*encoding.Decoder
	name    string
	spelled []byte // a true U+FFFD in this encoding
	lines   int    // that have ended so far
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Decoder.Transform(dst, src, atEOF)
	for text := dst[:nDst]; ; {
		before, after, found := bytes.Cut(text, []byte(replacement))
		if d.lines += bytes.Count(before, []byte("\n")); !found {
			return nDst, nSrc, err
		}
		// Decoding again up to it finds its source. The encodings that can spell it keep no state.
		_, at, _ := d.Decoder.Transform(before, src, atEOF)
		if len(d.spelled) == 0 || !bytes.HasPrefix(src[at:], d.spelled) {
			return 0, 0, fmt.Errorf("line %d has bytes that are not %s: mend them, or give the right --encoding", d.lines+1, d.name)
		}
		text, src = after, src[at+len(d.spelled):]
	}
}
