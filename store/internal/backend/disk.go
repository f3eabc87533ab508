package backend

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/flightd/flightd/ioplan"
)

// Disk is the file system under a [Folder]. Tests put a simulated one here.
// Nothing is durable until it is synced: a file's bytes by [DiskFile.Sync], its name by SyncDir.
type Disk interface {
	Create(path string) (DiskFile, error) // fails if the path is taken
	Open(path string) (DiskFile, error)
	ReadFile(path string) ([]byte, error)
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) (names []string, err error)
	Mkdir(path string) error
	Link(from, to string) error
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(path string) error
}

// DiskFile is an open file.
type DiskFile interface {
	io.WriteCloser
	ReadVectored(offset int64, into [][]byte) error
	Stat() (fs.FileInfo, error)
	Sync() error

	// WriteBack starts writing to the device, without waiting and without any promise.
	WriteBack()
}

// OS is the operating system's [Disk].
var OS Disk = osDisk{}

type osDisk struct{}

func (osDisk) Create(path string) (DiskFile, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return osFile{f}, err
}

func (osDisk) Open(path string) (DiskFile, error) {
	f, err := os.Open(path)
	return osFile{f}, err
}

func (osDisk) ReadDir(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func (osDisk) SyncDir(path string) error {
	dir, err := os.OpenFile(path, syncDirFlags, 0)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (osDisk) ReadFile(path string) ([]byte, error)  { return os.ReadFile(path) }
func (osDisk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (osDisk) Mkdir(path string) error               { return os.Mkdir(path, 0o777) }
func (osDisk) Link(from, to string) error            { return os.Link(from, to) }
func (osDisk) Rename(from, to string) error          { return os.Rename(from, to) }
func (osDisk) Remove(path string) error              { return os.Remove(path) }

type osFile struct{ *os.File }

func (f osFile) ReadVectored(offset int64, into [][]byte) error {
	return ioplan.ReadVectored(f.File, offset, into)
}
