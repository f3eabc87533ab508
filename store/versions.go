package store

import "context"

// Change is the result of a delete, drop or restore.
type Change struct {
	Version int64 `json:"version"` // now current
	Rows    int64 `json:"rows"`    // deleted, dropped or restored
}

// Drop removes a dataset. Its versions are kept as long as any others, so it can be restored.
func (s *Store) Drop(ctx context.Context, dataset string) (change Change, err error) {
	d, err := s.dataset(dataset)
	if err != nil {
		return change, err
	}
	_, err = d.commit(ctx, func(c *draft) error {
		if !c.holds(dataset) {
			return s.missing(ctx, dataset, c.head)
		}
		c.replaceAll(opDrop, nil, nil)
		c.exists, c.born, change = false, c.version, Change{c.version, c.removed}
		return nil
	})
	return change, err
}

// Restore makes a new version that has the rows of an earlier one. It copies no data.
func (s *Store) Restore(ctx context.Context, dataset string, version int64) (change Change, err error) {
	d, err := s.dataset(dataset)
	if err != nil {
		return change, err
	}
	_, err = d.commit(ctx, func(c *draft) error {
		// Asked anew on each attempt, since the commit that came first may be gc's.
		old, err := d.at(ctx, c.head, dataset, version)
		if err != nil {
			return err
		}
		summary, err := old.tally.encode()
		if err != nil {
			return err
		}
		if err := c.admitName(dataset); err != nil {
			return err
		}
		c.replaceAll(opRestore, old.files, summary)
		c.name, c.exists, c.born, c.restored, change = dataset, true, old.born, version, Change{c.version, c.added}
		return nil
	})
	return change, err
}
