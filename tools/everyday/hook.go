package everyday

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/home"
	"gate/store/sandbox"
	"gate/tools/proof"
	"gate/tools/worktree"
)

const (
	// maxBlocks is how often in a row an agent is sent back, however it changes the files.
	maxBlocks = 3
	// maxReasonBytes keeps below the 10,000 characters that Claude Code shows its model of a hook's output.
	maxReasonBytes = 8000
)

// A Hook is a call from an agent's client.
type Hook struct {
	Data    home.Dir
	Dir     string // in which the agent works
	Session string // the client's id for it
}

// An Answer is what a hook has to say. With no reason, the agent may stop.
type Answer struct {
	Reason  string // for the agent to go on
	Message string // for the human
}

// A call is a hook at work in a checkout.
type call struct {
	*session
	data   home.Dir
	repo   git.Repo
	known  *known
	status git.Changes
	now    files
	masker func() secret.Masker
}

// Start notes how the files are, so that only what changes from here on is judged. A session that is resumed goes on.
func (h Hook) Start(ctx context.Context) (Answer, error) {
	return h.answer(ctx, func(c *call) (Answer, error) {
		if !c.Began.IsZero() {
			return Answer{}, c.touch()
		}
		return Answer{}, c.begin(c.repo.Dir, c.now, c.masker)
	})
}

// Stop judges what has changed since the session began. It sends the agent back once for one state of the files.
func (h Hook) Stop(ctx context.Context) (Answer, error) {
	return h.answer(ctx, func(c *call) (Answer, error) {
		// If its start went unseen, all that is uncommitted may be the agent's.
		if c.Began.IsZero() {
			if err := c.begin(c.repo.Dir, files{Head: c.now.Head}, c.masker); err != nil {
				return Answer{}, err
			}
		}
		state := digest(c.now.id(), fmt.Sprint(c.known.Checks, c.known.settings.Checks))
		var answer Answer
		var err error
		switch {
		case state == c.Judged && c.Blocks == 0:
			return Answer{}, c.touch()
		case state == c.Judged:
			answer = c.letStop(c.Unresolved)
		case c.now.id() == c.Start.id():
			c.Sent = nil
			answer = c.letStop("")
		default:
			answer, err = c.judge(ctx)
		}
		if errors.Is(err, context.Canceled) {
			return Answer{}, err
		}
		// What broke, such as a check that took too long, is not tried again on the same files.
		if c.Judged = state; err != nil {
			c.Sent = nil
			answer = c.letStop("")
		}
		// An agent is sent back only once that is on record.
		if err := errors.Join(err, c.save()); err != nil {
			return Answer{}, err
		}
		return answer, nil
	})
}

// answer does nothing outside a repository, in a step's worktree, or where nobody has asked for checks.
func (h Hook) answer(ctx context.Context, f func(*call) (Answer, error)) (_ Answer, err error) {
	c := &call{data: h.Data}
	c.repo, err = git.Discover(ctx, h.Dir)
	if fault.Is(err, fault.NotARepository) {
		return Answer{}, nil
	} else if err != nil || filepath.Dir(c.repo.Dir) == sandbox.Resolve(h.Data.WorktreeDir()) {
		return Answer{}, err
	}
	if c.known, err = readKnown(h.Data, c.repo); err != nil {
		return Answer{}, err
	}
	if _, noFile := os.Lstat(filepath.Join(c.repo.Dir, checks.File)); noFile != nil && c.known.isEmpty() {
		return Answer{}, nil
	}
	if c.session, err = openSession(ctx, h.Data.Session(digest(c.repo.Dir, h.Session))); err != nil {
		return Answer{}, err
	}
	defer c.unlock()
	c.status, err = c.repo.Checkout(ctx)
	if fault.Is(err, fault.NoCommit) {
		return Answer{}, nil
	} else if err != nil {
		return Answer{}, err
	}
	if c.now, err = filesOf(ctx, c.repo, c.status); err != nil {
		return Answer{}, err
	}
	c.masker = sync.OnceValue(func() secret.Masker {
		return secret.NewMasker(os.Environ(), worktree.SecretFiles(c.repo.Dir, nil)...)
	})
	return f(c)
}

func (c *call) judge(ctx context.Context) (Answer, error) {
	change, err := c.change(ctx, c.repo, c.status)
	if err != nil {
		return Answer{}, err
	}
	list, err := c.known.checksAt(ctx, change.Base)
	if err != nil {
		return Answer{}, err
	}
	var notes []string
	if !c.known.hasSeen(list) {
		list = c.known.Checks
		notes = append(notes,
			"This project has checks that you have not seen, so they were not run. `gate init` shows them.")
	}
	list = slices.DeleteFunc(slices.Clone(list), func(check checks.Check) bool { return check.When == checks.Final })
	var result Result
	if len(list) > 0 {
		local := proof.Local{Data: c.data, Mask: func(s string) string { return c.masker().Mask(s) }}
		if result, err = judgeProject(ctx, change, list, local, nil); err != nil {
			return Answer{}, err
		}
	}
	for _, checked := range result.Checks {
		if checked.CannotRun != "" {
			notes = append(notes, fmt.Sprintf("The check %s cannot run here: %s", checked.Name, checked.CannotRun))
		}
	}
	answer := c.decide(result.Problems, change)
	for _, note := range append(notes, result.Notes...) {
		if !slices.Contains(c.Told, digest(note)) {
			c.Told = append(c.Told, digest(note))
			answer.Message = strings.TrimSpace(answer.Message + "\nGate: " + text.Line(note))
		}
	}
	return answer, nil
}

// decide leaves a doubt that the human has been told of to the human, who may well want that test changed.
func (c *call) decide(problems []Problem, change proof.Change) Answer {
	problems = slices.DeleteFunc(problems, func(p Problem) bool {
		return p.IsDoubt() && slices.Contains(c.Told, digest(p.Message))
	})
	c.Sent = nil
	if len(problems) == 0 {
		return c.letStop("")
	}
	var messages []string
	for _, p := range problems {
		messages = append(messages, text.Head(text.Line(p.Message), 300))
		if p.IsDoubt() {
			c.Sent = append(c.Sent, digest(p.Message))
		}
	}
	command := "gate check"
	if change.Base != change.Status.Head {
		command += " --since " + change.Base[:12]
	}
	list := "\n- " + strings.Join(messages[:min(len(messages), 5)], "\n- ")
	unresolved := fmt.Sprintf("Gate: the agent has stopped with this unresolved.%s\n`%s` shows it all.", list, command)
	if c.Blocks == maxBlocks {
		return c.letStop(unresolved)
	}
	c.Blocks, c.Unresolved = c.Blocks+1, unresolved
	return Answer{Reason: reasonFor(problems)}
}

// letStop ends a round of sending back, and leaves the human with a message.
func (s *session) letStop(message string) Answer {
	s.Blocks, s.Unresolved, s.Sent, s.Told = 0, "", nil, append(s.Told, s.Sent...)
	return Answer{Message: message}
}

func reasonFor(problems []Problem) string {
	var b strings.Builder
	b.WriteString("Gate ran this project's checks on what has changed in this session, and the work is not done.\n")
	room := maxReasonBytes / 2 / len(problems) // so that the output of one test hides no other's name
	for i, p := range problems {
		if b.Len() > maxReasonBytes-1500 {
			fmt.Fprintf(&b, "\nThere are %d more.\n", len(problems)-i)
			break
		}
		label := "Fails"
		if p.IsDoubt() {
			label = "In doubt"
		}
		fmt.Fprintf(&b, "\n%s: %s\n", label, text.Head(text.Line(p.Message), 1200))
		if place := p.Place(); place != "" && !strings.Contains(p.Message, place) {
			fmt.Fprintf(&b, "  at %s\n", text.Line(place))
		}
		if detail := strings.TrimSpace(p.Detail); detail != "" && (room >= 200 || i < 5) {
			fmt.Fprintln(&b, text.Indent(text.Tail(detail, max(room, 400))))
		}
	}
	b.WriteString("\nMend the code, and do not skip, remove or loosen a test or a check. " +
		"If the user asked for this, or you cannot mend it, change nothing more, " +
		"and tell the user what is left and why.")
	return b.String()
}
