package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/agent"
	"gate/domain/fault"
)

// Isolation returns a policy for code that may do anything, such as code with a seeded fault. It writes nowhere, not
// even to a build cache, and reaches no server of this machine or another. If none can be had here, lack says why.
func Isolation(ctx context.Context) (p Policy, lack string) {
	p, _, err := Choose(ctx, agent.SandboxStrict)
	if err != nil {
		problem := fault.From(err).Problem
		_, cause, _ := strings.Cut(problem, "since ")
		return Policy{}, cmp.Or(cause, problem)
	}
	p.Offline, p.Isolated = true, true
	return p, ""
}

// Within returns an isolating policy that also hides what another does, and lets some folders be written.
func (p Policy) Within(outer Policy, writable ...string) Policy {
	for _, r := range outer.Rules {
		if r.Access == Writable || r.Access == Fixed {
			r.Access = ReadOnly
		}
		if r.Access.Hides() || outer.Rules.For(filepath.Dir(r.Path)).Access.Hides() {
			p.Rules = append(slices.Clip(p.Rules), r)
		}
	}
	p.Links = outer.Links
	p = p.With(Rules(Writable, writable...)...)
	// A socket can be connected to on a file system that is read-only.
	for _, r := range Rules(Hidden, Sockets(writable...)...) {
		inPrivateFolder := p.ruleFor(r.Path).Path == "" && strings.HasPrefix(r.Path, sharedTemp+"/") &&
			!slices.ContainsFunc(programsInTemp(os.Args[0]), func(shown Rule) bool { return topOf(r.Path, sharedTemp) == shown.Path })
		if !inPrivateFolder && !p.ruleFor(r.Path).Access.Hides() {
			p = p.With(r)
		}
	}
	return p
}

// Sockets lists those on which servers may listen. One that was bound by a relative path is looked for in some folders.
func Sockets(folders ...string) (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix") // proc_net(5): seven fields, and then the path by which it was bound
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 8 {
			continue
		}
		if path := strings.Join(fields[7:], " "); filepath.IsAbs(path) {
			sockets = append(sockets, path)
		} else {
			for _, folder := range folders {
				sockets = append(sockets, filepath.Join(folder, path))
			}
		}
	}
	// The table lacks those of other network namespaces, such as a database's in a container.
	for _, pattern := range []string{"/run/*", "/run/*/*", "/run/user/*/*"} {
		found, _ := filepath.Glob(pattern) // the pattern is valid
		sockets = append(sockets, found...)
	}
	slices.Sort(sockets)
	return slices.DeleteFunc(slices.Compact(sockets), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})
}
