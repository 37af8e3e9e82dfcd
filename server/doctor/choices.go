package doctor

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/providers"
	"gate/providers/catalog"
	"gate/server/install"
	"gate/store/git"
	"gate/store/home"
	"gate/tools/project"
)

// checkSettings finds what parses, and yet has no effect or fails only at the first run.
func checkSettings(ctx context.Context, host *project.Host) []Finding {
	settings, err := host.Home.Config()
	if err != nil {
		return failure(err)
	}
	if findings := append(unknownProviders(settings), idleProjects(ctx, settings)...); len(findings) > 0 {
		return findings
	}
	if _, err := os.Stat(host.Home.ConfigFile()); err != nil {
		return only(finding(OK, "the defaults, since there is no %s", host.Home.ConfigFile()))
	}
	return only(finding(OK, "%s", host.Home.ConfigFile()))
}

func unknownProviders(settings config.Config) (findings []Finding) {
	var known []string
	for _, entry := range catalog.All() {
		known = append(known, entry.Name)
	}
	names := slices.Sorted(maps.Keys(settings.Providers))
	for _, name := range names {
		if len(settings.Providers[name].ACP) > 0 {
			known = append(known, name)
		} else if !slices.Contains(known, name) {
			findings = append(findings, finding(Broken, "[providers.%s] is not built in%s and has no acp command", name, text.Suggest(name, known)).
				fix("correct its name, or give it one"))
		}
	}
	for _, name := range chosenProviders(settings) {
		if !containsFold(known, name) && !containsFold(names, name) {
			findings = append(findings, finding(Broken, "provider %q is no agent%s", name, text.Suggest(name, known)).
				fix("name one that `gate call provider_list` prints"))
		}
	}
	return findings
}

// chosenProviders lists the agents that the settings give steps to here. One that a project with a queue has need only be on its runners.
func chosenProviders(settings config.Config) []string {
	var names, elsewhere []string
	for _, p := range settings.Projects {
		own := append(settings.FallbackOf(p), cmp.Or(p.Provider, settings.Provider), settings.NamedReviewer(p))
		if p.Queue == "" {
			names = append(names, own...)
		} else {
			elsewhere = append(elsewhere, own...)
		}
	}
	var anywhere config.Project
	for _, name := range append(settings.FallbackOf(anywhere), settings.Provider, settings.NamedReviewer(anywhere)) {
		if !slices.Contains(elsewhere, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func idleProjects(ctx context.Context, settings config.Config) (findings []Finding) {
	taken := map[string]string{} // a main worktree → the table that names it
	for _, name := range slices.Sorted(maps.Keys(settings.Projects)) {
		if config.IsURL(name) {
			continue // a runner's
		}
		repo, err := git.Discover(ctx, home.Expand(name))
		switch root := repo.Root(); {
		case fault.Is(err, fault.NotARepository):
			findings = append(findings, finding(Warning, "[projects.%q] matches no repository", name).
				fix("correct the path, or remove the table"))
		case err != nil: // the checks of git and of the index report it
		case !home.SameFile(root, home.Expand(name)):
			findings = append(findings, finding(Warning, "[projects.%q] matches nothing, since it is not the top of a main worktree", name).
				fix("write %q", root))
		case taken[root] != "":
			findings = append(findings, finding(Broken, "[projects.%q] and [projects.%q] are one repository, so either may apply", taken[root], name).
				fix("merge them"))
		default:
			taken[root] = name
		}
	}
	return findings
}

func checkClients(_ context.Context, host *project.Host) (findings []Finding) {
	clients, err := install.Choose(nil)
	if err != nil {
		return failure(err)
	} else if len(clients) == 0 {
		return only(finding(Warning, "no MCP client is installed").fix("install one, and run `gate install`"))
	}
	for _, c := range clients {
		findings = append(findings, checkClient(c, host.Home))
	}
	return findings
}

func checkClient(c install.Client, data home.Dir) Finding {
	entry, err := c.Registered()
	if err != nil {
		return fromFault(Warning, err)
	} else if entry == nil {
		return finding(Warning, "%s does not have Gate", c.Name).fix("run `gate install %s`", c.Name)
	}
	self, _ := os.Executable()
	program, err := exec.LookPath(entry.Program)
	switch {
	case err != nil:
		return finding(Broken, "%s starts %s, which is missing or cannot be run", c.Name, entry.Program).
			fix("run `gate install %s`", c.Name)
	case entry.Disabled:
		return finding(Warning, "%s has Gate switched off", c.Name).fix("set its entry's enabled to true")
	case !install.SameProgram(program, self):
		return finding(Warning, "%s starts %s, which is another copy of Gate", c.Name, program).
			fix("run `gate install %s` with the one that you mean", c.Name)
	case entry.Home != "" && !home.SameFile(string(entry.Home), string(data)):
		return finding(Warning, "%s keeps its data in %s, and this command in %s", c.Name, entry.Home, data).
			fix("set %s to the one that you mean, and run `gate install %s`", home.Variable, c.Name)
	case entry.Home == "" && home.Moved():
		return finding(Warning, "%s may not find the data folder, which your environment has moved", c.Name).
			fix("run `gate install %s`", c.Name)
	}
	return finding(OK, "%s starts this Gate", c.Name)
}

func checkAgents(ctx context.Context, host *project.Host) (findings []Finding) {
	settings, err := host.Home.Config()
	if err != nil {
		return failure(err)
	}
	roster := providers.NewRoster(host.Home.CacheDir(), settings)
	for _, s := range roster.List(ctx) {
		chosen := containsFold(chosenProviders(settings), s.Name)
		_, configured := settings.Providers[s.Name]
		entry, _ := catalog.Find(s.Name)
		if configured && s.Availability != providers.Unreachable {
			// A probe leaves out the model and the effort.
			if _, err := roster.Choose(ctx, config.Project{}, s.Name, ""); err != nil {
				findings = append(findings, failure(err)...)
				continue
			}
		}
		if _, absent := exec.LookPath(entry.Program); chosen || configured || absent == nil || s.Transport != "" {
			findings = append(findings, agentFinding(s, chosen))
		}
	}
	if len(findings) == 0 {
		return only(finding(Warning, "no agent is installed, so steps can only be claimed by your client").
			fix("install one that `gate call provider_list` names"))
	}
	return findings
}

func agentFinding(s providers.Status, chosen bool) Finding {
	switch {
	case s.Availability == providers.Unknown:
		return finding(Warning, "%s is installed, but %s", s.Name, s.Reason).
			fix("start it yourself to see that it is signed in")
	case s.Availability == providers.Unreachable && chosen:
		return Finding{Status: Broken, Detail: s.Reason, Fix: s.Fix}
	case s.Availability == providers.Unreachable:
		return Finding{Status: Warning, Detail: s.Reason, Fix: s.Fix}
	case s.Warning != "":
		return finding(Warning, "%s", s.Warning).fix("unset it if you mean to use a subscription")
	}
	return finding(OK, "%s is ready (%s)", s.Name, s.Transport)
}
