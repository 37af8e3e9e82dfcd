package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gate/store/home"
)

// Protecting returns the policy with the rules of its mode, for the data folder and a repository's checkouts and git
// folder.
func (p Policy) Protecting(data home.Dir, repository ...string) Policy {
	if !p.Holds() {
		return p
	}
	switch {
	case p.strict():
		p = p.With(Rules(Writable, caches()...)...).With(Rules(Hidden, credentials()...)...)
	case p.Tool == Landlock:
		// Builds start programs from these, which they could not from a folder that they had just made at home.
		caches()
	}
	// What is absent holds nothing to hide, and a browser that a test starts may make it.
	p = p.With(Rules(Hidden, slices.DeleteFunc(personal(), func(path string) bool {
		return !exists(home.Expand(path))
	})...)...)
	if p.Tool == Bubblewrap && os.Getuid() != 0 {
		// Root's files seem to be nobody's in a user namespace, and ssh refuses to start if it includes one.
		p = p.With(Rules(Hidden, "/etc/ssh/ssh_config.d")...)
	}
	// Gate itself, and the settings that its git obeys outside the sandbox.
	gate, _ := os.Executable() // unknown only if it is gone
	p = p.keeping(append(p.gitSettings(), gate)...)
	p = p.With(Rules(ReadOnly, repository...)...)
	// These may be links to somewhere else.
	own := []string{data.WorktreeDir(), data.ConfigFile(), data.StateFile(), data.TokenFile(), data.PageKey()}
	p = p.With(Rules(Sealed, append(own, string(data))...)...)
	p = p.keeping(slices.Concat(startUpFiles(), linkedFrom(startUpFiles()), programFolders())...)
	link := filepath.Join(Resolve(string(data)), "worktrees")
	if target := Resolve(link); target != link {
		p.Links = map[string]string{link: target}
	}
	return p
}

// keeping returns the policy with paths kept from being written, and the links that lead to them from being replaced.
// It opens nothing that is hidden.
func (p Policy) keeping(paths ...string) Policy {
	var rules []Rule
	for _, path := range paths {
		for _, r := range Rules(ReadOnly, path) {
			// Settings are switched off by naming /dev/null, which every program must be able to write.
			if !p.ruleFor(r.Path).Access.Hides() && r.Path != os.DevNull {
				rules = append(rules, r)
			}
		}
		path = home.Expand(path)
		if filepath.IsAbs(path) && isLink(path) && canWrite(filepath.Dir(path)) {
			rules = append(rules, Rule{Path: resolveFolder(path), Access: Fixed})
		}
	}
	return p.With(rules...)
}

// gitSettings lists the places of the user's git settings. Gate's own git obeys them, so for
// bubblewrap those that are absent are made: a mount is a firmer hold than the supervisor's.
func (p Policy) gitSettings() []string {
	folder, usual := home.Expand(configHome()+"/git"), home.Expand("~/.gitconfig")
	chosen := os.Getenv("GIT_CONFIG_GLOBAL")
	if p.Tool == Bubblewrap {
		// What the user cannot make, neither can a step.
		if filepath.IsAbs(folder) {
			_ = os.MkdirAll(folder, 0o700)
		}
		// Git would write to an empty ~/.gitconfig in place of the file that the user keeps.
		if !exists(filepath.Join(folder, "config")) {
			makeEmpty(usual)
		}
		makeEmpty(chosen)
	}
	return []string{folder, usual, chosen}
}

// makeEmpty makes a file at an absolute path, if it can and there is none.
func makeEmpty(path string) {
	if !filepath.IsAbs(path) {
		return
	}
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
}

func configHome() string { return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config") }
func dataHome() string   { return cmp.Or(os.Getenv("XDG_DATA_HOME"), "~/.local/share") }

// CargoHome is where cargo keeps its settings and downloads.
func CargoHome() string { return cmp.Or(os.Getenv("CARGO_HOME"), "~/.cargo") }

func pnpmStore() string {
	usual := dataHome() + "/pnpm"
	if runtime.GOOS == "darwin" && os.Getenv("XDG_DATA_HOME") == "" {
		usual = "~/Library/pnpm"
	}
	return cmp.Or(os.Getenv("PNPM_HOME"), usual) + "/store"
}

// caches lists the folders in which builds keep what they download and compile. Only what
// exists can be opened, so those of an installed program are made if they are absent.
func caches() (folders []string) {
	goPath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), "~/go"), string(os.PathListSeparator))
	gradle := cmp.Or(os.Getenv("GRADLE_USER_HOME"), "~/.gradle")
	general, _ := os.UserCacheDir() // with no home there is none
	for program, paths := range map[string][]string{
		"sh":     {general},
		"go":     {goPath + "/pkg", os.Getenv("GOMODCACHE"), os.Getenv("GOCACHE")},
		"npm":    {cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"), "~/.npm")},
		"pnpm":   {pnpmStore()},
		"yarn":   {"~/.yarn/berry"},
		"bun":    {"~/.bun/install/cache"},
		"pip":    {os.Getenv("PIP_CACHE_DIR")},
		"uv":     {os.Getenv("UV_CACHE_DIR")},
		"cargo":  {CargoHome() + "/registry", CargoHome() + "/git", os.Getenv("CARGO_TARGET_DIR")},
		"mvn":    {"~/.m2/repository"},
		"java":   {gradle + "/caches", gradle + "/wrapper", gradle + "/daemon", gradle + "/native", gradle + "/.tmp"},
		"dotnet": {cmp.Or(os.Getenv("NUGET_PACKAGES"), "~/.nuget/packages")},
	} {
		_, absent := exec.LookPath(program)
		for _, path := range paths {
			path = home.Expand(path)
			if absent == nil && filepath.IsAbs(path) {
				_ = os.MkdirAll(path, 0o700) // the build then says what it cannot write
			}
			folders = append(folders, path)
		}
	}
	slices.Sort(folders)
	// Cargo's locks on its cache lie beside its programs, which stay read-only.
	return append(folders, CargoHome()+"/.package-cache", CargoHome()+"/.package-cache-mutate")
}
