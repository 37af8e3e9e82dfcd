package background

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"gate/domain/text"
	"gate/store/home"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/project"
)

const (
	notifyTimeout = 30 * time.Second
	// maxNoticeAge keeps a server that starts after a long while from telling old news.
	maxNoticeAge = time.Hour
)

// A notice is what the notify program reads on its input.
type notice struct {
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Project string `json:"project"` // its path
	URL     string `json:"url"`
}

// noticeKinds are the events after which something waits for the human.
var noticeKinds = map[string]struct{ kind, title string }{
	"planning.proposed": {"proposed_plan", "A plan waits for your decision"},
	"planning.failed":   {"failed_draft", "A plan could not be drafted"},
	"permission.held":   {"held_permission", "An agent asks for permission"},
	"question.held":     {"held_question", "An agent has a question"},
	"step.review":       {"step_review", "A step waits for your review"},
	"step.failed":       {"failed_run", "A step has failed"},
	"plan.failing":      {"failing_plan", "A plan fails its final check"},
	"plan.ready":        {"ready_plan", "A plan has passed its final check"},

	"pull.check.failed": {"pull_request", "A check of a pull request has failed"},
	"pull.commented":    {"pull_request", "A pull request has a new comment"},
	"pull.commits":      {"pull_request", "Somebody has pushed to a plan's branch"},
	"pull.conflicts":    {"pull_request", "A pull request conflicts with its base"},
	"pull.closed":       {"pull_request", "A pull request was closed"},
	"pull.merged":       {"merged_plan", "A pull request is merged"},
}

// notify tells the human of each such event once. The last one told is kept in a file, for the next server.
func notify(ctx context.Context, host *project.Host, store *state.Store) error {
	settings, err := host.Home.Config()
	if err != nil {
		return err
	}
	unlock, err := proc.WaitLock(ctx, host.Home.Lock("notify"))
	if err != nil {
		return err
	}
	defer unlock()
	address, err := host.Launcher.PageURL(ctx)
	if err != nil {
		return err
	}
	stored, _ := os.ReadFile(host.Home.Notified()) // absent at first
	after, _ := strconv.ParseInt(string(stored), 10, 64)
	var notices []notice
	var last int64
	err = store.Read(ctx, func(tx *state.Tx) (err error) {
		if last, err = tx.LastEvent(); err == nil {
			notices, err = noticesAfter(tx, after, project.Page(address))
		}
		return err
	})
	if err != nil || last == after {
		return err
	}
	if err := atomic.WriteFile(host.Home.Notified(), strings.NewReader(fmt.Sprint(last))); err != nil {
		return err
	}
	go func() { // a slow program must not hold up the jobs
		for _, n := range notices {
			if err := n.send(ctx, settings.Notify); err != nil {
				slog.Warn("the human was not notified", "cause", err)
			}
		}
	}()
	return nil
}

func noticesAfter(tx *state.Tx, after int64, page project.Page) (notices []notice, err error) {
	projects, err := state.Projects.All(tx)
	if err != nil {
		return nil, err
	}
	for _, p := range projects {
		events, err := tx.EventsSince(p.ID, after, tx.Now.Add(-maxNoticeAge))
		if err != nil {
			return nil, err
		}
		for _, e := range events {
			known, wanted := noticeKinds[e.Type]
			if !wanted {
				continue
			}
			link, err := linkFor(tx, e, page)
			if err != nil {
				return nil, err
			}
			if link != "" {
				notices = append(notices, notice{known.kind, known.title, text.Line(e.Summary), p.Root, link})
			}
		}
	}
	return notices, nil
}

// linkFor returns where the human deals with an event, or "" for a failure that an agent has as its call's result.
func linkFor(tx *state.Tx, e state.Event, page project.Page) (string, error) {
	if e.Type == "permission.held" || e.Type == "question.held" {
		return page.Run(e.Subject), nil
	}
	if !strings.HasPrefix(e.Type, "step.") {
		return page.Plan(e.Subject), nil
	}
	step, err := state.Nodes.Get(tx, e.Subject) // a step that has run is never removed
	if err != nil {
		return "", err
	}
	r, err := state.Runs.Get(tx, step.RunID)
	if err != nil || e.Type == "step.failed" && r.AnswersCaller() {
		return "", err
	}
	return page.Run(r.ID), nil
}

// send runs the program of the settings. With none set it is the desktop's own, if there is one.
func (n notice) send(ctx context.Context, argv []string) error {
	if argv == nil {
		argv = n.onDesktop()
	}
	if len(argv) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	input, _ := json.Marshal(n) // strings always encode
	cmd := exec.CommandContext(ctx, home.Expand(argv[0]), argv[1:]...)
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	return cmd.Run()
}

// onDesktop passes the words as arguments, so that no script is made of them.
func (n notice) onDesktop() []string {
	title, body := "Gate: "+n.Title, n.Detail+"\n"+n.URL
	// Some desktops read a body as markup.
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(body)
	argv := []string{"notify-send", "--app-name=Gate", "--", title, escaped}
	if runtime.GOOS == "darwin" {
		const display = "display notification (item 2 of argv) with title (item 1 of argv)"
		argv = []string{"osascript", "-e", "on run argv", "-e", display, "-e", "end run", title, body}
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		return nil
	}
	return argv
}
