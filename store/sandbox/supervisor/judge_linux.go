package supervisor

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gate/store/sandbox/rule"
)

// answer passes a call on to the kernel, refuses it, or makes it for the process.
func (s *supervisor) answer(l listener, r *request) {
	op := calls()[slices.IndexFunc(calls(), func(c call) bool { return c.number == r.number })].decode(r.args)
	paths := make([]string, len(op.paths))
	for i, argument := range op.paths {
		var err error
		// The memory of a process that has forbidden tracing cannot be read.
		if paths[i], err = r.path(argument); err != nil || isOwnView(path.Clean(paths[i])) {
			l.pass(r)
			return
		}
	}
	// Nearly every call ends here, without a look at the disk.
	if all(paths, func(name string) bool { return s.needsNothing(op, path.Clean(name)) }) {
		l.pass(r)
		return
	}
	for i, name := range paths {
		var err error
		switch paths[i], err = resolve(name, op.follows); {
		case err == nil:
			continue
		case s.landlock && errors.Is(err, unix.ENOENT) && r.sharesView(name):
			// By the time that the kernel looked, another thread might have made the folder, which Landlock keeps closed.
			l.finish(r, err)
		default:
			l.pass(r)
		}
		return
	}
	switch {
	case slices.ContainsFunc(paths, func(path string) bool { return s.mustRefuse(op, path) }):
		l.finish(r, unix.EACCES)
	case !s.landlock || op.do == nil,
		!all(paths, func(path string) bool { return s.allows(op, path) && !isOwnView(path) }),
		all(paths, func(path string) bool { return s.needsNothing(op, path) }):
		l.pass(r)
	default:
		go s.perform(l, r, op, paths) // opening a pipe may wait for another call
	}
}

func all(paths []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !holds(path) })
}

// resolve returns where a path leads, though its last name may be absent. It fails if its folder is.
func resolve(name string, follow bool) (string, error) {
	if follow {
		if target, err := locate(name); err == nil {
			return target, nil
		}
	}
	parent, last := path.Split(strings.TrimRight(name, "/"))
	if parent == "" || last == "." || last == ".." {
		return "", unix.EINVAL
	}
	folder, err := locate(parent)
	return join(folder, last), err
}

// locate has the kernel follow the links of a path that exists.
func locate(name string) (string, error) {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(fd) }()
	target, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)) // empty on failure
	if !path.IsAbs(target) {
		return "", unix.EINVAL // such as a pipe
	}
	return target, nil
}

// sharesView reports whether the part of a path that exists means the same to the caller as to the supervisor.
func (r *request) sharesView(name string) bool {
	for name != "/" {
		if _, err := os.Lstat(name); err == nil {
			break
		}
		name = path.Dir(name)
	}
	target, err := locate(name)
	return err == nil && !isOwnView(target) && r.sharesRoot()
}

// isOwnView reports whether a path means something else to each process.
func isOwnView(path string) bool {
	return rule.Within(path, "/proc") || rule.Within(path, "/dev") && !rule.Within(path, "/dev/shm")
}

// allows reports whether the rules do.
func (s *supervisor) allows(op operation, path string) bool {
	found := s.rules.For(path)
	switch op.effect {
	case reads:
		return !found.Access.Hides()
	case replaces:
		// A folder that a rule opens stays, or a link in its place would open something else the next time.
		return found.Access == rule.Writable && !s.rules.Protects(path) && (found.Path != path || !isFolder(path))
	default:
		return found.Access == rule.Writable
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// needsNothing reports whether the rules allow it, and Landlock does too.
func (s *supervisor) needsNothing(op operation, path string) bool {
	if op.effect == reads {
		return s.granted.cover(path, reading)
	}
	return s.granted.cover(path, writing) && s.allows(op, path)
}

// mustRefuse reports whether the rules forbid what the kernel would allow. What would fail
// anyway is left to fail with its own error, since `mkdir -p` and `rm -f` go by that.
func (s *supervisor) mustRefuse(op operation, path string) bool {
	if op.effect == reads || s.allows(op, path) {
		return false
	}
	_, absent := os.Lstat(path)
	needsFile := op.effect == alters || op.effect == replaces && len(op.paths) == 1
	switch {
	case op.effect == creates && absent == nil, needsFile && absent != nil:
		return false
	case s.landlock && op.effect != alters:
		return s.rules.For(path).Access == rule.Fixed
	}
	return true
}

// perform makes a call on paths that had no link in them when they were judged, and fails if they have one now.
func (s *supervisor) perform(l listener, r *request, op operation, paths []string) {
	umask, err := r.umask()
	if err != nil || !l.waits(r) {
		l.pass(r)
		return
	}
	at := make([]entry, len(paths))
	for i, name := range paths {
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
		folder, err := unix.Openat2(unix.AT_FDCWD, path.Dir(name), &how)
		if err != nil {
			l.pass(r)
			return
		}
		defer func() { _ = unix.Close(folder) }()
		at[i] = entry{folder, path.Base(name)}
		if op.effect == replaces {
			s.granted.forget(name)
		}
	}
	op.do(l, r, at, umask)
}
