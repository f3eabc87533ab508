package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// output is a file that takes its name only when it is whole, so that a failure
// leaves neither half a result nor damage to an earlier one.
type output struct {
	*os.File
	target string // empty for a device, pipe or open descriptor, which is written in place
}

func createOutput(name string) (*output, error) {
	o := &output{target: followLinks(name)}
	folder, _ := filepath.Split(o.target)
	path, mode := folder+".flightd-"+rand.Text(), os.FileMode(0o666)
	if info, err := os.Lstat(o.target); err == nil && info.Mode().IsRegular() {
		mode = info.Mode().Perm()
	} else if err == nil {
		o.target, path = "", name
	}
	var err error
	if o.File, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	return o, nil
}

// descriptor matches links such as /dev/stdout, which stand for an open file and not for its name.
var descriptor = regexp.MustCompile(`^/(dev/std|dev/fd/|proc/)`)

// followLinks is like [filepath.EvalSymlinks], but the file need not exist yet.
func followLinks(name string) string {
	for range 40 { // opening a loop reports it
		next, err := os.Readlink(name)
		if err != nil || descriptor.MatchString(name) {
			break
		}
		if folder, _ := filepath.Split(name); !filepath.IsAbs(next) {
			next = folder + next // Join would misread a .. after a linked folder
		}
		name = next
	}
	return name
}

func (o *output) keep() error {
	if err := o.Close(); err != nil || o.target == "" {
		return err
	}
	return os.Rename(o.Name(), o.target)
}

// discard does nothing after keep.
func (o *output) discard() {
	if o.Close(); o.target != "" {
		os.Remove(o.Name())
	}
}
