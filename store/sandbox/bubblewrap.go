package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gate/store/home"
	"gate/store/sandbox/rule"
	"gate/store/sandbox/supervisor"
)

// bubblewrapCommand returns what goes before the command. A mount covers neither
// a link nor what is absent, so a supervisor keeps those from being changed or made.
func (p Policy) bubblewrapCommand(cmd *exec.Cmd) ([]string, error) {
	if p.strict() {
		p.Rules = slices.Concat(programsInTemp(cmd.Path), p.Rules)
	}
	if p.misleadsPnpm(cmd) {
		// The first is for pnpm 10 and before.
		setDefault(cmd, "npm_config_store_dir", home.Expand(pnpmStore()))
		setDefault(cmd, "pnpm_config_store_dir", home.Expand(pnpmStore()))
	}
	var mounted, watched rule.List
	for _, r := range p.effective() {
		switch around := p.ruleFor(filepath.Dir(r.Path)); {
		// Each mount takes time, and no file can be renamed across one.
		case r.Access.Hides() && around.Access.Hides(), r.Access == around.Access && (around.Path != "" || !p.strict()):
		case r.Access == Fixed && around.Access == ReadOnly:
		case exists(r.Path) && !isLink(r.Path):
			mounted = append(mounted, r)
		case (r.Access == ReadOnly || r.Access == Fixed) && around.Access == Writable:
			watched = append(watched, Rule{Path: r.Path, Access: Fixed})
		}
	}
	if len(watched) == 0 {
		return p.bubblewrapOptions(mounted), nil
	}
	// Inside bubblewrap, it is spared the hundred calls with which that makes its mounts.
	watcher, err := supervisor.Command(supervisor.Watch, watched)
	return append(p.bubblewrapOptions(mounted), watcher...), err
}

// bubblewrapOptions returns bubblewrap's own command line, as in bwrap(1).
//
// Guard has no PID namespace, so process ids mean what they do outside. What keeps /proc/PID/root
// of other processes shut is the user namespace, or without one the capabilities that root has lost.
func (p Policy) bubblewrapOptions(rules rule.List) []string {
	args := []string{p.Program, "--die-with-parent"}
	// Root keeps its power over files, and loses that over mounts. An agent's own bubblewrap needs SETFCAP.
	kept := []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "SETFCAP"}
	if p.AllUsers {
		kept = append(kept, "SETUID", "SETGID", "FSETID", "KILL", "NET_BIND_SERVICE", "AUDIT_WRITE")
	} else {
		args = append(args, "--unshare-user")
	}
	if os.Getuid() == 0 {
		args = append(args, "--cap-drop", "ALL")
		for _, capability := range kept {
			args = append(args, "--cap-add", "CAP_"+capability)
		}
	}
	bind := "--dev-bind"
	if p.ruleFor("/").Access == ReadOnly {
		bind = "--ro-bind"
	}
	args = append(args, bind, "/", "/")
	for _, folder := range p.pins(rules) {
		args = append(args, bind, folder, folder)
	}
	if p.strict() {
		args = append(args, "--unshare-pid", "--unshare-ipc", "--dev", "/dev", "--proc", "/proc")
		args = append(args, "--tmpfs", sharedTemp, "--setenv", "TMPDIR", sharedTemp)
	}
	if p.Isolated {
		args = append(args, "--as-pid-1") // or its CPU time would count for no process of Gate's
	}
	if p.Offline {
		args = append(args, "--unshare-net")
	}
	var closing []string // a hidden folder is closed once what shows in it has its place
	for _, r := range rules {
		info, err := os.Stat(r.Path)
		switch {
		case r.Access == Writable:
			args = append(args, "--dev-bind", r.Path, r.Path)
		case !r.Access.Hides():
			args = append(args, "--ro-bind", r.Path, r.Path)
		case err == nil && info.IsDir():
			args, closing = append(args, "--tmpfs", r.Path), append(closing, "--remount-ro", r.Path)
		default:
			args = append(args, "--ro-bind", os.DevNull, r.Path) // which allows no devices, so opening it fails
		}
	}
	for _, link := range slices.Sorted(maps.Keys(p.Links)) {
		args = append(args, "--symlink", p.Links[link], link)
	}
	return slices.Concat(args, closing, []string{"--"})
}

// misleadsPnpm reports whether pnpm would take a mount for another disk, and start an empty store
// in the worktree. It does that for a project that is not at the mount's top.
func (p Policy) misleadsPnpm(cmd *exec.Cmd) bool {
	if cmd.Dir == "" || cmd.Dir == "/" {
		return false
	}
	return slices.ContainsFunc([]string{"", "*/", "*/*/"}, func(folders string) bool {
		locks, _ := fs.Glob(os.DirFS(cmd.Dir), folders+"pnpm-lock.yaml") // the pattern is valid
		return len(locks) > 0 && (folders != "" || p.ruleFor(Resolve(cmd.Dir)).Path != Resolve(cmd.Dir))
	})
}

// pins lists the folders to mount on themselves, so that none above a protected path can be renamed
// and replaced. The topmost come last and cover the others, across which no file could be moved or linked.
func (p Policy) pins(rules rule.List) []string {
	var inner, top []string
	for _, r := range rules {
		for dir := filepath.Dir(r.Path); r.Access != Writable && dir != "/"; dir = filepath.Dir(dir) {
			parent := filepath.Dir(dir)
			if p.ruleFor(parent).Access == Writable && rules.For(dir).Path != dir && canChange(parent) {
				top = append(top, topOf(dir, "/"))
				if parent != "/" {
					inner = append(inner, dir)
				}
			}
		}
	}
	slices.Sort(inner)
	slices.Sort(top)
	return append(slices.Compact(inner), slices.Compact(top)...)
}

// topOf returns the entry of folder that holds path.
func topOf(path, folder string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(path[len(folder):], "/"), "/")
	return filepath.Join(folder, name)
}

// programsInTemp keeps in sight what a private /tmp would hide of the user's programs and home.
func programsInTemp(program string) (rules []Rule) {
	gate, _ := os.Executable() // if it is unknown, no agent is told to start it
	for _, path := range append(filepath.SplitList(os.Getenv("PATH")), program, gate, os.Getenv("HOME")) {
		path = filepath.Clean(path)
		if rule.Within(path, sharedTemp) && path != sharedTemp {
			rules = append(rules, Rule{Path: topOf(path, sharedTemp), Access: ReadOnly})
		}
	}
	return rules
}
