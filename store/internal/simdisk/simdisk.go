// Package simdisk is a disk in memory that can fail and crash, for tests.
//
// Killing a process keeps the page cache, so only a simulation shows a missing sync.
// It promises no more than POSIX does: at a crash, each unsynced change to a folder
// is kept or lost on its own, and a file's unsynced bytes are kept, cut or garbled.
package simdisk

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flightd/flightd/store/internal/backend"
)

// Step is one call to the disk.
type Step struct{ Op, Path string }

// Disk is a [backend.Disk].
type Disk struct {
	// Before, if set, is called ahead of each step, and may give it an error. A write
	// that fails stores half its bytes; a file sync that fails loses them for good.
	Before func(Step) error
	// SkipSync, if set, says which syncs succeed without doing anything.
	SkipSync func(Step) bool

	mu    sync.Mutex
	root  *node
	ticks int64
}

// node is a file, or if it has entries a folder.
type node struct {
	data     []byte
	synced   int  // how much of data is durable
	lost     bool // no sync will make more of it durable
	modified int64

	entries, durable map[string]*node
}

func newFolder() *node { return &node{entries: map[string]*node{}, durable: map[string]*node{}} }

// New returns an empty disk.
func New() *Disk { return &Disk{root: newFolder()} }

// Crash returns what may be found after the power is cut. With no source of chance, all that is unsynced is lost.
func (d *Disk) Crash(chance *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Disk{root: d.root.survivor(chance), ticks: d.ticks}
}

func (n *node) survivor(chance *rand.Rand) *node {
	lucky := func() bool { return chance != nil && chance.IntN(2) == 0 }
	if n.entries == nil {
		data := slices.Clone(n.data)
		if unsynced := len(data) - n.synced; unsynced > 0 && lucky() {
			data[n.synced+chance.IntN(unsynced)] ^= 0x55
		} else if n.lost || !lucky() {
			data = data[:n.synced]
		}
		return &node{data: data, synced: len(data), modified: n.modified}
	}
	folder := newFolder()
	names := slices.AppendSeq(slices.Collect(maps.Keys(n.entries)), maps.Keys(n.durable))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		child := n.durable[name]
		if lucky() {
			child = n.entries[name]
		}
		if child != nil {
			folder.entries[name] = child.survivor(chance)
		}
	}
	folder.durable = maps.Clone(folder.entries)
	return folder
}

func (d *Disk) find(path string) *node {
	n := d.root
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if n != nil && name != "" {
			n = n.entries[name]
		}
	}
	return n
}

// step runs do under the lock, with the error that the step is to have.
func (d *Disk) step(op, path string, do func(injected error) error) (err error) {
	if d.Before != nil {
		err = d.Before(Step{op, path})
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err = do(err); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// with is a step that needs what is at path.
func (d *Disk) with(op, path string, do func(*node) error) error {
	return d.step(op, path, func(injected error) error {
		if injected != nil {
			return injected
		} else if n := d.find(path); n != nil {
			return do(n)
		}
		return fs.ErrNotExist
	})
}

func (d *Disk) insert(path string, n *node, replace bool) error {
	parent, name := d.find(filepath.Dir(path)), filepath.Base(path)
	if parent == nil {
		return fs.ErrNotExist
	} else if parent.entries[name] != nil && !replace {
		return fs.ErrExist
	}
	parent.entries[name] = n
	return nil
}

func (d *Disk) unlink(path string) error {
	delete(d.find(filepath.Dir(path)).entries, filepath.Base(path))
	return nil
}

func (d *Disk) add(op, path string, n *node) error {
	return d.step(op, path, func(injected error) error {
		if injected != nil {
			return injected
		}
		d.ticks++
		n.modified = d.ticks
		return d.insert(path, n, false)
	})
}

// Create implements [backend.Disk].
func (d *Disk) Create(path string) (backend.DiskFile, error) {
	f := &file{d, path, new(node)}
	return f, d.add("create", path, f.node)
}

// Mkdir implements [backend.Disk].
func (d *Disk) Mkdir(path string) error { return d.add("mkdir", path, newFolder()) }

// Open implements [backend.Disk].
func (d *Disk) Open(path string) (backend.DiskFile, error) {
	f := &file{disk: d, path: path}
	return f, d.with("open", path, func(n *node) error { f.node = n; return nil })
}

// ReadFile implements [backend.Disk].
func (d *Disk) ReadFile(path string) (data []byte, err error) {
	err = d.with("read", path, func(n *node) error { data = slices.Clone(n.data); return nil })
	return data, err
}

// Stat implements [backend.Disk].
func (d *Disk) Stat(path string) (info fs.FileInfo, err error) {
	err = d.with("stat", path, func(n *node) error { info = n.info(path); return nil })
	return info, err
}

// ReadDir implements [backend.Disk].
func (d *Disk) ReadDir(path string) (names []string, err error) {
	err = d.with("readdir", path, func(n *node) error { names = slices.Collect(maps.Keys(n.entries)); return nil })
	return names, err
}

// Link implements [backend.Disk].
func (d *Disk) Link(from, to string) error {
	return d.with("link", from, func(n *node) error { return d.insert(to, n, false) })
}

// Rename implements [backend.Disk].
func (d *Disk) Rename(from, to string) error {
	return d.with("rename", from, func(n *node) error {
		if err := d.insert(to, n, true); err != nil {
			return err
		}
		return d.unlink(from)
	})
}

// Remove implements [backend.Disk].
func (d *Disk) Remove(path string) error {
	return d.with("remove", path, func(*node) error { return d.unlink(path) })
}

// SyncDir implements [backend.Disk].
func (d *Disk) SyncDir(path string) error {
	return d.with("sync", path, func(n *node) error {
		if !d.skips(path) {
			n.durable = maps.Clone(n.entries)
		}
		return nil
	})
}

func (d *Disk) skips(path string) bool { return d.SkipSync != nil && d.SkipSync(Step{"sync", path}) }

// Files returns the bytes of every file, by path.
func (d *Disk) Files() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string][]byte{}
	var walk func(string, *node)
	walk = func(path string, n *node) {
		if n.entries == nil {
			files[path] = n.data
		}
		for name, child := range n.entries {
			walk(path+"/"+name, child)
		}
	}
	walk("", d.root)
	return files
}

// Damage replaces the bytes of a file.
func (d *Disk) Damage(path string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(path)
	n.data, n.synced = data, len(data)
}

type file struct {
	disk *Disk
	path string
	node *node
}

func (f *file) Write(p []byte) (int, error) {
	err := f.disk.step("write", f.path, func(injected error) error {
		if injected != nil {
			p = p[:len(p)/2]
		}
		f.node.data = append(f.node.data, p...)
		return injected
	})
	return len(p), err
}

func (f *file) Sync() error {
	return f.disk.step("sync", f.path, func(injected error) error {
		if f.node.lost = f.node.lost || injected != nil; !f.node.lost && !f.disk.skips(f.path) {
			f.node.synced = len(f.node.data)
		}
		return injected
	})
}

func (f *file) ReadVectored(offset int64, into [][]byte) error {
	return f.disk.step("read", f.path, func(injected error) error {
		for _, buffer := range into {
			if offset+int64(len(buffer)) > int64(len(f.node.data)) {
				return io.ErrUnexpectedEOF
			}
			offset += int64(copy(buffer, f.node.data[offset:]))
		}
		return injected
	})
}

func (f *file) Stat() (fs.FileInfo, error) { return f.node.info(f.path), nil }
func (f *file) Close() error               { return nil }
func (f *file) WriteBack()                 {}

type info struct {
	fs.FileInfo    // the rest is not asked for
	name           string
	size, modified int64
}

func (n *node) info(path string) info {
	return info{name: filepath.Base(path), size: int64(len(n.data)), modified: n.modified}
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) ModTime() time.Time { return time.Unix(0, i.modified) }
