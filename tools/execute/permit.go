package execute

import (
	"cmp"
	"context"
	"path/filepath"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/sandbox"
)

// maxQuestionBytes is the longest command that a human is asked to read.
const maxQuestionBytes = 20_000

// A holder settles a request for permission that needs a human, and gives the reason for a refusal.
type holder func(context.Context, agent.Permission) (agent.Verdict, string)

// permit answers the request of an agent that works in dir.
func (m Machine) permit(
	ctx context.Context, request agent.Permission, mode agent.Permissions, dir string, hold holder,
) bool {
	paths := make([]string, len(request.Paths))
	for i, path := range request.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		paths[i] = sandbox.Resolve(path)
	}
	request.Paths = paths
	verdict, reason := mode.Judge(request, sandbox.Resolve(dir))
	if verdict == agent.Hold {
		verdict, reason = hold(ctx, request)
	}
	if verdict != agent.Allow {
		m.Log.Note("Refused %q: %s.", m.Log.excerpt(cmp.Or(request.Command, request.Title)), reason)
	}
	return verdict == agent.Allow
}

// hold puts the request on the page, and waits until it is answered or expires.
func (x *execution) hold(ctx context.Context, request agent.Permission) (agent.Verdict, string) {
	// A tool that is no shell has only its input to say what it would do.
	command := cmp.Or(request.Command, request.Input, request.Detail)
	if len(command) > maxQuestionBytes {
		return agent.Refuse, "the command is too long to show"
	}
	question := run.Question{
		Title:   text.Head(x.Log.excerpt(request.Title), 500),
		Command: x.Log.Mask(command), Vague: request.Command == "" && request.Input == "",
	}
	x.Log.Note("Waiting for permission for %q.", cmp.Or(question.Command, question.Title))
	switch reply, err := x.coordinator.Ask(ctx, question); {
	case err != nil:
		return agent.Refuse, err.Error()
	case reply.Answer != run.Allowed:
		return agent.Refuse, "the request was " + string(reply.Answer)
	}
	x.Log.Note("Allowed %q on the page.", cmp.Or(question.Command, question.Title))
	return agent.Allow, ""
}
