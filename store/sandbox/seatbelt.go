package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltProgram is part of macOS. One found on the PATH might be a step's.
const seatbeltProgram = "/usr/bin/sandbox-exec"

// seatbeltCommand returns what goes before the command. Apple documents no profile language:
// this one uses the forms that the profiles of Anthropic's sandbox-runtime and of Codex do.
//
// It allows by default, since Chromium, PostgreSQL and Go's TLS need services that no list foresees. A later
// rule overrides an earlier one. Paths are parameters, so that none needs quoting.
func (p Policy) seatbeltCommand() []string {
	var parameters []string
	// A setuid program does not start in a sandbox, and agents list processes.
	profile := []string{"(version 1)", "(allow default)", `(allow process-exec (literal "/bin/ps") (with no-sandbox))`}
	add := func(action, filter, path string) {
		name := fmt.Sprint("P", len(parameters)/2)
		parameters = append(parameters, "-D", name+"="+path)
		profile = append(profile, fmt.Sprintf("(%s (%s (param %q)))", action, filter, name))
	}
	if p.Isolated {
		p.Rules = slices.Concat(Rules(ReadOnly, "/"), Rules(Writable, "/dev"), p.Rules)
	} else if p.strict() {
		p.Rules = slices.Concat(Rules(ReadOnly, "/"), Rules(Writable, "/dev", sharedTemp, os.TempDir()), p.Rules)
	}
	rules := p.effective()
	above := map[string]bool{}
	for _, r := range rules {
		switch {
		case r.Access == Writable:
			add("allow file-read* file-write*", "subpath", r.Path)
			// A link in the folder's place would open something else the next time.
			if info, err := os.Lstat(r.Path); err == nil && info.IsDir() {
				add("deny file-write-unlink", "literal", r.Path)
			}
		case r.Access.Hides():
			add("deny file-read* file-write*", "subpath", r.Path)
		default:
			add("deny file-write*", "subpath", r.Path)
			add("allow file-read*", "subpath", r.Path)
		}
		if r.Access == Hidden && p.strict() { // such as ssh-agent's socket
			add("deny network-outbound", "subpath", r.Path)
		}
		for dir := filepath.Dir(r.Path); dir != "/"; dir = filepath.Dir(dir) {
			above[dir] = above[dir] || !r.Access.Hides()
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(above)) {
		switch access := rules.For(dir).Access; {
		case access.Hides() && above[dir]: // programs look at each folder on the way to their own
			add("allow file-read*", "literal", dir)
		case access == Writable && rules.Protects(dir): // renamed, it would take what is protected out of its rule
			add("deny file-write-unlink", "literal", dir)
		}
	}
	if p.Isolated {
		profile = append(profile, "(deny network*)", "(deny signal)", "(allow signal (target same-sandbox))")
	} else if p.Offline {
		profile = append(profile,
			`(deny network-outbound (remote ip "*:*"))`, `(allow network-outbound (remote ip "localhost:*"))`)
	}
	return slices.Concat([]string{p.Program, "-p", strings.Join(profile, "\n")}, parameters, []string{"--"})
}
