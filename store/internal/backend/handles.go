package backend

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/flightd/flightd/ioplan"
)

const (
	maxHandles = 128 // well under the usual limits on open files

	// handleLife is how long a file that another process removed can keep its space.
	handleLife = 10 * time.Second
)

// Source implements [Backend]. The file stays open between reads, for a while.
func (f *Folder) Source(key string) ioplan.Source { return &handle{folder: f, path: f.Name(key)} }

// handle is a file that opens when it is read, and can be closed at any time.
type handle struct {
	folder *Folder
	path   string

	mu   sync.RWMutex
	file DiskFile // nil while closed
}

func (h *handle) ReadAt(_ context.Context, offset int64, into [][]byte) error {
	err := h.read(offset, into)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return explainDisk(err)
}

func (h *handle) read(offset int64, into [][]byte) error {
	h.mu.RLock()
	if h.file != nil {
		defer h.mu.RUnlock()
		return h.file.ReadVectored(offset, into)
	}
	h.mu.RUnlock()

	file, err := h.folder.disk.Open(h.path)
	if err != nil {
		return err
	}
	defer h.keep(file)
	return file.ReadVectored(offset, into)
}

func (h *handle) keep(file DiskFile) {
	h.swap(file)
	h.folder.handles.add(h)
}

// swap closes the handle's file, once no read is using it, and puts another in its place.
func (h *handle) swap(file DiskFile) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file != nil {
		_ = h.file.Close() // only read
	}
	h.file = file
}

// handles bounds how many files are open, and for how long.
type handles struct {
	mu    sync.Mutex
	open  []*handle // the oldest first
	timer *time.Timer
}

func (s *handles) add(h *handle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) == 0 {
		s.timer = time.AfterFunc(handleLife, s.closeAll)
	}
	if s.open = append(s.open, h); len(s.open) > maxHandles {
		s.open[0].swap(nil)
		s.open = s.open[1:]
	}
}

func (s *handles) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) > 0 {
		s.timer.Stop()
	}
	for _, h := range s.open {
		h.swap(nil)
	}
	s.open = nil
}
