package checks

import (
	"maps"
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

// task returns the effect of a call to a program that runs recipes by their names.
func (f *finder) task(dir, name string, args []string) (effect, bool) {
	if hasAny(args, notRunning) && among(name, "make just tox nox mvn mvnw gradle gradlew") {
		return effect{}, true
	}
	switch name {
	case "make", "gmake":
		dir, args = inFolder(dir, args, "-C --directory")
		file, args := option(args, "-f --file")
		return f.run(dir, f.book(dir, f.rules, append(strings.Fields(file), makefiles...)...), targets(args)...), true
	case "just":
		return f.run(dir, f.book(dir, f.rules, justfiles...), targets(args)[0]), true
	case "npm", "pnpm", "yarn", "bun":
		return f.packageManager(dir, name, args)
	case "run-s", "run-p", "npm-run-all", "concurrently":
		return f.matching(dir, operands(args)), true
	case "composer":
		names := slices.DeleteFunc(operands(args), func(word string) bool { return among(word, "run run-script") })
		b := f.book(dir, f.packageScripts, "composer.json")
		if len(names) == 0 || b[names[0]].needs == nil {
			return effect{}, false
		}
		return f.run(dir, b, names[0]), true
	case "tox":
		return f.tox(dir, args), true
	case "nox":
		sessions, _ := option(args, "-s -e --session --sessions")
		session, _, _ := strings.Cut(sessions, "-3") // tests-3.12 is tests
		return f.run(dir, f.book(dir, f.noxSessions, "noxfile.py"), strings.Split(session, ",")...), true
	case "mvn", "mvnw":
		return goals(dir, "mvn", args, "-pl --projects -P -f -s -T"), true
	case "gradle", "gradlew":
		return goals(dir, "gradle", args, "-x --exclude-task -p --tests"), true
	case "rake", "task", "turbo", "nx", "lerna", "mage", "invoke", "poe":
		return byNames(dir, name, operands(args)), true
	}
	return effect{}, false
}

// option takes an option with its value out of some arguments.
func option(args []string, names string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		name, joined, isJoined := strings.Cut(args[i], "=")
		switch {
		case among(name, names) && isJoined:
			value = joined
		case among(name, names) && i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

func inFolder(dir string, args []string, names string) (string, []string) {
	folder, rest := option(args, names)
	return path.Join(dir, folder), rest
}

// targets returns the recipes that make is asked for. The default is "".
func targets(args []string) []string {
	names := slices.DeleteFunc(operands(args), func(word string) bool {
		return strings.Trim(word, "0123456789") == "" || word[0] == '$'
	})
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

// run returns the effect of some recipes. One that the book lacks may do anything that its name says.
func (f *finder) run(dir string, b book, names ...string) (e effect) {
	for _, name := range names {
		r, known := b[name]
		if !known {
			e.add(stranger([]string{name}))
			continue
		}
		e.add(f.follow(toolIn(dir, name)+strings.Join(r.lines, "\n"), func() effect {
			body := effect{unknown: r.opaque}
			for _, need := range r.needs {
				if _, known := b[need]; known {
					body.add(f.run(dir, b, need))
				}
			}
			for _, line := range r.lines {
				body.add(f.script(dir, line))
			}
			return called(dir, name, body)
		}))
	}
	return e
}

func (f *finder) packageManager(dir, name string, args []string) (effect, bool) {
	dir, args = inFolder(dir, args, "--prefix -C --dir --cwd")
	filter, args := option(args, "--filter -F --workspace")
	words := operands(args)
	if len(words) > 0 && among(words[0], "run run-script") {
		words = words[1:]
	} else if len(words) > 0 && name == "npm" && !among(words[0], "test exec") {
		return effect{}, false
	}
	if len(words) == 0 || among(words[0], "install add ci") && !slices.Contains(args, "run") {
		return effect{}, false
	}
	if filter != "" || hasAny(args, "-r --recursive --workspaces workspaces workspace") {
		return f.inWorkspaces(dir, words), true
	}
	b := f.book(dir, f.packageScripts, "package.json")
	if _, known := b[words[0]]; !known {
		return f.launched(dir, name, args)
	}
	e := f.run(dir, b, words[0])
	e.unsafe = e.unsafe || hasAny(args, endlessOptions)
	e.rewrites = e.rewrites || hasAny(args, "--fix --write")
	return e, true
}

// inWorkspaces returns the effect of a script in all the packages below a folder that have it.
func (f *finder) inWorkspaces(dir string, words []string) (e effect) {
	const maxPackages = 40
	packages := 0
	for _, file := range f.tree.Paths {
		folder := path.Dir(file)
		if path.Base(file) != "package.json" || folder == dir || dir != "." && !strings.HasPrefix(file, dir+"/") {
			continue
		}
		if packages++; packages > maxPackages {
			break
		}
		b := f.book(folder, f.packageScripts, "package.json")
		if i := slices.IndexFunc(words, func(word string) bool { return b[word].needs != nil }); i >= 0 {
			e.add(f.run(folder, b, words[i]))
		}
	}
	e.add(stranger(words))
	return e
}

// matching returns the effect of the scripts that patterns such as "lint:*" and "npm:test" name, or else of commands.
func (f *finder) matching(dir string, patterns []string) (e effect) {
	b := f.book(dir, f.packageScripts, "package.json")
	for _, glob := range patterns {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(name string) bool {
			matches, _ := path.Match(strings.TrimPrefix(strings.TrimPrefix(glob, "npm:"), "pnpm:"), name)
			return !matches
		})
		if e.add(f.run(dir, b, names...)); len(names) == 0 {
			e.add(f.script(dir, glob))
		}
	}
	return e
}

// tox runs the base environment for any name that has no commands of its own.
func (f *finder) tox(dir string, args []string) (e effect) {
	b := f.book(dir, f.toxEnvironments, toxFiles...)
	list, _ := option(args, "-e -f")
	if list == "" && len(b) > 1 {
		return effect{unknown: true} // which of them run is for plugins and variables to say
	}
	for name := range strings.SplitSeq(list, ",") {
		if _, known := b[name]; known {
			e.add(f.run(dir, b, name))
			continue
		}
		// The base environment has the commands of every factor, as in "py-mypy", so a name says more than they do.
		body := f.run(dir, b, "py")
		if byName(name).kinds != 0 {
			body = effect{unknown: true, unsafe: body.unsafe}
		}
		e.add(called(dir, name, body))
	}
	return e
}

var (
	toxCall    = text.Pattern(`\btox( run| r)?( |$)`)
	toxVersion = text.Pattern(
		`(-e[ =])["']?(?:py(?:py)?[\d.]+t?|\d\.\d+t?|\$\{?\w+\}?|\$\(.*\))?((?:-[a-z]\w*)*)["']?( |$)`)
	toxSelected = text.Pattern(` -[efm][ =\w]`)
	toxPackage  = text.Pattern(` --installpkg \S+| --skip-pkg-install`)
)

// forThisPython has tox use the Python that is here.
// CI names each version in turn, and installs the package beforehand.
func forThisPython(command string) string {
	calls := toxCall().FindAllStringIndex(command, -1)
	if calls == nil {
		return command
	}
	end := calls[len(calls)-1][1]
	call, args := strings.TrimSpace(command[:end]), toxPackage().ReplaceAllString(" "+command[end:], "")
	if !toxSelected().MatchString(args) {
		args = " -e py" + args
	}
	if !strings.Contains(args, "-e py ") {
		args = toxVersion().ReplaceAllString(args, "-e py$2$3")
	}
	return strings.TrimSpace(call + args)
}

// goals returns the effect of Maven's phases or Gradle's tasks, whose plugins cannot be read.
func goals(dir, tool string, args []string, valued string) (e effect) {
	skipsTests := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-DskipTests") || strings.HasPrefix(arg, "-Dmaven.test.skip")
	})
	skipped, _ := option(args, "-x --exclude-task")
	_, args = option(args, valued)
	for _, goal := range operands(args) {
		own, last := byName(goal), goal[strings.LastIndex(goal, ":")+1:]
		switch plugin := says(goal, "spotless ktlint detekt pmd spotbugs checkstyle ktfmt api fmt formatter"); {
		case plugin && says(last, "apply format dump"):
			own.rewrites = true
		case plugin:
			own.kinds = lint
		case among(last, "test check build verify package") && !skipsTests && !among(skipped, "test check"):
			own.kinds, goal = tests, "test"
		case among(last, "build verify package"):
			own.kinds = builds
		case last == "install": // into the user's own repository of packages
			own.unsafe = true
		case says(goal, "connected"): // to a device
			own.kinds = 0
		}
		if own.kinds != 0 {
			own.tools = []string{toolIn(dir, tool+" "+goal)}
		}
		e.add(own)
	}
	return e
}

// byNames returns the effect of tasks of which only the names are known.
func byNames(dir, tool string, names []string) (e effect) {
	if tool == "rake" && len(names) == 0 {
		names = []string{"test"} // its default, by custom
	}
	for _, name := range names {
		body, known := checker(dir, []string{name})
		body.unknown = !known
		e.add(called(dir, name, body))
	}
	return e
}
