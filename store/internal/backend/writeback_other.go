//go:build !linux

package backend

func (osFile) WriteBack() {}
