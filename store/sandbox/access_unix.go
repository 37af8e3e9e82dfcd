//go:build unix

package sandbox

import "golang.org/x/sys/unix"

func canWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// canChange reports whether the user can write a path, or give themselves that right.
func canChange(path string) bool {
	var stat unix.Stat_t
	return canWrite(path) || unix.Stat(path, &stat) != nil || int(stat.Uid) == unix.Getuid()
}
