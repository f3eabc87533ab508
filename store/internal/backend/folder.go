package backend

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/flightd/flightd/fault"
)

// Folder is a [Backend] in a local folder, which it makes at the first write.
type Folder struct {
	disk    Disk
	root    string
	handles handles

	durable sync.Map              // the folders known to survive a crash, with their parents
	broken  atomic.Pointer[error] // why no more may be written
}

// NewFolder returns the back end at root, a clean absolute path.
func NewFolder(disk Disk, root string) *Folder { return &Folder{disk: disk, root: root} }

// Name returns the path of a key.
func (f *Folder) Name(key string) string { return filepath.Join(f.root, key) }

// Remote is false.
func (f *Folder) Remote() bool { return false }

// Close closes the files kept open for reading.
func (f *Folder) Close() { f.handles.closeAll() }

// Read implements [Backend].
func (f *Folder) Read(_ context.Context, key string) ([]byte, error) {
	data, err := f.disk.ReadFile(f.Name(key))
	return data, explainDisk(err)
}

// Stat implements [Backend].
func (f *Folder) Stat(_ context.Context, key string) (Object, error) {
	info, err := f.disk.Stat(f.Name(key))
	if err != nil {
		return Object{}, explainDisk(err)
	}
	return Object{Name: info.Name(), Size: info.Size(), Modified: info.ModTime(), Tag: tagOf(info)}, nil
}

func tagOf(info fs.FileInfo) string {
	return strconv.FormatInt(info.ModTime().UnixNano(), 36) + "-" + strconv.FormatInt(info.Size(), 36)
}

// List implements [Backend].
func (f *Folder) List(ctx context.Context, folder, after string, limit int) ([]Object, error) {
	names, err := f.disk.ReadDir(f.Name(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, explainDisk(err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name <= after })
	slices.Sort(names)
	if limit > 0 {
		names = names[:min(limit, len(names))]
	}
	objects := make([]Object, len(names))
	for i, name := range names {
		// A file that has just gone is still listed: it was there at some moment of the call.
		if objects[i], err = f.Stat(ctx, filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		objects[i].Name = name
	}
	return objects, nil
}

// Delete implements [Backend].
func (f *Folder) Delete(_ context.Context, key string) error {
	f.handles.closeAll() // an open file keeps its space, and on Windows its name
	if err := f.disk.Remove(f.Name(key)); !errors.Is(err, fs.ErrNotExist) {
		return explainDisk(err)
	}
	return nil
}

// explainDisk adds what to do about an error from the disk, which already names the path.
func explainDisk(err error) error {
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist) || fault.KindOf(err) != fault.Internal:
		return err
	case isFull(err):
		return fault.Exhausted.Errorf("%w: free some space on the store's disk and try again; with a little free, `flightd gc` can remove old versions", err)
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return fault.Conflict.Errorf("%w: the store must be a folder that this user may use, on a file system with hard links", err)
	case errors.Is(err, syscall.ENOTDIR):
		return fault.Invalid.Errorf("%w: the store must be a folder", err)
	}
	return fault.Unavailable.Errorf("%w: check the store's disk, then try again", err)
}
