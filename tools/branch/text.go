package branch

import (
	"cmp"
	"context"
	"os"

	"gate/domain/prompt"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/secret"
)

const maxTemplateBytes = 16 << 10

// RequestText returns the title and the body of a pull request for the branch.
func (s *Status) RequestText(ctx context.Context, summary run.Summary) pull.Text {
	masker := secret.NewMasker(os.Environ())
	return pull.Text{
		Title: masker.Mask(s.subject()),
		Body:  masker.Mask(prompt.PullRequest(summary, s.template(ctx, summary.From))),
	}
}

// subject is the title of the whole work, in the form of the project's commits, since a squash makes it one.
func (s *Status) subject() string {
	var key string
	if len(s.Steps) > 0 {
		key = s.Steps[0].Key
	}
	form := cmp.Or(s.p.Settings().CommitMessage, s.Record.CommitMessage)
	return prompt.Subject(form, prompt.Title(&s.Plan, s.Steps, len(s.dropped) > 0), key)
}

// template returns the repository's template for a request as a commit has it, or "".
func (s *Status) template(ctx context.Context, commit string) string {
	if commit == "" {
		return ""
	}
	files, _ := s.p.Repo.Under(ctx, commit, prompt.TemplateFolders...) // a commit that is gone has none
	path := prompt.TemplateAmong(files)
	if path == "" {
		return ""
	}
	return string(s.p.Repo.ReadFile(ctx, commit, path, maxTemplateBytes))
}
