package ingest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/flightd/flightd/query"
)

// rowsAt takes the rows that one document has at the path of --rows-at, and skips the rest of it.
func (f *feed) rowsAt() error {
	line, hint := f.line, ""
	if f.line == 1 {
		if path := wrappedArray(f.text()); path != "" {
			hint = ": try --rows-at " + path
		}
	}
	found, err := f.descend(f.settings.rowsAt, nil, hint)
	if err == nil && !found {
		return lineError(f.file.name, line, "the document has no array at %s%s", f.settings.RowsAt, hint)
	}
	return err
}

// descend passes the value at the path passed, and reports whether path leads to an array or a null in it.
// A value of another kind than path needs is an error, since it may well hold rows.
func (f *feed) descend(path, passed query.Path, hint string) (found bool, err error) {
	opener, kind := int('['), "an array"
	if len(path) > 0 && path[0].Kind == query.Key {
		opener, kind = '{', "an object"
	}
	first, err := f.peek()
	switch {
	case err != nil:
		return false, err
	case first == 'n' || first == endOfFile:
		return true, f.skipValue()
	case first != opener:
		return false, f.errorf("--rows-at needs %s at %s%s", kind, passed, hint)
	case len(path) == 0:
		return true, f.arrayRows()
	}
	step, closer := path[0], first+2 // as } follows {, so ] follows [
	f.skip(1)
	for index := 0; ; index++ {
		if more, err := f.nextMember(index, closer); err != nil || !more {
			return found || index == 0 && step.Kind == query.Each, err
		}
		member := query.Step{Kind: query.Index, Index: index}
		if first == '{' {
			member = query.Step{Kind: query.Key}
			if member.Key, err = f.key(); err != nil {
				return false, err
			}
		}
		var here bool
		if step.Kind == query.Each || step == member {
			here, err = f.descend(path[1:], append(passed, member), hint)
		} else {
			err = f.skipValue()
		}
		if err != nil {
			return false, err
		}
		found = found || here
	}
}

// nextMember passes the comma before a member, or the bracket after the last.
func (f *feed) nextMember(index, closer int) (more bool, err error) {
	next, err := f.peek()
	switch {
	case err != nil:
		return false, err
	case next == closer || next == ',' && index > 0:
		f.skip(1)
	case index > 0:
		return false, f.errorf("expected , or %c", closer)
	}
	return next != closer, nil
}

// key passes a key and its colon.
func (f *feed) key() (key string, err error) {
	text, err := f.smallValue()
	if err != nil {
		return "", err
	}
	if text[0] != '"' || json.Unmarshal(text, &key) != nil {
		return "", f.errorf("expected a key in double quotes")
	}
	f.skip(len(text))
	if colon, err := f.peek(); err != nil {
		return "", err
	} else if colon != ':' {
		return "", f.errorf("expected : after the key %q", key)
	}
	f.skip(1)
	return key, nil
}

// smallValue reads until the text starts with a whole value, and returns that.
func (f *feed) smallValue() ([]byte, error) {
	first, err := f.peek()
	for ; err == nil; err = f.more() {
		if first != endOfFile {
			if end := valueEnd(f.text(), 0); end >= 0 {
				return f.text()[:end], nil
			}
		}
		if f.eof {
			return nil, f.errorf("the file ends inside a document")
		}
	}
	return nil, err
}

// skipValue passes a value of any size, and checks only that its brackets and quotes close.
func (f *feed) skipValue() error {
	first, err := f.peek()
	if err == nil && (first == endOfFile || !opens(byte(first))) {
		text, err := f.smallValue()
		f.skip(len(text))
		return err
	}
	for value := new(nesting); err == nil; err = f.more() {
		if end := value.scan(f.text()); end >= 0 {
			f.skip(end)
			return nil
		}
		if f.skip(len(f.text())); f.eof {
			return f.errorf("the file ends inside a document")
		}
	}
	return err
}

// wrappedArray returns the path of the first array of objects near the start of a
// document, quoted for a shell if need be, or "" if there is none.
func wrappedArray(document []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(document[:min(len(document), 16<<10)]))
	var find func(path query.Path) query.Path
	find = func(path query.Path) query.Path {
		open, _ := decoder.Token() // after an error, there is no More
		if open != json.Delim('{') && open != json.Delim('[') {
			return nil
		}
		for decoder.More() {
			var member json.RawMessage
			if open == json.Delim('[') {
				if next := skipSpace(document, int(decoder.InputOffset())); bytes.HasPrefix(document[next:], []byte("{")) {
					return path
				}
				if decoder.Decode(&member) != nil {
					return nil
				}
			} else if key, err := decoder.Token(); err != nil {
				return nil
			} else if found := find(append(slices.Clip(path), query.Step{Kind: query.Key, Key: fmt.Sprint(key)})); found != nil {
				return found
			}
		}
		_, _ = decoder.Token()
		return nil
	}
	path := find(nil)
	if path == nil {
		return ""
	}
	if text := path.String(); bytes.ContainsRune([]byte(text), '"') {
		return "'" + text + "'"
	}
	return path.String()
}
