package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/flightd/flightd/fault"
)

// ledgerSpan is how many versions a ledger file covers. Part of the format.
const ledgerSpan = 128

// entries returns the log's entries from one version to another, or errOvertaken.
// Ledgers spare it most of the commits.
func (d *dataset) entries(ctx context.Context, first, last int64) ([]entry, error) {
	if first = max(first, 1); first > last {
		return nil, nil
	}
	firstSpan := (first - 1) / ledgerSpan
	spans := make([][]entry, (last-1)/ledgerSpan-firstSpan+1)
	err := each(ctx, len(spans), parallelCalls, func(ctx context.Context, i int) error {
		start := (firstSpan + int64(i)) * ledgerSpan
		after, upTo := max(start, first-1), min(start+ledgerSpan, last)
		if upTo-after > 1 && upTo%ledgerSpan == 0 {
			ledger, err := d.readLedger(ctx, upTo)
			if err == nil {
				spans[i] = ledger[after-start:]
			}
			if !errors.Is(err, fault.Corrupt) {
				return err
			}
		}
		records, err := d.readCommits(ctx, after, upTo)
		if err != nil {
			return err
		}
		for _, r := range records {
			spans[i] = append(spans[i], r.entry)
		}
		return nil
	})
	return slices.Concat(spans...), d.confirm(ctx, first, err)
}

func (d *dataset) readLedger(ctx context.Context, last int64) ([]entry, error) {
	return readFramed(ctx, d, d.key(ledgers, last), func(body []byte) ([]entry, error) {
		entries, err := decodeLedger(body)
		if err == nil && (len(entries) != ledgerSpan || entries[ledgerSpan-1].version != last) {
			err = errBrokenChain
		}
		return entries, err
	})
}

func (d *dataset) writeLedger(ctx context.Context, last int64) error {
	entries, err := d.entries(ctx, last-ledgerSpan+1, last)
	if err != nil {
		return err
	}
	return d.backend.Put(ctx, d.key(ledgers, last), appendFrame(nil, encodeLedger(entries)))
}

// retained returns the newest version, and the entries of all that have not expired.
func (d *dataset) retained(ctx context.Context) (*snapshot, []entry, error) {
	for tried := int64(-1); ; {
		head, err := d.refresh(ctx)
		if err != nil {
			return nil, nil, err
		} else if head.version == tried { // gc commits before it cuts the log
			return nil, nil, d.damaged(d.key(commits, tried+1), errMissing)
		}
		tried = head.version
		if entries, err := d.entries(ctx, head.floor, head.version); !errors.Is(err, errOvertaken) {
			return head, entries, err
		}
	}
}

// receipts is the results of the writes that had ids. It is loaded for the first
// such write, so that neither readers nor checkpoints pay for it.
type receipts struct {
	results map[string]WriteResult // nil until loaded
	upTo    pin
	floor   int64
}

// add takes in a new commit, unless that would leave a gap.
func (r *receipts) add(c *record) {
	if r.results != nil && r.upTo == (pin{c.version - 1, c.parent}) {
		r.take(&c.entry)
	}
}

func (r *receipts) take(e *entry) {
	for _, w := range e.writes {
		r.results[w.id] = WriteResult{Rows: w.rows, Version: e.version, Duplicate: true}
	}
	r.upTo = pin{e.version, e.token}
}

// receipt returns the result of the write that had an id, if head has one. The caller holds the turn.
func (d *dataset) receipt(ctx context.Context, head *snapshot, id string) (result WriteResult, found bool, err error) {
	r := &d.receipts
	if r.results == nil || r.upTo != (pin{head.version, head.token}) {
		if err := d.loadReceipts(ctx, head); err != nil {
			return result, false, err
		}
	}
	if r.floor != head.floor {
		maps.DeleteFunc(r.results, func(_ string, w WriteResult) bool { return w.Version < head.floor })
		r.floor = head.floor
	}
	result, found = r.results[id]
	return result, found && head.exists && result.Version > head.born, nil
}

func (d *dataset) loadReceipts(ctx context.Context, head *snapshot) error {
	r := &d.receipts
	// The last entry taken is read again, to see that this is still the same log.
	entries, err := d.entries(ctx, max(r.upTo.version, head.floor), head.version)
	if err == nil && (r.results == nil || len(entries) == 0 || r.upTo != (pin{entries[0].version, entries[0].token})) {
		if r.upTo.version > head.floor {
			entries, err = d.entries(ctx, head.floor, head.version)
		}
		*r = receipts{results: map[string]WriteResult{}}
	}
	if err != nil {
		*r = receipts{}
		if errors.Is(err, errOvertaken) {
			return fault.Unavailable.Errorf("gc was cutting the log of %q, and nothing was stored: try again", head.name)
		}
		return err
	}
	for i := range entries {
		r.take(&entries[i])
	}
	return nil
}

// pin is one commit.
type pin struct {
	version int64
	token   uint64
}
