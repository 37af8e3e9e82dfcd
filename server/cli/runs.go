package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/server/doctor"
	"gate/store/state"
	"gate/tools/board"
	"gate/tools/jobs"
	"gate/tools/planning"
	"gate/tools/project"
)

const (
	statusPlans = 10
	statusSteps = 40
)

type statusReport struct {
	Project string              `json:"project"`
	Inbox   []board.Item        `json:"inbox"`
	Plans   []planning.Progress `json:"plans"`
	// Unconfined says why steps would have no sandbox.
	Unconfined string `json:"unconfined,omitempty"`
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show what waits for you, and how far each plan has come", Args: cobra.NoArgs,
		Example: "  gate status\n  gate status --json",
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			p, err := a.host.Open(ctx, "")
			if err != nil {
				return err
			}
			if err := jobs.Reconcile(ctx, p); err != nil {
				return err
			}
			plans, err := planning.Recent(ctx, p, statusPlans)
			if err != nil {
				return err
			}
			inbox, err := ask[board.InboxResult](ctx, a, "inbox_list", struct{}{})
			if err != nil {
				return err
			}
			return show(a, statusReport{p.Root, inbox.Items, plans, doctor.Unconfined(ctx, p)}, a.printStatus)
		},
	}
}

func (a *app) printStatus(report statusReport) {
	a.printf("%s\n\n", report.Project)
	if report.Unconfined != "" {
		a.printf("%s\n\n", text.Line(report.Unconfined))
	}
	if len(report.Inbox) == 0 {
		a.printf("Nothing waits for you.\n")
	}
	for _, item := range report.Inbox {
		a.printf("%-16s %s\n%-16s %s\n", item.Kind, text.Line(item.Title), "", item.ReviewURL)
		if item.Kind == board.PullRequest {
			a.printf("%-16s %s\n", "", text.Line(item.Detail))
		}
	}
	for _, plan := range report.Plans {
		count := fmt.Sprintf("%d of %d approved", plan.Approved, len(plan.Steps))
		if plan.Dropped > 0 {
			count += fmt.Sprintf(", %d dropped", plan.Dropped)
		}
		a.printf("\n%s (%s, %s)\n", text.Line(plan.Title), count, plan.Delivery.State)
		for _, step := range plan.Steps[:min(len(plan.Steps), statusSteps)] {
			a.printf("  %-10s %s: %s", step.Status, step.Key, text.Line(step.Title))
			if detail := cmp.Or(step.BlockedBy, step.RunID); detail != "" {
				a.printf(" (%s)", detail)
			}
			a.printf("\n")
			if proof, judged := plan.Proofs[step.ID]; judged {
				a.printf("  %-10s %s\n", "", proof.Summary())
				if step.Status == timeline.Review {
					a.printUntested(strings.Repeat(" ", 15), proof.Untested)
				}
				for _, doubt := range proof.Doubts {
					a.printf("  %-10s doubt: %s\n", "", doubt)
				}
			}
		}
		if more := len(plan.Steps) - statusSteps; more > 0 {
			a.printf("  and %d more steps, which --json lists\n", more)
		}
		if plan.Delivery.State != run.DeliveryWorking {
			a.printf("  %s\n", text.Line(plan.Delivery.Reason))
		}
		if lines := plan.Delivery.Lines.String(); lines != "" {
			a.printf("  In all, %s.\n", lines)
			a.printUntested("    ", plan.Delivery.Untested)
		}
		if plan.Delivery.State == run.DeliveryReady {
			a.printf("  To take it: %s\n", plan.Delivery.Take)
		}
	}
}

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	command := &cobra.Command{
		Use:   "logs [RUN | STEP | PLAN]",
		Short: "Print the transcript of a run",
		Long: "Print the transcript of a run, of a step's latest run (by its id or key), " +
			"or of a plan's drafting.\nWithout an argument, that of the latest run.",
		Example: "  gate logs -f\n  gate logs S2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			p, err := a.host.Open(ctx, "")
			if err != nil {
				return err
			}
			jobID, err := state.Get(ctx, p.State, func(tx *state.Tx) (string, error) {
				return findJob(tx, p.ID, append(args, "")[0])
			})
			if err != nil {
				return err
			}
			return a.printTranscript(ctx, p, jobID, follow)
		},
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the run ends")
	return command
}

func findJob(tx *state.Tx, projectID, name string) (string, error) {
	if request, err := state.Requests.In(tx, projectID, name); err == nil {
		return request.ID, nil
	}
	runs, err := state.Runs.Of(tx, projectID)
	if err != nil {
		return "", err
	}
	line, err := tx.Timeline(projectID)
	for i := len(runs) - 1; i >= 0 && err == nil; i-- {
		if r := runs[i]; name == "" || name == r.ID || name == r.StepID || name == line.Node(r.StepID).Key {
			return r.ID, nil
		}
	}
	return "", cmp.Or(err, fault.New(fault.NotFound,
		"there is no such run here; `gate status` lists the steps and their runs"))
}

func (a *app) printTranscript(ctx context.Context, p *project.Project, jobID string, follow bool) error {
	var offset int64
	printNew := func() {
		for {
			passage := jobs.ReadTranscript(p.Host.Home, jobID, offset, 1<<20)
			if passage.End == offset {
				return
			}
			a.printf("%s", passage.Text)
			offset = passage.End
		}
	}
	defer printNew()
	if !follow {
		return nil
	}
	const forever = int(365 * 24 * time.Hour / time.Second)
	return jobs.Await(ctx, p, forever, func(tx *state.Tx) (string, error) {
		printNew()
		if over, err := isOver(tx, jobID); over || err != nil {
			return "", err
		}
		return "the end of the run", nil
	})
}

// isOver reports whether a job has gone and, if it is that of a run, the run has ended.
func isOver(tx *state.Tx, jobID string) (bool, error) {
	if _, found, err := state.Jobs.Find(tx, jobID); found || err != nil {
		return false, err
	}
	r, found, err := state.Runs.Find(tx, jobID)
	return !found || r.Status.Ended(), err
}
