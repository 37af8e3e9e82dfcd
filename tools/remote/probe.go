package remote

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/providers"
	"gate/store/git"
	"gate/store/home"
)

// A Readiness says whether a project's steps would find a runner.
type Readiness struct {
	Able     []string // the names of the runners that could take them
	Refusals []error  // of the queue's other runners
	Obstacle error    // why no step can run now
}

// Probe asks the remote and the queue of a project that has one.
func Probe(
	ctx context.Context, data home.Dir, settings config.Config, project config.Project, repo git.Repo, version string,
) (s Readiness) {
	provider := cmp.Or(project.Provider, settings.Provider)
	if provider == "" {
		preferred, err := providers.NewRoster(data.CacheDir(), settings).Choose(ctx, project, "", "")
		if provider = preferred.Name; err != nil {
			return Readiness{
				Obstacle: fault.New(fault.ProviderUnavailable,
					"no agent is chosen for the runners; name theirs as provider in config.toml"),
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	url, err := repo.RemoteURL(ctx, cmp.Or(project.Remote, config.DefaultRemote))
	if err == nil {
		err = Refs{Repo: repo, URL: url}.Reach(ctx)
	}
	if err != nil {
		return Readiness{Obstacle: err}
	}
	client, err := NewClient(settings.Temporal, slog.DiscardHandler)
	if err != nil {
		return Readiness{Obstacle: err}
	}
	defer client.Close()
	runners, err := client.Runners(ctx, project.Queue)
	if err != nil {
		return Readiness{Obstacle: err}
	}
	need := NewNeed(version, config.Repository(url), provider, settings.NamedReviewer(project))
	for _, r := range runners {
		if err := r.Refuses(need); err != nil {
			s.Refusals = append(s.Refusals, err)
		} else {
			s.Able = append(s.Able, r.Name)
		}
	}
	s.Able, s.Obstacle = slices.Compact(s.Able), need.Unmet(project.Queue, runners)
	return s
}
