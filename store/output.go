package store

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/store/internal/backend"
)

// finishing is how many files may be syncing or uploading while the next is written.
// On S3 each is held in memory.
const finishing = 2

// output writes spreads to new data files, which no version holds yet.
type output struct {
	ctx     context.Context
	dataset *dataset
	fence   int64 // of the version seen at the start
	bounded bool  // by the store's allowance of unsent bytes

	ids     []fileID // of every file begun
	files   []*file  // those that are complete
	target  backend.Writer
	writer  *spread.FileWriter
	size    int64
	loan    int64 // of that allowance, for the current file
	pending errgroup.Group
}

func (d *dataset) newOutput(ctx context.Context, head *snapshot) *output {
	o := &output{ctx: ctx, dataset: d, fence: head.fence}
	o.pending.SetLimit(finishing)
	return o
}

func (o *output) append(spreads ...*spread.Sealed) (err error) {
	for _, s := range spreads {
		if o.target == nil {
			id := fileID{stamp: max(o.dataset.now().UnixNano(), o.fence), random: rand.Uint64()}
			if o.target, err = o.dataset.backend.Create(o.ctx, o.dataset.fileKey(id)); err != nil {
				return err
			}
			o.ids, o.writer, o.size = append(o.ids, id), spread.NewFileWriter(o.target), 0
		}
		if err := o.writer.Append(s); err != nil {
			return err
		}
		if o.size += s.Entry.Size; !o.borrow(s.Entry.Size) {
			// A write waits only for its own uploads, never for another write, whose client may be idle.
			err = cmp.Or(o.endFile(), o.pending.Wait())
		} else if o.size >= o.dataset.fileBytes {
			err = o.endFile()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// borrow reports whether the current file may keep so many more bytes unsent.
func (o *output) borrow(bytes int64) bool {
	if !o.bounded {
		return true
	}
	ok := o.dataset.unsent.TryAcquire(bytes)
	if ok {
		o.loan += bytes
	}
	return ok
}

// endFile ends the current file, if there is one, and starts making it durable.
func (o *output) endFile() error {
	if o.target == nil {
		return nil
	}
	index, size, err := o.writer.Finish()
	if err != nil {
		return err
	}
	f, err := newFile(o.ids[len(o.ids)-1], index, size)
	if err != nil {
		return err
	}
	target, loan := o.target, o.loan
	o.pending.Go(func() error {
		defer o.dataset.unsent.Release(loan)
		return target.Finish()
	})
	o.files, o.target, o.writer, o.loan = append(o.files, f), nil, nil, 0
	return nil
}

// finish makes all that was appended durable, and returns the files that are new since its last call.
func (o *output) finish() (files []*file, err error) {
	if err := o.endFile(); err != nil {
		return nil, err
	}
	files, o.files = o.files, nil
	return files, o.pending.Wait()
}

// settle removes the files unless the commit that was to hold them may have been made.
func (o *output) settle(commitErr error) {
	if commitErr != nil && !errors.Is(commitErr, backend.ErrUncertain) {
		o.discard()
	}
}

// discard removes the files. Those that it cannot are left to gc.
func (o *output) discard() {
	if o.target != nil {
		o.target.Abort()
		o.dataset.unsent.Release(o.loan)
	}
	_ = o.pending.Wait()
	_ = each(context.WithoutCancel(o.ctx), len(o.ids), parallelCalls, func(ctx context.Context, i int) error {
		return o.dataset.backend.Delete(ctx, o.dataset.fileKey(o.ids[i]))
	})
	o.ids, o.target, o.loan = nil, nil, 0
}
