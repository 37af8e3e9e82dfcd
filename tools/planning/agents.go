package planning

import (
	"context"
	"fmt"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/tools/project"
)

// requireAgents refuses a step that asks for an agent or a model which cannot be had, while its author can mend that.
func requireAgents(ctx context.Context, p *project.Project, r *timeline.Request) error {
	tried := map[timeline.Choice]bool{{}: true}
	for _, step := range r.OwnSteps() {
		if tried[step.Choice] {
			continue
		}
		tried[step.Choice] = true
		choice := step.Within(r.Choice())
		_, err := p.Agents().Choose(ctx, p.Settings(), choice.Provider, choice.Model)
		runnersMayHaveIt := p.Settings().Queue != "" && fault.Is(err, fault.ProviderUnavailable)
		if err != nil && !runnersMayHaveIt {
			return fmt.Errorf("for the step %s, %w", step.Key, err)
		}
	}
	return nil
}
