package gatetest

import "golang.org/x/sys/unix"

// memoryFolder returns a folder in memory that has room and can hold programs, or "". A container's has neither.
func memoryFolder() string {
	const folder, room = "/dev/shm", 2 << 30
	var stat unix.Statfs_t
	if unix.Statfs(folder, &stat) != nil || unix.Access(folder, unix.W_OK) != nil {
		return ""
	}
	if stat.Flags&unix.ST_NOEXEC != 0 || stat.Bavail*uint64(stat.Bsize) < room {
		return ""
	}
	return folder
}
