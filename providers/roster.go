// Package providers finds the coding agents on this machine and holds sessions
// with them, over ACP where they speak it and headless otherwise.
package providers

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/providers/catalog"
	"gate/store/sandbox"
)

// A Roster is the agents that a user can choose from: the catalog's, and those of config.toml.
type Roster struct {
	cache    cache
	settings config.Config
	policy   *sandbox.Policy // nil confines nothing
	enter    func(*exec.Cmd) // may be nil

	patience   time.Duration // for each request of a handshake; a first start may unpack or migrate for long
	probeLimit time.Duration
}

// NewRoster returns the roster under the user's settings. Processes share what
// they learn about agents through cacheDir.
func NewRoster(cacheDir string, settings config.Config) *Roster {
	return &Roster{cache: cache(cacheDir), settings: settings, patience: time.Minute, probeLimit: 5 * time.Second}
}

// Choose settles the agent for a plan: the one that is named here or in the
// settings, or else the first that is ready. A model overrides the settings.
func (r *Roster) Choose(ctx context.Context, project config.Project, name, model string) (agent.Profile, error) {
	if name = cmp.Or(name, project.Provider, r.settings.Provider); name == "" {
		if name = r.preferred(ctx); name == "" {
			return agent.Profile{}, fault.New(fault.ProviderUnavailable,
				"no coding agent is installed; install one that provider_list names, or define one in config.toml")
		}
	}
	profile := r.settings.Profile(r.spelling(name), project)
	profile.Model = cmp.Or(model, profile.Model)
	l, err := r.launch(agent.Request{Profile: profile, Env: r.settings.Providers[profile.Name].Env}, profile.Permissions)
	if err != nil {
		return agent.Profile{}, err
	}
	if _, err := l.routes(); err != nil {
		return agent.Profile{}, err
	}
	if profile.Model != "" && l.entry.Models.Complete && len(profile.ACP) == 0 {
		if s := r.probe(ctx, profile.Name); s.ModelsComplete && !slices.Contains(s.Models, profile.Model) {
			return agent.Profile{}, fault.New(fault.ProviderUnsupported, "%s has no model %q%s; choose one that `%s %s` prints",
				profile.Name, profile.Model, text.Suggest(profile.Model, s.Models), l.entry.Program, strings.Join(l.entry.Models.List, " "))
		}
	}
	return profile, nil
}

// preferred returns the first agent that is ready, or else the most promising that is installed.
func (r *Roster) preferred(ctx context.Context) string {
	installed := slices.DeleteFunc(r.names(), func(name string) bool {
		_, err := r.trial(name)
		return fault.Is(err, fault.ProviderUnavailable)
	})
	if len(installed) == 0 {
		return ""
	}
	if len(installed) == 1 || r.probe(ctx, installed[0]).Availability == Ready {
		return installed[0]
	}
	statuses := r.probeAll(ctx, installed)
	for _, wanted := range []Availability{Ready, Unknown} {
		if i := slices.IndexFunc(statuses, func(s Status) bool { return s.Availability == wanted }); i >= 0 {
			return installed[i]
		}
	}
	return installed[0]
}

// names lists the catalog's agents and then the user's own.
func (r *Roster) names() []string {
	var names []string
	for _, entry := range catalog.All() {
		names = append(names, entry.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.settings.Providers)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// spelling returns the known name that differs from name at most in case.
func (r *Roster) spelling(name string) string {
	names := r.names()
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 && !slices.Contains(names, name) {
		return names[i]
	}
	return name
}

// entry returns what is known about the agent of a profile.
func (r *Roster) entry(profile agent.Profile) (catalog.Agent, error) {
	entry, known := catalog.Find(profile.Name)
	switch {
	case len(profile.ACP) > 0 && entry.ACP == nil:
		return catalog.Custom(profile.Name), nil
	case len(profile.ACP) > 0:
		// The user's command replaces the entry's, whose other precautions still apply.
		entry.ACP.Base, entry.ACP.Help, entry.Install = catalog.Options{}, nil, catalog.Custom(profile.Name).Install
	case !known:
		others := slices.DeleteFunc(r.names(), func(name string) bool { return name == profile.Name })
		return entry, fault.New(fault.ProviderUnavailable, "no agent is named %q%s; choose one from provider_list, or give it an acp command in config.toml",
			text.Head(profile.Name, 100), text.Suggest(profile.Name, others))
	}
	return entry, nil
}
