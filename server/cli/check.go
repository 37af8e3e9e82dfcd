package cli

import (
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/server"
	"gate/server/annotate"
	"gate/tools/everyday"
	"gate/tools/proof"
)

var checkFormats = []string{"text", "json", "github", "sarif"}

func (a *app) checkCommand() *cobra.Command {
	var (
		checkout proof.Checkout
		format   string
		fresh    bool
		review   reviewFlags
	)
	command := &cobra.Command{
		Use:   "check [flags] [-- COMMAND]",
		Short: "Run the project's checks, and ask whether their passing means anything",
		Long: "Run the project's checks on the working tree, or else a test command, " +
			"and then ask how it was before,\n" +
			"whether its tests were weakened, and whether any of them needs the change. " +
			"Each run is in a scratch tree,\n" +
			"which harms nothing. The exit code is 0 only if all pass with no doubt. One argument is a line for sh.",
		Example: "  gate check\n  gate check -- go test ./...\n  gate check --since origin/main --format github",
		RunE: func(command *cobra.Command, args []string) error {
			twoFormats := a.json && command.Flags().Changed("format") && format != "json"
			if twoFormats || !slices.Contains(checkFormats, format) {
				return fault.New(fault.InvalidArgument, "--format is %q; give one of %s, and leave out --json",
					text.Head(format, 40), strings.Join(checkFormats, ", "))
			}
			// A closed terminal or pipe would otherwise end Gate before it has cleaned up.
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			local, note, done := a.watchRuns(true)
			defer done()
			asked, err := a.review(review, note)
			if err != nil {
				return err
			}
			checkout.Dir, local.Fresh = a.host.Dir, fresh
			result, err := everyday.Check(ctx, checkout, args, local, asked)
			if done(); err != nil {
				return err
			}
			if err := a.showCheck(result, format); err != nil {
				return err
			}
			return result.Err()
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // the command's own flags are not ours
	flags.StringVar(&checkout.Since, "since", "",
		"judge all changes since the working tree forked from this `ref` (default HEAD)")
	flags.StringVar((*string)(&checkout.Expect), "expect", "",
		"change, if a test must fail without the change; or same")
	flags.StringArrayVar(&checkout.ChangesTests, "changes-tests", nil,
		"a path or `glob` of existing tests whose expectations may change")
	flags.StringVar(&format, "format", "text", "text, json, github (annotations for Actions) or sarif")
	flags.BoolVar(&fresh, "fresh", false, "run everything, even if these very files have passed")
	flags.BoolVar(&review.asked, "review", false, "once the checks pass, have an agent try to break the change")
	flags.StringVar(&review.Goal, "goal", "", "what the change was meant to do, as `text` for the reviewer")
	flags.BoolVar(&review.WriteTests, "write-tests", false, "put the reviewer's failing tests in the working tree")
	return command
}

func (a *app) showCheck(result everyday.Result, format string) error {
	switch format {
	case "sarif":
		a.json = true
		return show(a, annotate.SARIF(result, server.Version()), nil)
	case "github":
		a.printf("%s", annotate.GitHub(result))
	case "json":
		a.json = true
	}
	return show(a, result, a.printCheck)
}

func (a *app) printCheck(result everyday.Result) {
	switch failed := result.Failed(); {
	case len(failed) == 0:
		a.printf("%s: %s\n", result.Proof.Level, result.Proof.Level.Meaning())
	case len(failed) == 1 && result.Before != "":
		a.printf("failed: %s exited with %d, and %s before the change\n", failed[0], result.ExitCode, result.Before)
	default:
		a.printf("failed: %s\n", strings.Join(failed, ", "))
	}
	if tests := result.Proof.Tests.String(); tests != "" {
		a.printf("%s\n", tests)
	}
	if lines := result.Proof.Lines.String(); lines != "" {
		a.printf("%s\n", lines)
	}
	a.printUntested("  ", result.Proof.Untested)
	if result.Checks[0].Name != "" {
		a.printChecked(result.Checks)
	}
	notes := slices.Concat(result.Proof.Caveats(), result.Notes)
	if result.Reused {
		notes = append(notes, "nothing was run, since these very files have passed; --fresh runs it all")
	}
	for _, note := range notes {
		a.printf("note: %s\n", text.Line(note))
	}
	for _, problem := range result.Problems {
		if problem.Kind == everyday.Confirmed || problem.Kind == everyday.Objection {
			continue // it follows, with its test
		}
		label := "fails"
		if problem.IsDoubt() {
			label = "doubt"
		}
		a.printf("%s: %s\n", label, text.Line(problem.Message))
		if place := problem.Place(); place != "" && !strings.Contains(problem.Message, place) {
			a.printf("  at %s\n", text.Line(place))
		}
	}
	a.printReview(result)
}

const shownUntested = 10

func (a *app) printUntested(indent string, untested []run.Untested) {
	for _, lines := range untested[:min(len(untested), shownUntested)] {
		a.printf("%s%s\n", indent, text.Line(lines.String()))
	}
	if more := len(untested) - shownUntested; more > 0 {
		a.printf("%sand %d more; see --json\n", indent, more)
	}
}

// printChecked gives each of the project's checks a line.
func (a *app) printChecked(checks []everyday.Checked) {
	for _, c := range checks {
		state := "passed"
		switch {
		case c.CannotRun != "":
			state = "cannot run: " + c.CannotRun
		case c.Excused != "":
			state = "excused: " + c.Excused
		case !c.Passed:
			state = fmt.Sprint("failed, with exit code ", c.ExitCode)
		}
		a.printf("  %-12s %s\n", text.Line(c.Name), text.Line(state))
	}
}
