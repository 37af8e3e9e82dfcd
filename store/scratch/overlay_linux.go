package scratch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"gate/store/disk"
	"gate/store/sandbox"
	"gate/store/sandbox/rule"
)

// An overlay shows each folder through the kernel's overlayfs, in a mount namespace of the command's own.
// Gate mounts it itself: bubblewrap can only since 0.11, keeps what is written in memory, and may be absent.
// The options are in the kernel's Documentation/filesystems/overlayfs.rst.
type overlay struct {
	Folders []string
	Dir     string // holds what is written
	// InUserNamespace is for whoever may not mount. It takes Linux 5.11.
	InUserNamespace bool
	Edits           []Edit // that have yet to be made
}

// The files in an overlay's Dir, beside a numbered one for each folder.
const (
	orderFile   = "order.json"
	failureFile = "failure"
)

// This leads to the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// tryOverlay returns nil if the folders cannot be shown that way.
func tryOverlay(folders, linked []string, dir string) method {
	folders = outermost(slices.Concat(folders, slices.DeleteFunc(slices.Clone(linked), isSomebodyElses)))
	// An overlay would hide what is mounted inside, such as a container's volume for node_modules.
	inside, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
		holds := func(folder string) bool { return m.Mountpoint != folder && rule.Within(m.Mountpoint, folder) }
		return !slices.ContainsFunc(folders, holds), false
	})
	if err != nil || len(inside) > 0 {
		return nil
	}
	o := &overlay{Folders: folders, Dir: dir, InUserNamespace: os.Geteuid() != 0}
	if o.works() {
		return o
	}
	// In most containers even root needs a user namespace.
	o.InUserNamespace = !o.InUserNamespace
	if o.InUserNamespace && o.works() {
		return o
	}
	return nil
}

func (o *overlay) works() bool {
	if o.reset(nil) != nil {
		return false
	}
	if o.InUserNamespace {
		// Without these attributes it mounts, and then fails to remove a folder. A tmpfs has them since Linux 6.6.
		if unix.Setxattr(o.Dir, "user.gate", nil, 0) != nil || slices.ContainsFunc(o.Folders, isSomebodyElses) {
			return false
		}
	}
	probe := &exec.Cmd{Dir: "/"}
	failure := o.wrap(probe)
	return probe.Run() == nil && failure() == nil
}

// A user namespace maps one user and one group, and cannot copy up the files of others.
func isSomebodyElses(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) != nil || int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid()
}

func (o *overlay) reset(edits []Edit) error {
	o.Edits = edits
	if err := disk.RemoveAll(o.Dir); err != nil {
		return err
	}
	return os.Mkdir(o.Dir, 0o700)
}

func (o *overlay) refresh()                    {}
func (o *overlay) relocate(text string) string { return text }
func (o *overlay) open() []string              { return nil }
func (o *overlay) disposable() []string        { return o.Folders }
func (o *overlay) close() error                { return nil }

func (o *overlay) upper(i int) string { return filepath.Join(o.Dir, strconv.Itoa(i)) }

func (o *overlay) written() (string, []string) {
	return o.upper(0), regularFiles(o.upper(0), func(string, fs.DirEntry) bool { return true })
}

func (o *overlay) wrap(cmd *exec.Cmd) (failure func() error) {
	order, err := json.Marshal(o)
	if err == nil {
		err = os.WriteFile(filepath.Join(o.Dir, orderFile), order, 0o600)
	}
	if cmd.Err == nil {
		cmd.Err = err
	}
	o.Edits = nil
	command := []string{mountName, o.Dir, cmd.Dir}
	if cmd.Path != "" {
		command = append(append(command, cmd.Path), cmd.Args...)
	}
	cmd.Path, _ = executable()
	cmd.Args, cmd.Dir = command, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	if attr := cmd.SysProcAttr; o.InUserNamespace {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		// The overlay acts with the rights of whoever mounted it.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	}
	return func() error {
		if said, err := os.ReadFile(filepath.Join(o.Dir, failureFile)); err == nil {
			return errors.New(string(bytes.TrimSpace(said)))
		}
		return nil
	}
}

// mountAndExec is the helper, in its new namespace. Its arguments are a folder to start in and, but for a probe,
// a program with its own. It never returns.
func mountAndExec(dir string, args []string) {
	err := enter(dir, args[0])
	if err == nil && len(args) == 1 {
		os.Exit(0)
	}
	if err == nil {
		// Rights belong to a thread, and initialisers stay on one.
		err = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
	}
	if err == nil {
		err = fmt.Errorf("start %s: %w", args[1], syscall.Exec(args[1], args[2:], os.Environ()))
	}
	_ = os.WriteFile(filepath.Join(dir, failureFile), []byte(err.Error()), 0o600)
	os.Exit(125)
}

func enter(dir, start string) error {
	var o overlay
	order, err := os.ReadFile(filepath.Join(dir, orderFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(order, &o); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keep mounts to this namespace: %w", err)
	}
	sockets := openSockets(o.Folders)
	for i, folder := range o.Folders {
		if err := o.mount(folder, o.upper(i)); err != nil {
			return fmt.Errorf("mount an overlay on %s: %w", folder, err)
		}
	}
	for path, fd := range sockets {
		_ = unix.Mount(fmt.Sprint("/proc/self/fd/", fd), path, "", unix.MS_BIND, "") // else the command says that it cannot connect
	}
	if err := apply(o.Edits, o.Folders, o.relocate); err != nil {
		return err
	}
	// The base may lack the folder in which the command starts.
	return errors.Join(os.MkdirAll(start, 0o777), os.Chdir(start))
}

// openSockets finds those in the folders, such as a database's. Through an overlay they lead to no server.
func openSockets(folders []string) map[string]int {
	sockets := map[string]int{}
	for _, path := range sandbox.Sockets(folders[0]) {
		if slices.ContainsFunc(folders, func(folder string) bool { return rule.Within(path, folder) }) {
			sockets[path], _ = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		}
	}
	return sockets
}

func (o *overlay) mount(folder, upper string) error {
	var stat unix.Stat_t
	if err := unix.Stat(folder, &stat); err != nil {
		return err
	}
	// A volatile mount spares a sync of the whole disk at its end, and its work folder cannot be used again.
	work, err := os.MkdirTemp(o.Dir, "work")
	if err != nil {
		return err
	}
	// The top of the overlay has the mode and the owner of the upper folder.
	err = errors.Join(os.MkdirAll(upper, 0o700), os.Chown(upper, int(stat.Uid), int(stat.Gid)), unix.Chmod(upper, stat.Mode&0o7777))
	if err != nil {
		return err
	}
	options := "volatile,redirect_dir=on"
	if o.InUserNamespace {
		options = "volatile,userxattr"
	}
	for option, path := range map[string]string{"lowerdir": folder, "upperdir": upper, "workdir": work} {
		// By descriptor, since a path may hold the commas and colons that divide options.
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		options += fmt.Sprintf(",%s=/proc/self/fd/%d", option, fd)
	}
	return unix.Mount("overlay", folder, "overlay", 0, options)
}
