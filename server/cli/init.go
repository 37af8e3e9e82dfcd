package cli

import (
	"bufio"
	"context"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/tools/everyday"
)

func (a *app) initCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Find this project's checks, and write them into " + checks.File,
		Long: "Find the project's checks in its CI workflows, manifests and recipes, show them, try them, and write\n" +
			checks.File + ". If there is such a file, only show its checks. " +
			"Hooks run no command that you have not seen here.",
		Example: "  gate init\n  gate init --yes",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.host.InRun != "" {
				return fault.New(fault.Forbidden,
					"only the user may run `gate init`, and not an agent that Gate runs; use `gate check`")
			}
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			local, _, done := a.watchRuns(false)
			setup, err := everyday.PrepareInit(ctx, a.host.Dir, local)
			if err == nil {
				err = a.confirmChecks(ctx, setup, yes)
			}
			if err == nil {
				err = setup.Accept(ctx, local)
			}
			if done(); err != nil {
				return err
			}
			return show(a, setup, a.printInit)
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before the commands are run or recorded")
	return command
}

// confirmChecks shows each command whole, and asks unless the answer is given.
func (a *app) confirmChecks(ctx context.Context, setup *everyday.Init, yes bool) error {
	heading, question := checks.File+" has these checks:", "Let your agents' hooks run them?"
	if setup.Found {
		heading = "Gate has found these checks:"
		question = "Try them, write " + checks.File + ", and let your agents' hooks run them?"
	}
	lines := []string{heading}
	for _, c := range setup.Checks {
		line := fmt.Sprintf("  %-12s %s",
			text.Line(c.Name), strings.ReplaceAll(c.Command, "\n", "\n"+strings.Repeat(" ", 15)))
		if setup.Found {
			line += "    # from " + text.Line(c.Source)
		}
		lines = append(lines, line)
	}
	if setup.Setup != "" {
		lines = append(lines, "A plan's worktrees are first set up with: "+setup.Setup)
	}
	screen := a.stdout
	if a.json {
		screen = a.stderr
	}
	if fmt.Fprintln(screen, text.Visible(strings.Join(lines, "\n"))); yes {
		return nil
	}
	fmt.Fprint(a.stderr, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return nil
		}
		return fault.New(fault.InvalidArgument, "nothing was run or written; answer y, or pass --yes")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *app) printInit(setup *everyday.Init) {
	if setup.Written {
		a.printf("\nOn HEAD:\n")
		a.printChecked(setup.Tried)
		if slices.ContainsFunc(setup.Tried, func(c everyday.Checked) bool { return !c.Passed && c.CannotRun == "" }) {
			a.printf("What fails there is not held against a change. Only what is new counts.\n")
		}
		a.printf("\nWrote %s: edit it as you like, and commit it.", checks.File)
	}
	a.printf("\nNow `gate check` judges a change, and after `gate install --hooks` so does each stop of your agent.\n")
}
