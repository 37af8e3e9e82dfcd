package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func (r *request) proc(name string) string {
	return "/proc/" + strconv.Itoa(int(r.thread)) + "/" + name
}

// text returns the string at an address of the caller's.
func (r *request) text(address uint64) (string, error) {
	// Most paths are short, and this is the supervisor's main cost.
	for _, size := range []int{256, unix.PathMax} {
		buffer := make([]byte, size)
		local := []unix.Iovec{{Base: &buffer[0]}}
		local[0].SetLen(size)
		// The read stops short at the end of the caller's memory.
		n, err := unix.ProcessVMReadv(int(r.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
		if err != nil {
			return "", err
		}
		if text, _, ends := bytes.Cut(buffer[:n], []byte{0}); ends {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// path returns the absolute path that an argument names, as it was written.
func (r *request) path(arg pathArgument) (string, error) {
	name, err := r.text(arg.name)
	switch {
	case err != nil || name == "":
		return "", errors.Join(unix.ENOENT, err)
	case name[0] == '/':
		return name, nil
	}
	link := "cwd"
	if fd := int(int32(arg.folder)); fd != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(fd)
	}
	folder, err := os.Readlink(r.proc(link))
	if err != nil || !strings.HasPrefix(folder, "/") || strings.HasSuffix(folder, " (deleted)") {
		return "", errors.Join(unix.EINVAL, err)
	}
	return folder + "/" + name, nil
}

func (r *request) sharesRoot() bool {
	root, _ := os.Readlink(r.proc("root")) // empty on failure
	return root == "/"
}

// umask returns that of the caller. It fails for one that has become another user or changed its root: nothing is done
// for that.
func (r *request) umask() (uint32, error) {
	status, err := os.ReadFile(r.proc("status"))
	if err != nil {
		return 0, err
	}
	user := fmt.Sprintf(
		"\nUid:\t%[1]d\t%[1]d\t%[1]d\t%[1]d\nGid:\t%[2]d\t%[2]d\t%[2]d\t%[2]d\n", os.Getuid(), os.Getgid())
	if !r.sharesRoot() || !bytes.Contains(status, []byte(user)) {
		return 0, unix.EPERM
	}
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	octal, _, _ := strings.Cut(rest, "\n")
	mask, err := strconv.ParseUint(octal, 8, 32)
	return uint32(mask), err
}
