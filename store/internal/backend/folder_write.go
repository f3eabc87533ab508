package backend

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/flightd/flightd/fault"
)

// writeBackBytes is how much a file gathers before the device is set to work on it,
// so that the final sync has little left to wait for.
const writeBackBytes = 256 << 10

// Create implements [Backend].
func (f *Folder) Create(_ context.Context, key string) (Writer, error) {
	path := f.Name(key)
	file, err := f.create(path)
	if err != nil {
		return nil, explainDisk(err)
	}
	return &folderWriter{folder: f, file: file, dir: filepath.Dir(path)}, nil
}

type folderWriter struct {
	folder  *Folder
	file    DiskFile
	dir     string
	waiting int // bytes not yet sent to the device
}

func (w *folderWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.waiting += n; w.waiting >= writeBackBytes {
		w.file.WriteBack()
		w.waiting = 0
	}
	return n, explainDisk(err)
}

func (w *folderWriter) Finish() error {
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return explainDisk(err)
	}
	return explainDisk(w.folder.syncDir(w.dir))
}

func (w *folderWriter) Abort() { _ = w.file.Close() }

// Put implements [Backend].
func (f *Folder) Put(_ context.Context, key string, data []byte) error {
	_, err := f.publish(f.Name(key), data, f.disk.Rename)
	return explainDisk(err)
}

// PutIfAbsent implements [Backend]. Unlike a rename, a link fails if its name is taken.
func (f *Folder) PutIfAbsent(_ context.Context, key string, data []byte) (string, error) {
	tag, err := f.publish(f.Name(key), data, f.disk.Link)
	if errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return tag, explainDisk(err)
}

// publish makes data durable under a temporary name, and only then gives it its real one.
func (f *Folder) publish(path string, data []byte, name func(from, to string) error) (tag string, err error) {
	dir := filepath.Dir(path)
	temp := filepath.Join(dir, rand.Text()+TempSuffix)
	file, err := f.create(temp)
	if err != nil {
		return "", err
	}
	tag, err = fill(file, data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = name(temp, path)
	}
	_ = f.disk.Remove(temp) // gc removes it otherwise
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.Conflict.Errorf("%w: `flightd gc` removed it while it was being written; try again", err)
	} else if err != nil {
		return "", err
	}
	if err := f.syncDir(dir); err != nil {
		return "", fmt.Errorf("%w: %w", ErrUncertain, err)
	}
	return tag, nil
}

func fill(file DiskFile, data []byte) (tag string, err error) {
	if _, err := file.Write(data); err != nil {
		return "", err
	}
	if err := file.Sync(); err != nil {
		return "", err
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return tagOf(info), nil
}

// Sync implements [Backend].
func (f *Folder) Sync(_ context.Context, folder string) error {
	return explainDisk(f.syncDir(f.Name(folder)))
}

// syncDir stops all writing once it has failed. The system may have dropped the
// names that it could not write, and yet report success next time; a commit built
// on such a name would be lost with it. (A file whose sync fails is simply abandoned.)
func (f *Folder) syncDir(dir string) error {
	if broken := f.broken.Load(); broken != nil {
		return *broken
	}
	err := f.disk.SyncDir(dir)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "sync" {
		err = fault.Unavailable.Errorf("%w: writing has stopped, to keep the store safe; check the disk and its free space, then restart flightd", err)
		f.broken.Store(&err)
	}
	return err
}

// create makes a file in a folder that will survive a crash.
func (f *Folder) create(path string) (DiskFile, error) {
	if broken := f.broken.Load(); broken != nil {
		return nil, *broken
	}
	dir := filepath.Dir(path)
	if _, known := f.durable.Load(dir); known {
		if file, err := f.disk.Create(path); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		f.durable.Clear() // somebody has emptied the store
	}
	if err := f.makeDurable(dir); err != nil {
		return nil, err
	}
	return f.disk.Create(path)
}

// makeDurable makes dir and its parents. Within the store it also syncs those that
// exist, since their maker may not have lived to do so.
func (f *Folder) makeDurable(dir string) error {
	if _, known := f.durable.Load(dir); known {
		return nil
	}
	parent := filepath.Dir(dir)
	_, err := f.disk.Stat(dir)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing || parent == dir {
		return err
	}
	if missing || len(dir) > len(f.root) {
		if err := f.makeDurable(parent); err != nil {
			return err
		}
	}
	if missing {
		if err := f.disk.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// What lies above the store may be closed to us, and then is not ours to sync.
	err = f.syncDir(parent)
	if foreign := len(dir) <= len(f.root) && errors.Is(err, fs.ErrPermission); err != nil && !foreign {
		return err
	}
	f.durable.Store(dir, true)
	return nil
}
