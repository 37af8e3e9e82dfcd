// Package cli is Gate's command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/server"
	"gate/server/background"
	"gate/store/home"
	"gate/tools/project"
)

// Exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// An app is what the commands share.
type app struct {
	host           *project.Host
	stdin          io.Reader
	stdout, stderr *os.File
	json           bool
	channel        string // to the run whose agent started this process
}

// Main runs the command that args name, and returns the exit code.
func Main(args []string) int {
	spareSmallHeaps()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.root()
	root.SetArgs(args)
	understood := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		understood = true
		// A package's build runs these where there may be no home folder.
		if slices.Contains([]string{"version", "help", "completion"}, strings.Fields(command.CommandPath())[1]) {
			return nil
		}
		return a.locate()
	}
	command, err := root.ExecuteContextC(ctx)
	if a.host != nil {
		err = errors.Join(err, a.host.Close())
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !understood:
		fmt.Fprintf(a.stderr, "%s: %s; see `%s --help`\n",
			fault.InvalidArgument, text.Line(err.Error()), command.CommandPath())
		if command.Name() == hookName {
			return exitFailed // to most clients, a hook's 2 means that the agent must keep working
		}
		return exitUsage
	}
	fmt.Fprintln(a.stderr, text.Visible(fault.From(err).Error()))
	return exitFailed
}

func (a *app) locate() error {
	dir, err := os.Getwd()
	if err != nil {
		dir = string(os.PathSeparator) // the folder is gone, but calls can still name their project
	}
	data, err := home.Locate()
	a.channel = cmp.Or(a.channel, os.Getenv(agent.ChannelVariable))
	a.host = &project.Host{
		Home: data, Dir: dir, InRun: os.Getenv(agent.RunVariable),
		Version: server.Version(), Launcher: background.Launcher{Home: data},
	}
	return err
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gate",
		Short: "An exact memory of your repository for coding agents, and plans that prove their work",
		Long: "Gate gives coding agents an exact memory of your repository, grounds their plans in it, and runs\n" +
			"the steps that you accept. Its data and config.toml are in $GATE_HOME, or in your data directory.\n\n" +
			"Exit codes: 0 done, 1 failed, 2 a wrong command line, 130 interrupted.",
		Example: `  gate install      register Gate with your coding agents
  gate init         find this project's checks
  gate check        judge your uncommitted changes by them
  gate index        connect this repository and build its memory
  gate open         review what waits for you, in a browser
  gate doctor       check the set-up`,
		Version:       server.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	root.SetVersionTemplate("gate {{.Version}}\n")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Every day",
		a.initCommand(),
		a.checkCommand(),
		a.hookCommand(),
	)
	group("Serve",
		a.mcpCommand(),
		a.serveCommand(),
		a.callCommand(),
		a.tokenCommand(),
	)
	group("Plans and runs",
		a.openCommand(),
		a.statusCommand(),
		a.logsCommand(),
		a.runnerCommand(),
	)
	group("Memory",
		a.indexCommand(),
		a.searchCommand(),
		a.grepCommand(),
		a.readCommand(),
		a.referencesCommand(),
		a.historyCommand(),
		a.askCommand(),
		a.impactCommand(),
	)
	group("Set-up and care",
		a.installCommand(),
		a.uninstallCommand(),
		a.doctorCommand(),
		a.backupCommand(),
		a.gcCommand(),
		a.versionCommand(),
		completionCommand(),
	)
	root.SetHelpCommand(helpCommand())
	root.SetHelpCommandGroupID("Set-up and care")
	root.AddCommand(a.workerCommand(), a.pageCommand(), a.runnerStepCommand())
	narrowCompletion(root)
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print Gate's version", Args: cobra.NoArgs,
		Example: "  gate version\n  gate version --json",
		RunE: func(*cobra.Command, []string) error {
			type build struct {
				Version string `json:"version"`
			}
			return show(a, build{server.Version()}, func(b build) { a.printf("gate %s\n", b.Version) })
		},
	}
}
