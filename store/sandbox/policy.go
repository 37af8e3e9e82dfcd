// Package sandbox confines the processes of a step. One [Policy] says what they may reach,
// and one small file translates it for each tool: bubblewrap or Landlock on Linux, and Seatbelt on macOS.
package sandbox

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/store/home"
	"gate/store/sandbox/rule"
)

// A Rule gives the access to a path and all that is under it.
type Rule = rule.Rule

// The kinds of access, as [rule.Access] describes them.
const (
	Writable = rule.Writable
	ReadOnly = rule.ReadOnly
	Fixed    = rule.Fixed
	Hidden   = rule.Hidden
	Sealed   = rule.Sealed
)

// Rules returns a rule for each path.
func Rules(access rule.Access, paths ...string) (rules []Rule) {
	for _, path := range paths {
		path = home.Expand(path)
		if filepath.IsAbs(path) {
			rules = append(rules, Rule{Path: Resolve(path), Access: access})
		}
	}
	return rules
}

// A Policy is what a process may reach. The zero Policy confines nothing.
type Policy struct {
	Mode    agent.Sandbox `json:"mode"`
	Tool    Tool          `json:"tool"`
	Program string        `json:"program"` // the tool's, if it has one
	// AllUsers does without a user namespace, in which there would be no other user to become or to give a file to.
	// Only root can.
	AllUsers bool `json:"allUsers,omitempty"`
	// Where no rule covers it, a path is writable under guard and read-only under strict.
	Rules rule.List `json:"rules"`
	// Links are those in a hidden folder that must still lead where they do.
	Links map[string]string `json:"links,omitempty"`
	// Offline leaves a process the loopback, and no other network. Under bubblewrap that loopback is its own.
	Offline bool `json:"offline,omitempty"`
	// Isolated takes from strict what Seatbelt would leave it: the machine's loopback, sockets and temporary folders.
	Isolated bool `json:"isolated,omitempty"`
}

// Holds reports whether the policy confines anything.
func (p Policy) Holds() bool { return p.Tool != "" }

func (p Policy) strict() bool { return p.Mode == agent.SandboxStrict }

// With returns the policy with further rules.
func (p Policy) With(rules ...Rule) Policy {
	p.Rules = slices.Concat(p.Rules, rules)
	return p
}

// Allowing returns the policy as the user's settings widen it.
func (p Policy) Allowing(allow config.Allow) Policy {
	for _, r := range slices.Concat(Rules(ReadOnly, allow.Read...), Rules(Writable, allow.Write...)) {
		if now := p.ruleFor(r.Path).Access; now != Sealed && (now != Writable || r.Access == Writable) {
			p = p.With(r)
		}
	}
	return p
}

// Closed returns the policy with nothing writable but devices and what a rule opens.
// That takes few mounts and no supervisor, so a process starts in it much sooner.
func (p Policy) Closed() Policy {
	if !p.strict() {
		p.Rules = slices.Concat(rule.List{{Path: "/", Access: ReadOnly}, {Path: "/dev", Access: Writable}}, p.Rules)
	}
	return p
}

// Narrowed is Closed, but for the build caches and these folders.
// It also hides the logins with which a pull request is merged.
func (p Policy) Narrowed(folders ...string) Policy {
	open := slices.DeleteFunc(Rules(Writable, slices.Concat(caches(), folders)...), func(r Rule) bool {
		return p.ruleFor(r.Path).Access != Writable
	})
	p.Rules = slices.Concat(open, p.Rules, Rules(Hidden, forgeLogins()...))
	return p.Closed()
}

// ruleFor returns the rule that counts for a path. That of the mode itself has no Path.
func (p Policy) ruleFor(path string) Rule {
	found := p.Rules.For(path)
	if found.Path == "" && p.strict() {
		found.Access = ReadOnly
	}
	return found
}

// effective returns one rule for each path, a folder before what is in it.
func (p Policy) effective() rule.List {
	rules := slices.Clone(p.Rules)
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return strings.Compare(a.Path, b.Path) })
	rules = slices.CompactFunc(rules, func(a, b Rule) bool { return a.Path == b.Path })
	// A link that has appeared since the rule was made may be a step's, and would open what it leads to.
	return slices.DeleteFunc(rules, func(r Rule) bool {
		return r.Access != Fixed && exists(r.Path) && Resolve(r.Path) != r.Path
	})
}

// Wrap makes a command that has yet to start run under the policy. It changes only
// Path, Args and Env. The command's own arguments stay at the end of Args.
func (p Policy) Wrap(cmd *exec.Cmd) {
	if !p.Holds() || cmd.Err != nil {
		return
	}
	// Chromium does not start if it cannot keep crash reports, which it would in the user's profile.
	setDefault(cmd, "BREAKPAD_DUMP_LOCATION", filepath.Join(p.temp(), "gate-crashes-"+userID()))
	withoutGradleDaemon(cmd)
	var prefix []string
	switch p.Tool {
	case Bubblewrap:
		prefix, cmd.Err = p.bubblewrapCommand(cmd)
	case Landlock:
		prefix, cmd.Err = p.landlockCommand(cmd)
	case Seatbelt:
		prefix = p.seatbeltCommand()
	default:
		cmd.Err = errUnknownTool
	}
	if cmd.Err == nil {
		cmd.Path, cmd.Args = prefix[0], slices.Concat(prefix, []string{cmd.Path}, cmd.Args[1:])
	}
}

// setDefault gives a command a variable that it lacks.
func setDefault(cmd *exec.Cmd, name, value string) {
	cmd.Env = cmd.Environ()
	if !slices.ContainsFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
}

// withoutGradleDaemon keeps Gradle from handing a build to any idle daemon, even one in another sandbox, or in none.
func withoutGradleDaemon(cmd *exec.Cmd) {
	const name = "GRADLE_OPTS="
	setting := name
	for _, entry := range cmd.Environ() {
		if strings.HasPrefix(entry, name) {
			setting = entry + " "
		}
	}
	cmd.Env = append(cmd.Environ(), setting+"-Dorg.gradle.daemon=false")
}

// temp returns the folder for a confined process's temporary files.
func (p Policy) temp() string {
	if p.Tool == Bubblewrap && p.strict() {
		return sharedTemp
	}
	return os.TempDir()
}

const sharedTemp = "/tmp"

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
