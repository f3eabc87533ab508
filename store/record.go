package store

import (
	"encoding/binary"

	"github.com/flightd/flightd/spread/column"
)

// operation is what a commit did. The numbers are part of the format.
type operation uint8

const (
	opAppend operation = iota
	opReplace
	opDelete
	opDrop
	opRestore
	opCompact
	opCollect
	opCheckpoint // no commit: the step from nothing to a whole state
)

var operationNames = [...]string{"append", "replace", "delete", "drop", "restore", "compact", "gc", "checkpoint"}

// state is what is known of a version, apart from its files and summary.
type state struct {
	version int64
	token   uint64 // random: tells this commit from any other that has had its number
	time    int64  // Unix nanoseconds, never less than the version's before
	name    string // with its case; kept after a drop
	exists  bool
	rows    int64

	barrier    int64 // the last version that did more to the rows than append
	born       int64 // the writes of earlier versions belong to a dropped dataset
	floor      int64 // earlier versions have expired
	fence      int64 // data files named before this time can no longer be committed
	checkpoint int64 // the last version that was to be checkpointed
}

func (s *state) holds(name string) bool { return s.exists && s.name == name }

// entry is what the ledger keeps of a commit.
type entry struct {
	state
	op             operation
	added, removed int64 // rows
	restored       int64 // the version that came back
	writes         []receipt
	files          []fileID // those that the commit brought in; a commit stores them in its edits
}

// receipt is the result of a write that had an id.
type receipt struct {
	id   string
	rows int64
}

// record is a commit or a checkpoint: a state, and how to get there from the one before.
type record struct {
	entry
	parent  uint64 // the token of the version before
	edits   []edit
	summary []byte // of the rows added by an append; otherwise of all rows; none if unchanged
}

// edit replaces a run of the dataset's files. A record's edits are in ascending order.
type edit struct {
	at, drop int // in the files of the version before
	files    []*file
}

func (e *entry) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(append(b, byte(e.op), flag(e.exists)), e.token)
	for _, v := range e.numbers() {
		b = column.AppendInt(b, *v)
	}
	b = column.AppendInt(column.AppendBytes(b, e.name), len(e.writes))
	for _, w := range e.writes {
		b = column.AppendInt(column.AppendBytes(b, w.id), w.rows)
	}
	return b
}

func readEntry(c *column.Cursor) (e entry) {
	e.op, e.exists, e.token = operation(c.Int(int(opCheckpoint))), c.Int(1) == 1, c.Fixed()
	for _, v := range e.numbers() {
		*v = c.Int64()
	}
	e.name = string(c.Bytes())
	for n := c.Count(); n > 0 && c.Err == nil; n-- {
		e.writes = append(e.writes, receipt{string(c.Bytes()), c.Int64()})
	}
	return e
}

// numbers lists the entry's integers in their stored order.
func (e *entry) numbers() [11]*int64 {
	return [...]*int64{&e.version, &e.time, &e.rows, &e.barrier, &e.born, &e.floor, &e.fence, &e.checkpoint, &e.added, &e.removed, &e.restored}
}

func (r *record) encode() []byte {
	b := binary.LittleEndian.AppendUint64(r.appendTo(nil), r.parent)
	b = column.AppendInt(b, len(r.edits))
	for _, e := range r.edits {
		b = column.AppendInt(column.AppendInt(column.AppendInt(b, e.at), e.drop), len(e.files))
		for _, f := range e.files {
			b = f.id.appendTo(b)
			b = column.AppendInt(column.AppendInt(column.AppendInt(b, f.size), f.rows), f.spreads)
			b = column.AppendBytes(column.AppendBytes(b, f.encodedIndex), []byte(f.runs))
		}
	}
	return column.AppendBytes(b, r.summary)
}

// decodeRecord keeps slices of body.
func decodeRecord(body []byte) (*record, error) {
	c := &column.Cursor{Rest: body}
	r := &record{entry: readEntry(c), parent: c.Fixed()}
	for n := c.Count(); n > 0 && c.Err == nil; n-- {
		e := edit{at: int(c.Int64()), drop: int(c.Int64())}
		for n := c.Count(); n > 0 && c.Err == nil; n-- {
			f := &file{id: readFileID(c), size: c.Int64(), rows: c.Int64(), spreads: int(c.Int64()), encodedIndex: c.Bytes(), runs: c.Bytes()}
			e.files, r.files = append(e.files, f), append(r.files, f.id)
		}
		r.edits = append(r.edits, e)
	}
	r.summary = c.Bytes()
	return r, c.End()
}

func encodeLedger(entries []entry) []byte {
	b := column.AppendInt(nil, len(entries))
	for _, e := range entries {
		b = column.AppendInt(e.appendTo(b), len(e.files))
		for _, id := range e.files {
			b = id.appendTo(b)
		}
	}
	return b
}

func decodeLedger(body []byte) (entries []entry, err error) {
	c := &column.Cursor{Rest: body}
	for n := c.Count(); n > 0 && c.Err == nil; n-- {
		e := readEntry(c)
		for n := c.Count(); n > 0 && c.Err == nil; n-- {
			e.files = append(e.files, readFileID(c))
		}
		entries = append(entries, e)
	}
	return entries, c.End()
}

func (id fileID) appendTo(b []byte) []byte {
	return binary.LittleEndian.AppendUint64(column.AppendInt(append(b, flag(id.inline)), id.stamp), id.random)
}

func readFileID(c *column.Cursor) fileID {
	return fileID{inline: c.Int(1) == 1, stamp: c.Int64(), random: c.Fixed()}
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
