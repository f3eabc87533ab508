package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/flightd/flightd/spread"
)

// maxGroupBytes bounds the rows inside one commit, which whoever replays it must fetch.
const maxGroupBytes = 256 << 10

// group is the writes that wait for a dataset. While one commit syncs the next
// gathers, so batching needs no timer and a lone write never waits.
type group struct {
	mu      sync.Mutex
	waiting []*member // the first leads: it commits itself and those that can join it
}

type member struct {
	*Write
	wake    chan struct{} // closed when it is done, or leads
	done    bool
	outcome WriteResult
	refusal error
}

// shares reports whether the write can be in one commit with others.
func (w *Write) shares() bool { return w.output == nil && w.options.Mode != Replace }

func (d *dataset) submit(w *Write) (WriteResult, error) {
	g, m := &d.group, &member{Write: w, wake: make(chan struct{})}
	g.mu.Lock()
	g.waiting = append(g.waiting, m)
	leads := len(g.waiting) == 1
	g.mu.Unlock()
	if !leads {
		<-m.wake
	}
	if !m.done {
		d.lead(context.WithoutCancel(w.ctx))
	}
	if m.refusal != nil {
		return WriteResult{}, m.refusal
	}
	return m.outcome, nil
}

func (d *dataset) lead(ctx context.Context) {
	batch := d.group.next()
	// While storage is silent each turn is long, and abandoned writes must not take theirs.
	if !slices.ContainsFunc(batch, func(m *member) bool { return m.ctx.Err() == nil }) {
		d.group.release(batch, batch[0].ctx.Err())
		return
	}
	s, made, err := d.takeTurn(ctx, func(c *draft) error { return d.draftWrites(ctx, c, batch) })
	d.group.release(batch, err)
	if made {
		d.written.Store(d, true)
		d.memorize(ctx, s, false)
	}
}

func (g *group) next() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	first := g.waiting[0]
	n, size := 1, first.bytes
	for _, m := range g.waiting[1:] {
		if size += m.bytes; !first.shares() || !m.shares() || m.name != first.name || size > maxGroupBytes {
			break
		}
		n++
	}
	return slices.Clone(g.waiting[:n])
}

// release ends the batch, and passes the lead on.
func (g *group) release(batch []*member, err error) {
	for _, m := range batch {
		m.done, m.refusal = true, cmp.Or(m.refusal, err)
	}
	for _, m := range batch[1:] {
		close(m.wake)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.waiting = slices.Delete(g.waiting, 0, len(batch)); len(g.waiting) > 0 {
		close(g.waiting[0].wake)
	}
}

// draftWrites makes c store the writes of a batch, less those that are repeats or were cancelled.
func (d *dataset) draftWrites(ctx context.Context, c *draft, batch []*member) error {
	first := batch[0]
	if err := c.admitName(first.name); err != nil {
		return err
	}
	var spreads []*spread.Sealed
	var summaries []*spread.Summary
	for _, m := range batch {
		if m.refusal = m.ctx.Err(); m.refusal == nil {
			m.outcome, m.refusal = d.enter(ctx, c, m.Write)
		}
		if m.refusal == nil && !m.outcome.Duplicate {
			spreads, summaries = append(spreads, m.held...), append(summaries, &m.summary)
		}
	}
	if len(summaries) == 0 {
		return errNothingToDo
	}
	summary, err := encodeSum(summaries)
	if err != nil {
		return err
	}
	files := first.files
	if len(spreads) > 0 {
		files, err = c.carry(spreads)
	}
	if err = cmp.Or(err, c.admitFiles(files)); err != nil {
		return err
	}
	c.name, c.exists, c.added = first.name, true, sizeOf(files).rows
	assignRuns(files, run{c.version, c.added})
	if first.options.Mode == Replace {
		c.replaceAll(opReplace, files, summary)
	} else {
		c.op, c.summary, c.edits = opAppend, summary, []edit{{at: len(c.head.files), files: files}}
	}
	return nil
}

// enter returns the result that a write will have if c is committed, and notes its id there.
func (d *dataset) enter(ctx context.Context, c *draft, w *Write) (WriteResult, error) {
	if id := w.options.ID; id != "" {
		if result, found, err := d.receipt(ctx, c.head, id); found || err != nil {
			return result, err
		}
		if i := slices.IndexFunc(c.writes, func(r receipt) bool { return r.id == id }); i >= 0 {
			return WriteResult{Rows: c.writes[i].rows, Version: c.version, Duplicate: true}, nil
		}
		c.writes = append(c.writes, receipt{id, w.rows})
	}
	return WriteResult{Rows: w.rows, Version: c.version, Bytes: w.bytes}, nil
}

// carry puts spreads inside the commit, which halves the syncs of a small write.
func (c *draft) carry(spreads []*spread.Sealed) ([]*file, error) {
	var data bytes.Buffer
	w := spread.NewFileWriter(&data)
	for _, s := range spreads {
		if err := w.Append(s); err != nil {
			return nil, err
		}
	}
	index, size, err := w.Finish()
	if err != nil {
		return nil, err
	}
	c.inline = data.Bytes()
	f, err := newFile(fileID{inline: true, stamp: c.version, random: c.token}, index, size)
	return []*file{f}, err
}

func encodeSum(summaries []*spread.Summary) ([]byte, error) {
	if len(summaries) == 1 {
		return summaries[0].MarshalBinary()
	}
	var sum spread.Summary
	for _, s := range summaries {
		sum.Merge(s)
	}
	return sum.MarshalBinary()
}
