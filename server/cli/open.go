package cli

import (
	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"gate/domain/fault"
	"gate/server/page"
)

func (a *app) openCommand() *cobra.Command {
	var printOnly bool
	command := &cobra.Command{
		Use:     "open",
		Short:   "Pair your browser and open the inbox",
		Long:    "Pair your browser and open the inbox. Only a paired browser can accept a plan or approve a step,\nso this command works only at a terminal. The link works once, for ten minutes.",
		Example: "  gate open\n  gate open --print    over SSH: forward the port, and open the link yourself",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !a.humanAtTerminal() {
				return fault.New(fault.Forbidden, "a browser is paired only from a terminal, so that no agent can do it; run `gate open` in one yourself")
			}
			link, err := page.PairingLink(command.Context(), a.host)
			if err != nil {
				return err
			}
			if printOnly {
				a.printf("%s\n", link)
				return nil
			}
			a.printf("Opening the inbox. If no browser appears, open this link once:\n  %s\n", link)
			browser.Stdout, browser.Stderr = nil, nil
			_ = browser.OpenURL(link) // the link is on the screen
			return nil
		},
	}
	command.Flags().BoolVar(&printOnly, "print", false, "only print the one-time link")
	return command
}

// humanAtTerminal reports whether a pairing link may be printed.
func (a *app) humanAtTerminal() bool { return a.host.InRun == "" && isTerminal(a.stdout) }
