package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/proc"
	"gate/store/sandbox"
	"gate/store/scratch"
)

// A Command is one run of a check, or of setup.
type Command struct {
	Text    string // as it was written
	IsSetup bool
	Dir     string
	On      run.Subject
	// Again says that it is to settle an earlier result, and so should have the machine to itself.
	Again  bool
	Limits proc.Limits

	script   string         // if it is more than Text
	writable []string       // folders of Gate's that it must reach
	tree     *scratch.Space // in whose present tree it runs, if in any
	// isolation takes the place of the machine's sandbox, if it holds.
	isolation sandbox.Policy
	raw       func(line string)
}

// A Machine is what a command runs with.
type Machine struct {
	Env     []string
	Sandbox sandbox.Policy
	Mask    func(string) string // may be nil
	Show    func(line string)   // takes the output as it comes; may be nil
}

// Ended is how a command ended.
type Ended struct {
	proc.Exit
	Output run.Output
	// Crowded says that another check ran at the same time. It is for the host to set.
	Crowded bool
}

// Run runs the command to its end. Whatever it starts ends with it.
func (c Command) Run(ctx context.Context, m Machine) (*Ended, error) {
	ended := &Ended{}
	lines := &text.Lines{Take: func(line string) {
		if c.raw != nil {
			c.raw(line)
		}
		if m.Mask != nil {
			line = m.Mask(text.Plain(line))
		}
		if ended.Output.Add(line); m.Show != nil {
			m.Show(line)
		}
	}}
	shell := c.shell()
	cmd := exec.Command(shell[0], append(shell[1:], cmp.Or(c.script, c.Text))...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, lines, lines
	cmd.Env = slices.Concat(m.Env, withoutReplays(m.Env), []string{"PWD=" + c.Dir})
	failure := func() error { return nil }
	if c.tree != nil {
		c.relocate(cmd)
	}
	if c.isolation.Holds() {
		m.Sandbox = c.isolation.Within(m.Sandbox, c.tree.Disposable()...)
	}
	m.Sandbox.With(sandbox.Rules(sandbox.Writable, c.writable...)...).Wrap(cmd)
	if c.tree != nil {
		failure = c.tree.Wrap(cmd)
	}
	var err error
	ended.Exit, err = proc.Run(ctx, cmd, c.Limits)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err = cmp.Or(err, failure()); err != nil {
		return nil, fault.New(fault.SetupFailed,
			"could not run %s in %s (%w); see that both exist, and try again", shell[0], c.Dir, err)
	}
	lines.Flush()
	if errors.Is(ended.Stopped, proc.ErrTime) {
		lines.Take(fmt.Sprintf("[gate] Stopped after the time limit of %.0f seconds.", c.Limits.Time.Seconds()))
	} else if ended.Stopped != nil {
		lines.Take(fmt.Sprintf("[gate] Stopped when it held %d MiB of memory.", ended.Peak>>20))
	}
	return ended, nil
}

// shell is bash for setup where there is one, since instructions for setting up
// say `source`, which sh may lack. With that option its echo is that of sh.
func (c Command) shell() []string {
	// On Windows sh is bash, and bash may be WSL's.
	if _, err := exec.LookPath("bash"); c.IsSetup && err == nil && runtime.GOOS != "windows" {
		return []string{"bash", "-O", "xpg_echo", "-c"}
	}
	shell, _ := proc.Shell() // if there is none, starting it says so
	return []string{cmp.Or(shell, "sh"), "-c"}
}

// relocate leads the paths in a command's environment into its scratch tree.
func (c Command) relocate(cmd *exec.Cmd) {
	cmd.Dir = c.tree.Relocate(cmd.Dir)
	for i, entry := range cmd.Env {
		cmd.Env[i] = c.tree.Relocate(entry)
	}
	// Since version 11, pnpm installs before it runs a script if the folder or its manifest seems another.
	cmd.Env = append(cmd.Env, "pnpm_config_verify_deps_before_run=false")
}

// withoutReplays returns the variables that keep build tools from repeating an earlier
// pass, and from handing the work to a daemon, which sees other files than the command.
func withoutReplays(env []string) []string {
	gradle := ""
	for _, entry := range env {
		if options, is := strings.CutPrefix(entry, "GRADLE_OPTS="); is {
			gradle = options + " "
		}
	}
	return []string{
		"TURBO_FORCE=true", "TURBO_DAEMON=false", "NX_SKIP_NX_CACHE=true", "NX_DAEMON=false",
		"GRADLE_OPTS=" + gradle + "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false",
	}
}

// environments lists the folders outside the checkout that are as much part of it as its node_modules.
func environments() (folders []string) {
	for _, name := range []string{"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"} {
		folders = append(folders, os.Getenv(name))
	}
	if os.Getenv("CONDA_DEFAULT_ENV") != "base" { // which holds every other environment
		folders = append(folders, os.Getenv("CONDA_PREFIX"))
	}
	return folders
}
