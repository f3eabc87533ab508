package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// output is a file that takes its name only when it is whole, so that a failure
// leaves neither half a result nor damage to an earlier one.
type output struct {
	*os.File
	target string // empty for a device, pipe or link, which is written in place
}

func createOutput(name string) (*output, error) {
	o, path, mode := &output{target: name}, filepath.Join(filepath.Dir(name), ".flightd-"+rand.Text()), os.FileMode(0o666)
	if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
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
