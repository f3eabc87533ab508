//go:build !linux

package arena

// PreferHugePages does nothing on this system.
func PreferHugePages(int) {}
